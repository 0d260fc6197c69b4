"""The expert for hyperedges: a network with one hidden layer, which sees members combine."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from hgzoo.core import Pattern, SparseMatrix
from hgzoo.models.auto.expert import Expert, Learner
from hgzoo.models.auto.invariants import shared_columns
from hgzoo.models.auto.reader import Inputs, Labels
from hgzoo.models.auto.trees import MANY_LABELS
from hgzoo.nn import Linear, dropout, relu_dropout
from hgzoo.nn.training import Adam, train

_WIDTH, _DIMENSIONS, _MOST_COLUMNS = 256, 128, 10_000
_EPOCHS, _RATE, _NETWORKS = 12, 4e-3, 3


class HiddenLayer(Expert):
    """It reads a hyperedge's members, their number, and their mean embedding. That is learned
    without labels, so a rare member counts like the common ones that it occurs with."""

    embedding: Tensor
    centre: Tensor  #: Of the dense columns.
    slots: Tensor  #: Each member's row of ``first``. The rarest have none, which is −1.
    first: Tensor  #: The weights of several networks side by side, and so are the next four.
    dense: Tensor
    dense_bias: Tensor
    last: Tensor
    last_bias: Tensor

    def learner(self, inputs: Inputs) -> Learner | None:
        if len(inputs.labels.nodes) < MANY_LABELS or inputs.memberships.shape[1] < 2:
            return None
        ranks = np.argsort(-inputs.memberships.sum(axis=0), kind="stable").argsort()
        slots = np.where(ranks < _MOST_COLUMNS, ranks, -1)
        self.keep_arrays(slots=slots, embedding=pmi_embedding(inputs.memberships))
        self.keep(centre=self._summary(inputs.by_rarity).mean(0))

        def learn(known: Labels, nodes: Tensor) -> Tensor:
            count = _NETWORKS if len(known.nodes) == len(inputs.labels.nodes) else 1
            nets = (self._train(inputs.by_rarity, known) for _ in range(count))
            first, dense, dense_bias, last, last_bias = zip(*nets, strict=True)
            self.keep(first=torch.cat(first, 1), dense=torch.cat(dense, 1))
            self.keep(dense_bias=torch.cat(dense_bias), last=torch.cat(last) / count)
            self.keep(last_bias=torch.stack(last_bias).mean(0))
            return self(inputs, nodes)

        return learn

    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        parts = (inputs.by_rarity.take_rows(part) for part in nodes.split(10_000))
        hidden = (self._hidden(x, self.first, self.dense, self.dense_bias).relu() for x in parts)
        return torch.cat([own @ self.last for own in hidden]) + self.last_bias

    def _summary(self, x: SparseMatrix) -> Tensor:
        sizes = x.pattern.offsets.diff()[:, None].float().log1p()
        return torch.cat([3 * F.normalize(x @ self.embedding), sizes], dim=1)

    def _hidden(self, x: SparseMatrix, first: Tensor, dense: Tensor, bias: Tensor) -> Tensor:
        slots = self.slots[x.pattern.columns]
        pattern = Pattern(x.pattern.offsets, slots.clamp(min=0), len(first))
        own = SparseMatrix(pattern, x.values * (slots >= 0)) @ first
        return own + (self._summary(x) - self.centre) @ dense + bias

    def _train(self, x: SparseMatrix, known: Labels) -> list[Tensor]:
        """The weights of one network. In each step, some members are hidden from it."""
        dense = Linear(len(self.centre), _WIDTH, init="fan_in")
        last = Linear(_WIDTH, known.one_hot.shape[1], init="fan_in")
        first = nn.Parameter(0.05 * torch.randn(int(self.slots.max()) + 1, _WIDTH))
        weights = nn.ParameterList([first, *dense.parameters(), *last.parameters()])
        size = int(np.clip(len(known.nodes) // 25, 32, 512))

        def loss(batch: Tensor) -> Tensor:
            rows = dropout(x.take_rows(known.nodes[batch]), 0.3, True)
            hidden = relu_dropout(self._hidden(rows, *[*weights][:3]), 0.5, True)
            return F.cross_entropy(last(hidden), known.one_hot[batch])

        def losses() -> Iterator[Tensor]:
            return map(loss, torch.randperm(len(known.nodes)).split(size))

        def lr_at(epoch: int) -> float:
            return _RATE * min(1, 2 * (1 - epoch / _EPOCHS))

        optimizer = Adam(dict.fromkeys(weights, 0.0), decoupled=False)
        train(weights, losses, optimizer, lr_at, _EPOCHS, None, None)
        return [own.detach() for own in weights]


def pmi_embedding(x: sp.csr_array) -> NDArray[np.float32]:
    """A unit row for each column of x, by factorising the columns' positive pointwise mutual
    information (Levy and Goldberg, 2014)."""
    from sklearn.preprocessing import normalize  # slow to import
    from sklearn.utils.extmath import randomized_svd

    pairs = shared_columns(x.T.tocsr())
    totals, entries = pairs.sum(axis=1), pairs.tocoo()
    lift = entries.data * totals.sum() / (totals[entries.row] * totals[entries.col])
    pairs.data = np.log(lift).clip(min=0).astype(np.float32)
    vectors, values, _ = randomized_svd(pairs, min(_DIMENSIONS, x.shape[1]), random_state=0)
    return normalize(vectors * np.sqrt(values)).astype(np.float32)
