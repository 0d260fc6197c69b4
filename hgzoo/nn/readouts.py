"""From an encoder's rows for the nodes to a row for each hyperedge, membership or hypergraph."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from hgzoo.core import (
    Features,
    Hypergraph,
    SparseMatrix,
    aggregator,
    derived,
)
from hgzoo.core.attributes import selection, side_by_side
from hgzoo.data.levels import boundaries_of
from hgzoo.errors import InputError
from hgzoo.nn.layers import Linear
from hgzoo.nn.pointwise import dropout
from hgzoo.nn.scaling import FeatureScaler

_MOST_COLUMNS, _SKIP_DROPOUT = 128, 0.25


class Widths(NamedTuple):
    """The number of columns of each thing that hyperedges and memberships can carry."""

    hyperedge_features: int = 0
    membership_features: int = 0
    membership_weights: int = 0

    @classmethod
    def of(cls, hg: Hypergraph) -> Self:
        """Those of ``hg``."""
        parts = (getattr(hg, name) for name in cls._fields)
        return cls(*(0 if own is None else (*own.shape, 1)[1] for own in parts))

    def check(self, hg: Hypergraph) -> None:
        """Refuses a hypergraph ``hg`` that carries other things than the fit's did."""
        for name, fitted, given in zip(self._fields, self, self.of(hg), strict=True):
            if fitted != given:
                raise InputError(
                    f"the model was fitted on {fitted} columns of {name}, "
                    f"but this hypergraph has {given}"
                )


class AttributeScaler(nn.Module):
    """Scales what hyperedges and memberships carry, once the estimator has called ``fit``.

    A membership's weight is one more of its columns. ``widths`` are those of the hypergraph.
    """

    def __init__(self, widths: Widths) -> None:
        super().__init__()
        self.widths = widths
        self.parts = nn.ModuleList(map(_DenseRows, (widths[0], widths[1] + widths[2])))
        #: The widths of a hyperedge's row and of a membership's.
        self.dims = min(widths[0], _MOST_COLUMNS), min(widths[1] + widths[2], _MOST_COLUMNS)

    def fit(self, hg: Hypergraph) -> None:
        """Learns the scaling from ``hg``."""
        for part, x in zip(self.parts, _attribute_rows(hg), strict=True):
            assert isinstance(part, _DenseRows)
            if x.shape[1]:
                part.scaler.fit(x, "auto", min(x.shape[1], 16) ** 0.5)

    def forward(self, hg: Hypergraph) -> list[Tensor]:
        """``(hyperedges, dims[0])`` and ``(memberships, dims[1])``."""
        self.widths.check(hg)
        return [part(x) for part, x in zip(self.parts, _attribute_rows(hg), strict=True)]


class _DenseRows(nn.Module):
    """Many columns, such as words, are projected at random, so that dense rows stay short."""

    projection: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scaler = FeatureScaler(width)
        random = torch.randn(width, _MOST_COLUMNS) / _MOST_COLUMNS**0.5
        self.register_buffer("projection", random if width > _MOST_COLUMNS else torch.eye(width))

    def forward(self, x: Features) -> Tensor:
        return self.scaler(x) @ self.projection


class Readout(nn.Module):
    """The head for the labels of a ``level``, on an encoder's rows of width ``dim``::

        hyperedge:   y_e = mean of x_v over v ∈ e, its size, its features, and its memberships' mean
        membership:  x_v, y_e, x_v ⊙ y_e, the two's degree and size, and the features of both
        hypergraph:  the means of relu(x_v) and relu(y_e), their numbers, and the mean features

    ``last`` builds the module that answers from such a row, given its width. ``widths`` are those
    of the hypergraph. An encoder that has its own y_e gives them as further rows under the nodes'.

    In a dense hypergraph, smoothing leaves little of what each node is. So if ``skip`` gives the
    number of model inputs, a linear map of those is added to each x_v. A hub's sum can be huge, so
    x_v is first divided by ``√(1 + mean(x_v²))``.
    """

    def __init__(
        self, level: str, dim: int, widths: Widths, last: Callable[[int], nn.Module], skip: int = 0
    ) -> None:
        super().__init__()
        self.level, self.attributes = level, AttributeScaler(widths)
        self.skip = Linear(skip, dim, bias=False) if skip else None
        self.scaler = FeatureScaler(skip)
        states, counts = {"hyperedge": (1, 1), "membership": (3, 2), "hypergraph": (2, 2)}[level]
        self.last = last(states * dim + counts + sum(self.attributes.dims))

    def forward(self, hg: Hypergraph, rows: Tensor, positions: Tensor | None = None) -> Tensor:
        """The outputs for the items at ``positions``; by default for all."""
        return self.last(self.read(hg, rows, positions))

    def read(self, hg: Hypergraph, rows: Tensor, positions: Tensor | None = None) -> Tensor:
        """The rows that ``last`` answers from."""
        x, y = rows.split([hg.num_nodes, len(rows) - hg.num_nodes])
        if self.skip:
            x = x / (1 + x.square().mean(1, keepdim=True)).sqrt()
            x = x + self.skip(dropout(self.scaler(hg.inputs), _SKIP_DROPOUT, self.training))
        y = y if len(y) else _member_means(hg) @ x
        (own, each), sizes = self.attributes(hg), _damped(hg.hyperedge_sizes)
        if self.level == "membership":
            at = torch.arange(hg.num_memberships) if positions is None else positions
            nodes, hyperedges = hg.members.columns[at], hg.members.rows[at]
            x, y = x.index_select(0, nodes), y.index_select(0, hyperedges)
            counts = [_damped(hg.node_degrees)[nodes], sizes[hyperedges]]
            return torch.cat([x, y, x * y, *counts, own[hyperedges], each[at]], dim=1)
        each = hg.members.row_sums(each) / hg.hyperedge_sizes.clamp(min=1)[:, None]
        if self.level == "hyperedge":
            found = torch.cat([y, sizes, own, each], dim=1)
        else:
            by_node, by_hyperedge = _pooling(hg)
            counts = [_damped(own.pattern.offsets.diff()) for own in (by_node, by_hyperedge)]
            pooled = by_hyperedge @ torch.cat([y.relu(), own, each], dim=1)
            found = torch.cat([by_node @ x.relu(), pooled, *counts], dim=1)
        return found if positions is None else found.index_select(0, positions)


def _damped(counts: Tensor) -> Tensor:
    return counts[:, None].log1p() / 2


@derived
def _member_means(hg: Hypergraph) -> SparseMatrix:
    return aggregator(hg, "hyperedges", membership=hg.membership_weights, mean=True)


@derived
def _pooling(hg: Hypergraph) -> list[SparseMatrix]:
    """The means over each hypergraph's nodes, and over its hyperedges."""
    ids = boundaries_of(hg)
    sums = [SparseMatrix.from_scipy(selection(own, hg.num_hypergraphs).T) for own in ids]
    return [own.with_values(own.pattern.normalize(own.values)) for own in sums]


@derived
def _attribute_rows(hg: Hypergraph) -> list[Features]:
    own, each, weights = hg.attributes
    each = side_by_side([each, None if weights is None else np.log1p(weights)[:, None]])

    def features(x: Any, count: int) -> Features:
        if x is None:
            return torch.zeros(count, 0)
        return SparseMatrix.from_scipy(x) if sp.issparse(x) else torch.from_numpy(x)

    return [features(own, hg.num_hyperedges), features(each, hg.num_memberships)]
