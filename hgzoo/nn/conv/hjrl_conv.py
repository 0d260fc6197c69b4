"""The layer of HJRL (Yan et al., 2024)."""

import torch.nn.functional as F
from torch import Tensor

from hgzoo.core import (
    Features,
    Hypergraph,
    SparseMatrix,
    aggregator,
    derived,
    mean_to_hyperedges,
    power,
)
from hgzoo.nn.layers import Layer, Linear
from hgzoo.nn.pointwise import dropout


@derived
def cross_operators(hg: Hypergraph) -> tuple[SparseMatrix, ...]:
    """P_ve and P_ev, and the factors ``Hᵀ D_v^-½`` and ``H W D_e^-½`` that make P_vv and P_ee."""
    degrees, sizes = hg.node_degrees, hg.hyperedge_sizes

    def scaled_rows(matrix: SparseMatrix, scale: Tensor) -> SparseMatrix:
        return matrix.with_values(matrix.values * matrix.pattern.at_rows(scale))

    return (
        scaled_rows(aggregator(hg, "nodes", power(sizes, -1)), power(degrees, -0.5)),
        scaled_rows(aggregator(hg, "hyperedges", power(degrees, -1)), power(sizes, -0.5)),
        aggregator(hg, "hyperedges", power(degrees, -0.5)),
        aggregator(hg, "nodes", power(sizes, -0.5)),
    )


class HJRLConv(Layer):
    """HJRL's layer, ``(nodes, in_dim) -> (nodes, out_dim)``. Nodes X and hyperedges Y share one Θ::

        X' = σ(P_vv X Θ) + σ(P_ve Y Θ),   P_ve = D_v^-½ H W D_e⁻¹,   P_vv = P_ve Hᵀ D_v^-½
        Y' = σ(P_ev X Θ) + σ(P_ee Y Θ),   P_ev = D_e^-½ Hᵀ D_v⁻¹,    P_ee = P_ev H W D_e^-½

    σ is LeakyReLU with the slope 0.2. Called as ``layer(hg, x)``, a hyperedge's row is the mean of
    its members'. :meth:`states` takes Y too, and gives both.

    Args:
        in_dim: the width of a row before the layer.
        out_dim: the width after it.
        dropout: on each of the four terms.
    """

    def __init__(self, in_dim: int, out_dim: int, *, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout, self.linear = dropout, Linear(in_dim, out_dim, bias=False)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.states(hg, x)[0]

    def states(self, hg: Hypergraph, x: Features, y: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """X' and Y', from x and the ``(hyperedges, in_dim)`` y."""

        def sigma(z: Tensor) -> Tensor:
            return dropout(F.leaky_relu(z, 0.2), self.dropout, self.training)

        x = self.linear(x)
        y = mean_to_hyperedges(hg, x) if y is None else self.linear(y)
        p_ve, p_ev, collect, spread = cross_operators(hg)
        return (
            sigma(p_ve @ (collect @ x)) + sigma(p_ve @ y),
            sigma(p_ev @ x) + sigma(p_ev @ (spread @ y)),
        )
