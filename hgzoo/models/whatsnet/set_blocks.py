"""The blocks of the Set Transformer (Lee et al., 2019), on many sets at once and without padding.

``sets`` is a pattern whose entries are the members; a row for each member comes in their order.
"""

import torch
from torch import Tensor, nn

from hgzoo.core import Attention, Pattern
from hgzoo.nn import Linear
from hgzoo.nn.layers import glorot


class MAB(nn.Module):
    """``Q' = Lin(Q);  O = Q' + ‖_heads softmax(Q' Lin(K)ᵀ / √d) Lin(K);  O + ReLU(Lin(O))``."""

    def __init__(self, dim: int, heads: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (
            Linear(dim, dim, init="fan_in") for _ in range(4)
        )
        self.heads, self.scale = heads, dim**-0.5

    def pool(self, sets: Pattern, queries: Tensor, members: Tensor) -> Tensor:
        """Each set's ``(sets, d)`` query attends to its ``(entries, d)`` members."""
        q = self.query(queries)
        scores = self._by_head(sets.at_rows(q) * self.key(members))
        return self._finish(q + Attention(sets, sets.softmax(scores)) @ self.value(members))

    def induce(self, sets: Pattern, points: Tensor, members: Tensor) -> Tensor:
        """``pool`` for ``(points, d)`` queries that all sets share: ``(sets, points, d)``."""
        q, keys, values = self.query(points), self.key(members), self.value(members)
        pooled = [Attention(sets, sets.softmax(self._by_head(keys * own))) @ values for own in q]
        return self._finish(q + torch.stack(pooled, dim=1))

    def spread(self, sets: Pattern, members: Tensor, points: Tensor) -> Tensor:
        """Each of the ``(entries, d)`` members attends to its set's ``(sets, points, d)``."""
        q = self.query(members)
        keys, values = (
            sets.at_rows(own(points).flatten(1)).unflatten(1, points.shape[1:])
            for own in (self.key, self.value)
        )
        shares = self._by_head(q[:, None] * keys).softmax(1)[..., None]
        return self._finish(q + (shares * values.unflatten(2, (self.heads, -1))).sum(1).flatten(1))

    def _by_head(self, products: Tensor) -> Tensor:
        return products.unflatten(-1, (self.heads, -1)).sum(-1) * self.scale

    def _finish(self, o: Tensor) -> Tensor:
        return o + self.output(o).relu()


class ISAB(nn.Module):
    """``MAB(V, MAB(I, V))`` within each set, where I holds some learned ``points``."""

    def __init__(self, dim: int, heads: int, points: int) -> None:
        super().__init__()
        self.points = glorot(points, dim)
        self.gather, self.scatter = MAB(dim, heads), MAB(dim, heads)

    def forward(self, sets: Pattern, members: Tensor) -> Tensor:
        return self.scatter.spread(sets, members, self.gather.induce(sets, self.points, members))
