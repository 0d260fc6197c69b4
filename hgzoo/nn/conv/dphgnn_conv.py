"""The fusion layer of DPHGNN (Saxena et al., 2024), and the operator that follows it."""

import torch
from torch import Tensor

from hgzoo.core import (
    Features,
    Hypergraph,
    RoundTrip,
    densified,
    derived,
    mean_to_hyperedges,
    mean_to_nodes,
    power,
    softmax_to_hyperedges,
)
from hgzoo.nn.attention import HeadScores, leaky_relu
from hgzoo.nn.layers import Layer, Linear
from hgzoo.nn.pointwise import dropout, elu, elu_dropout


@derived
def output_operator(hg: Hypergraph) -> RoundTrip:
    """``D_v^-½ H W diag(δ)^-½ D_e⁻¹ Hᵀ``, where δ_e is the mean degree of e's members."""
    degrees = hg.node_degrees
    shares = power(mean_to_hyperedges(hg, degrees), -0.5) * power(hg.hyperedge_sizes, -1)
    return RoundTrip(hg, hyperedge=shares, after=power(degrees, -0.5))


class DPHGNNConv(Layer):
    """DPHGNN's dynamic feature fusion, ``(nodes, dim) -> (nodes, dim)``. With ``f = X Θ₁``::

        α_ve = softmax over v ∈ e of LeakyReLU(a·f_v);   y_e = [ELU(Σ α_ve f_v) ‖ s_e] Θ₂
        x'_v = ELU(mean of y_e over e ∋ v) + x_v Θ₃

    Each Θ has a bias. Call it as ``layer(hg, x, s)``, where s is ``(hyperedges, dim)``, and by
    default the mean of the members' rows.

    Args:
        dim: the width of a row.
        dropout: on the scores, and on the last ELU.
    """

    def __init__(self, dim: int, *, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout, self.score = dropout, HeadScores(dim, 1)
        self.values, self.fuse, self.skip = Linear(dim, dim), Linear(2 * dim, dim), Linear(dim, dim)

    def forward(self, hg: Hypergraph, x: Features, s: Tensor | None = None) -> Tensor:
        f = self.values(x := densified(x))
        scores = hg.members.at_columns(leaky_relu(self.score(f))[:, 0])
        pooled = softmax_to_hyperedges(hg, dropout(scores, self.dropout, self.training)) @ f
        s = mean_to_hyperedges(hg, x) if s is None else s
        y = self.fuse(torch.cat([elu(pooled), s], dim=1))
        return elu_dropout(mean_to_nodes(hg, y), self.dropout, self.training) + self.skip(x)
