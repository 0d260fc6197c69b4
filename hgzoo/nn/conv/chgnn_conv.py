"""The layer of CHGNN (Song et al., 2024), its Eq. 5."""

from torch import Tensor

from hgzoo.core import Features, Hypergraph, SparseMatrix, aggregator
from hgzoo.core.overlap import homogeneity
from hgzoo.nn.layers import Layer, Linear


class CHGNNConv(Layer):
    """CHGNN's layer, H-HyperGNN, ``(nodes, in_dim) -> (nodes, out_dim)``::

        h_e = mean of x_v over v ∈ e;   y_v = (x_v + Σ_{e∋v} homo(e) h_e) Θ

    The homogeneity homo(e) is the sigmoid of how many hyperedges hold a pair of e's members, on
    average. It counts as a constant in the gradient of any weights.

    Call it as ``layer(hg, x, view)`` for a view, in which ``(memberships,)`` ``view`` is 1 or 0.

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it.
        weighted: if not, every homo(e) is 1.
        mean: divide a node's weights homo(e) by their sum.
    """

    def __init__(
        self, in_dim: int, out_dim: int, *, weighted: bool = True, mean: bool = False
    ) -> None:
        super().__init__()
        self.weighted, self.mean = weighted, mean
        self.linear = Linear(in_dim, out_dim, bias=False)

    def forward(self, hg: Hypergraph, x: Features, view: Tensor | None = None) -> Tensor:
        return self.propagate(*self.operators(hg, view), x)

    def operators(self, hg: Hypergraph, view: Tensor | None) -> tuple[SparseMatrix, SparseMatrix]:
        """The matrices to the hyperedges of a ``view`` and back, which several layers can share."""
        weight = homogeneity(hg) if self.weighted else None
        return (
            aggregator(hg, "hyperedges", membership=view, mean=True),
            aggregator(hg, "nodes", weight, view, mean=self.mean),
        )

    def propagate(self, gather: SparseMatrix, spread: SparseMatrix, x: Features) -> Tensor:
        """What ``forward`` gives, from those ``operators``."""
        return self.linear.after(lambda z: (spread @ (gather @ z)).add_(z), x)
