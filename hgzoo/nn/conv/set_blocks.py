"""The blocks of the Set Transformer (Lee et al., 2019), on many sets at once, without padding."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from hgzoo.core import Attention, Pattern, SparseMatrix
from hgzoo.nn.layers import Linear, glorot


class Sets(NamedTuple):
    """Who attends to whom. Each member of each set is an entry, and has a row of its own."""

    members: Pattern  #: Sets × entries.
    to_points: Pattern  #: From each head of an entry to that head of each of its set's points.

    @classmethod
    def of(cls, pattern: Pattern, heads: int, points: int) -> Self:
        """For the rows of ``pattern``, with so many ``heads`` and inducing ``points``."""
        (count, _), entries = pattern.shape, pattern.nnz
        columns = (points * pattern.rows[:, None] + torch.arange(points)).flatten()
        own = Pattern(points * torch.arange(entries + 1), columns, points * count)
        return cls(
            Pattern(pattern.offsets, torch.arange(entries), entries), own.with_heads(heads)[0]
        )


class MAB(nn.Module):
    """``Q' = Lin(Q);  O = Q' + ‖_heads softmax(Q' Lin(K)ᵀ / √d) Lin(K);  O + ReLU(Lin(O))``."""

    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.query, self.value, self.output = (Linear(dim, dim, init="fan_in") for _ in range(3))
        self.key = Linear(dim, dim, bias=False, init="fan_in")  # a softmax cancels any bias
        self.heads, self.scale = heads, dim**-0.5

    def pool(self, sets: Sets, queries: Tensor, members: Tensor) -> Tensor:
        """Each set's ``(sets, d)`` query attends to its ``(entries, d)`` members."""
        q, own = self.query(queries), sets.members
        scores = (own.at_rows(q) * self.key(members)).unflatten(1, (self.heads, -1)).sum(2)
        shares = own.softmax(scores * self.scale)
        return self._finish(q + Attention(own, shares) @ self.value(members))

    def induce(self, sets: Sets, points: Tensor, members: Tensor) -> Tensor:
        """``pool`` for ``(points, d)`` queries that all sets share: ``(sets, points, d)``."""
        q, own, values = self.query(points), sets.members, self.value(members)
        # A row for each point and head, with zeros outside the head's columns.
        by_head = torch.cat([torch.block_diag(*row.chunk(self.heads)) for row in q])
        shares = own.softmax(self.key(members) @ by_head.T * self.scale)
        pooled = [Attention(own, part) @ values for part in shares.split(self.heads, dim=1)]
        return self._finish(q + torch.stack(pooled, dim=1))

    def spread(self, sets: Sets, members: Tensor, points: Tensor) -> Tensor:
        """Each of the ``(entries, d)`` members attends to its set's ``(sets, points, d)``."""
        q, pairs, width = self.query(members), sets.to_points, members.shape[1] // self.heads
        keys, values = (own(points).view(-1, width) for own in (self.key, self.value))
        scores = pairs.dots(q.view(-1, width), keys) * self.scale
        return self._finish(q + (SparseMatrix(pairs, pairs.softmax(scores)) @ values).view_as(q))

    def _finish(self, o: Tensor) -> Tensor:
        return o + self.output(o).relu()


class ISAB(nn.Module):
    """``MAB(V, MAB(I, V))`` within each set, where I holds some learned ``points``."""

    def __init__(self, dim: int, heads: int, points: int) -> None:
        super().__init__()
        self.points = glorot(points, dim)
        self.gather, self.scatter = MAB(dim, heads), MAB(dim, heads)

    def forward(self, sets: Sets, members: Tensor) -> Tensor:
        return self.scatter.spread(sets, members, self.gather.induce(sets, self.points, members))
