"""The layer of WHATsNet (Choe et al., 2023)."""

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, densified, mean_to_hyperedges, structural
from hgzoo.nn.attention import check_heads
from hgzoo.nn.conv.centrality import within_order
from hgzoo.nn.conv.set_blocks import ISAB, MAB, Sets
from hgzoo.nn.layers import Layer, Linear
from hgzoo.nn.pointwise import dropout


class WithinAttention(nn.Module):
    """Half a layer: ``s ← Lin(MAB(s, ISAB(ISAB(V + Lin(P)))))`` for each set's state s."""

    def __init__(
        self, dim: int, encoding_dim: int, heads: int, points: int, dropout: float
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.position = Linear(encoding_dim, dim)
        self.blocks = nn.ModuleList(ISAB(dim, heads, points) for _ in range(2))
        self.pooling, self.last = MAB(dim, heads), Linear(dim, dim)

    def forward(self, sets: Sets, states: Tensor, members: Tensor, encoding: Tensor) -> Tensor:
        members = members + self.position(encoding)
        for block in self.blocks:
            members = block(sets, members)
        pooled = self.pooling.pool(sets, states, dropout(members, self.dropout, self.training))
        return self.last(dropout(pooled, self.dropout, self.training))


class WHATsNetConv(Layer):
    """WHATsNet's layer, ``(nodes, dim) -> (nodes, dim)``, from the Set Transformer's blocks::

        h_e ← Lin(MAB(h_e, ISAB(ISAB({x_v + Lin(p_ve) : v ∈ e}))))
        y_v = Lin(MAB(x_v, ISAB(ISAB({h_e + Lin(p_ve) : e ∋ v}))))

    p_ve is the rank of v among the members of e, under four measures of centrality. It reads no
    hyperedge weight. ``states`` takes and gives the hyperedges' rows as well.

    Args:
        dim: the width of a node's row.
        heads: of attention. They divide ``dim``.
        points: inducing points, through which the members of a set see each other.
        dropout: before each MAB, and after it.
        membership_dim: the width of any features of memberships, which join p.
    """

    def __init__(
        self,
        dim: int,
        *,
        heads: int = 4,
        points: int = 4,
        dropout: float = 0.0,
        membership_dim: int = 0,
    ) -> None:
        super().__init__()
        check_heads("WHATsNetConv", dim, heads, width="dim")
        self.heads, self.points = heads, points
        self.to_hyperedges, self.to_nodes = (
            WithinAttention(dim, 4 + membership_dim, heads, points, dropout) for _ in range(2)
        )

    def forward(self, hg: Hypergraph, x: Features, memberships: Tensor | None = None) -> Tensor:
        x = densified(x)
        return self.states(hg, x, mean_to_hyperedges(hg, x), memberships)[0]

    def states(
        self, hg: Hypergraph, x: Tensor, h: Tensor, memberships: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The next rows of the nodes and the hyperedges, from x and h. ``forward`` starts h as the
        members' mean. ``memberships`` are ``(memberships, membership_dim)``."""
        p = within_order(hg).to(x.dtype)
        p = p if memberships is None else torch.cat([p, memberships], dim=1)
        hyperedges, nodes = _sets(hg, self.heads, self.points)
        by_node = hg.members.transpose_values
        h = self.to_hyperedges(hyperedges, h, hg.members.at_columns(x), p)
        return self.to_nodes(nodes, x, by_node(hg.members.at_rows(h)), by_node(p)), h


@structural
def _sets(hg: Hypergraph, heads: int, points: int) -> list[Sets]:
    """The memberships of each hyperedge, and of each node."""
    return [Sets.of(side, heads, points) for side in (hg.members, hg.members.transposed[0])]
