"""The layer of TriCL (Lee and Shin, 2023)."""

import torch
from torch import Tensor

from hgzoo.core import Features, Hypergraph, mean_to_hyperedges, mean_to_nodes
from hgzoo.nn.layers import Activation, Layer, Linear


class TriCLConv(Layer):
    """TriCL's layer, ``(nodes, in_dim) -> (nodes, out_dim)``::

        Q = σ(D_e⁻¹ Hᵀ (X Θ_E + b_E));   Y = σ(D_v⁻¹ H W Q Θ_V + b_V)

    The paper runs it on ``hg.with_self_loops(every_node=True)``, with a PReLU for σ.

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it.
        activation: σ.
    """

    def __init__(self, in_dim: int, out_dim: int, *, activation: Activation = torch.relu) -> None:
        super().__init__()
        self.to_hyperedge, self.to_node = Linear(in_dim, out_dim), Linear(out_dim, out_dim)
        self.activation = activation

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.states(hg, x)[0]

    def states(
        self, hg: Hypergraph, x: Features, kept: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Y and Q, for a view in which ``(memberships,)`` ``kept`` is 1 or 0."""
        q = self.activation(mean_to_hyperedges(hg, self.to_hyperedge(x), membership=kept))
        return self.activation(self.to_node(mean_to_nodes(hg, q, membership=kept))), q
