"""The layer of UniG-Encoder (Zou et al., 2024)."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, mean_to_hyperedges, mean_to_nodes
from hgzoo.nn.layers import Encoder, Layer, Linear
from hgzoo.nn.pointwise import dropout, relu_dropout


class UniGEncoderConv(Layer, Encoder):
    """UniG-Encoder, ``(nodes, in_dim) -> (nodes, out_dim)``::

        Y = D_v⁻¹ H W · MLP(D_e⁻¹ Hᵀ X)

    On ``hg.with_self_loops()``, the loops are the paper's rows for the nodes.

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it.
        hidden_dims: the widths of the MLP's hidden layers.
        dropout: after each of those.
        input_dropout: on X.
    """

    def __init__(
        self,
        in_dim: int,
        out_dim: int,
        *,
        hidden_dims: Sequence[int] = (64,),
        dropout: float = 0.0,
        input_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.dropout, self.input_dropout = dropout, input_dropout
        self.first, *rest = (Linear(*dims) for dims in pairwise([in_dim, *hidden_dims, out_dim]))
        self.rest = nn.ModuleList(rest)

    def states(self, hg: Hypergraph, x: Features) -> tuple[Tensor, Tensor]:
        """The last hidden layer and the output, by hyperedge."""
        x = dropout(x, self.input_dropout, self.training)
        hidden = z = mean_to_hyperedges(hg, self.first(x))  # in this order X stays sparse
        for linear in self.rest:
            hidden = relu_dropout(z, self.dropout, self.training)
            z = linear(hidden)
        return hidden, z

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        return mean_to_nodes(hg, self.states(hg, x)[0])

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return mean_to_nodes(hg, self.states(hg, x)[1])
