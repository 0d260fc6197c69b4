"""The layer of HyperGT (Liu et al., 2024)."""

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, densified, mean_to_hyperedges
from hgzoo.nn.kernel_attention import RandomFeatures, attend, normalized_queries
from hgzoo.nn.layers import Layer, Linear


class HyperGTConv(Layer):
    """HyperGT's layer, ``(nodes, dim) -> (nodes, dim)``. Each node and hyperedge is a row of Z::

        Z' = LN(Z + A V Θ + b),   A ≈ softmax(Q Kᵀ / (τ √dim)),   with Q, K and V linear in Z

    A is estimated by random features, at a cost linear in the tokens. Called as ``layer(hg, x)``,
    a hyperedge's token is the mean of its members. :meth:`tokens` takes and gives all tokens.

    Args:
        dim: the width of a token.
        random_features: how many estimate the softmax.
        tau: the temperature τ.
        draws: in training, A V is the mean over so many draws of Gumbel noise on the keys.
    """

    def __init__(
        self, dim: int, *, random_features: int = 30, tau: float = 0.25, draws: int = 10
    ) -> None:
        super().__init__()
        self.tau, self.draws = tau, draws
        self.query, self.key, self.value, self.out = (
            Linear(dim, dim, init="fan_in") for _ in range(4)
        )
        self.phi, self.norm = RandomFeatures(dim, random_features, tau), nn.LayerNorm(dim)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        x = densified(x)
        return self.tokens(torch.cat([x, mean_to_hyperedges(hg, x)]))[0][: len(x)]

    def tokens(self, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Z', and the factors of A without noise: ``A_ij ∝ queries_i·keys_j``."""
        queries, keys = self.phi(self.query(z), self.key(z))
        weights = None
        if self.training and self.draws:
            gumbel = -(-torch.rand(self.draws, len(z)).clamp_(min=1e-20).log()).log()
            scores = gumbel.to(keys.dtype) / self.tau
            weights = (scores - scores.amax(1, keepdim=True)).clamp_(min=-30).exp_()
        return self.norm(z + self.out(attend(queries, keys, self.value(z), weights))), queries, keys


def structure_loss(hg: Hypergraph, queries: Tensor, keys: Tensor) -> Tensor:
    """The cross-entropy that draws a hyperedge's attention to itself and its members, evenly, and a
    node's to itself. The arguments are as :meth:`HyperGTConv.tokens` gives them."""
    nodes, members = hg.num_nodes, hg.members
    rows = normalized_queries(queries, keys)
    own = torch.linalg.vecdot(rows, keys).log()
    of_members = members.row_sums(members.dots(rows[nodes:], keys[:nodes]).log())
    total = ((own[nodes:] + of_members) / (hg.hyperedge_sizes + 1)).sum() + own[:nodes].sum()
    return -total / (members.nnz + len(keys))
