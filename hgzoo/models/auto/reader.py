"""What the experts are shown of a hypergraph, in the terms of the fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Features, Hypergraph, Origin, SparseMatrix, other_members, to_host
from hgzoo.core.attributes import selection
from hgzoo.data.levels import BlockIds
from hgzoo.estimators import Solved
from hgzoo.models.auto.components import relevance
from hgzoo.models.auto.items import Items, is_incidence
from hgzoo.models.auto.recognition import Recogniser
from hgzoo.models.auto.weighting import Blocks, Counts, Weighting, unit_rows

_REACH = 4  # steps along the hyperedges within which a node belongs with those of the fit


class Labels(NamedTuple):
    """Some labelled nodes."""

    nodes: Tensor
    one_hot: Tensor  #: ``(nodes, classes)``; or for least squares, any centred targets.

    def take(self, places: Tensor) -> "Labels":
        return Labels(self.nodes[places], self.one_hot[places])


@dataclass(frozen=True)
class Inputs:
    """Every matrix has a row for each node."""

    hg: Hypergraph
    raw: Any  #: The features as given, in NumPy or SciPy. There may be no column.
    features: Blocks  #: The same, weighted.
    ordinals: Tensor  #: Their categories as numbers.
    sources: Tensor  #: The column that each dense column of ``features`` comes from.
    memberships: sp.csr_array  #: Ones, in a column for each hyperedge of the fit.
    structure: Blocks  #: The same in unit rows, where stray small hyperedges count little.
    by_rarity: SparseMatrix  #: The same, weighted as words are.
    is_known: NDArray[np.bool_]  #: Whether each node was in the fit.
    labels: Labels  #: Those of the fit's that are here, in the random order that it drew.
    blocks: BlockIds | None = None  #: In the fit: labelled nodes with one number share a fold.

    @cached_property
    def relevance(self) -> Tensor:
        """A weight up to 1 for each dense column of ``features``; low if it looks like noise."""
        return relevance(self.hg, self.features, self.sources)

    @cached_property
    def strangers(self) -> Tensor:
        """The nodes that nothing links to the fit, and that only their features can speak for."""
        is_known = self.is_known | (self.memberships.sum(axis=1) > 0)
        reached = torch.tensor(is_known)[:, None]
        for _ in range(_REACH):
            reached = reached | (other_members(self.hg) @ reached.float() > 0)
        return ~reached[:, 0]

    def as_strangers(self) -> Self:
        """With no node in a hyperedge of the fit."""
        none = sp.csr_array(self.memberships.shape, dtype=np.float32)
        new = Origin(*(np.full(count, -1) for count in self.hg.members.shape[::-1]))
        return replace(self, hg=self.hg.annotated(None, new), memberships=none)


class Reader(Solved):
    """From a hypergraph and its model inputs to :class:`Inputs`."""

    has_features: Tensor  #: False if the inputs were just the incidence matrix.
    hyperedges: Tensor  #: The fit's that join two nodes. Nothing can be learned of the others.
    labelled: Tensor  #: The fit's training nodes.
    one_hot: Tensor  #: Their labels.

    def __init__(self, items: Items | None = None) -> None:
        super().__init__()
        self.items = items
        self.weighting, self.counts, self.recogniser = Weighting(), Counts(), Recogniser()

    def fit(
        self, hg: Hypergraph, x: Features, labels: Labels, blocks: BlockIds | None = None
    ) -> Inputs:
        """Returns what ``forward`` would, with the ``blocks`` of the labels in their order."""
        if self.items:
            self.items.fit(hg, to_host(x), blocks is None)
            hg, x = self.items(hg, x)
        self.keep(labelled=labels.nodes, one_hot=labels.one_hot)
        raw = to_host(x)
        self.keep_arrays(has_features=np.array(not is_incidence(raw, hg)))
        self.weighting.fit(raw if self.has_features else raw[:, :0])
        self.recogniser.fit(hg, raw)
        memberships = self._memberships(hg, raw, self.recogniser(hg, raw).hyperedges)
        usable = (memberships.sum(axis=0) > 1) & (hg.weights.cpu().numpy() > 0)
        self.keep_arrays(hyperedges=np.flatnonzero(usable))
        self.counts.fit(SparseMatrix.from_scipy(memberships[:, usable]).to(hg.device))
        if blocks is not None:
            blocks = selection(labels.nodes.cpu().numpy(), hg.num_nodes).T.astype(np.intp) @ blocks
        return replace(self._read(hg, x), blocks=blocks)

    def forward(self, hg: Hypergraph, x: Features) -> Inputs:
        return self._read(*self.items(hg, x)) if self.items else self._read(hg, x)

    def _read(self, hg: Hypergraph, x: Features) -> Inputs:
        raw = to_host(x)
        origin = self.recogniser(hg, raw)
        memberships = self._memberships(hg, raw, origin.hyperedges)
        memberships = memberships[:, self.hyperedges.cpu().numpy()]
        ones = SparseMatrix.from_scipy(memberships).to(hg.device)
        raw = raw if self.has_features else raw[:, :0]
        features, ordinals = self.weighting(raw)
        return Inputs(
            hg,
            raw,
            features,
            ordinals,
            self.weighting.measurements.sources(),
            memberships,
            Blocks(torch.zeros(hg.num_nodes, 0), unit_rows(ones)),
            self.counts(ones),
            origin.nodes >= 0,
            self._labels(origin.nodes),
        )

    def _labels(self, origin: NDArray[np.intp]) -> Labels:
        now = np.full(len(self.recogniser.row_keys), -1)
        now[origin[origin >= 0]] = np.flatnonzero(origin >= 0)
        nodes = torch.tensor(now)[self.labelled]
        return Labels(nodes[nodes >= 0], self.one_hot[nodes >= 0])

    def _memberships(self, hg: Hypergraph, raw: Any, origin: NDArray[np.intp]) -> sp.csr_array:
        if not self.has_features:
            return sp.csr_array(raw)
        known = np.flatnonzero((origin >= 0) & (hg.weights.cpu().numpy() > 0))
        shape = len(origin), len(self.recogniser.hyperedge_keys)
        renaming = sp.csr_array((np.ones(len(known), np.float32), (known, origin[known])), shape)
        return (hg.incidence() @ renaming).sign()
