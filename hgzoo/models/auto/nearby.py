"""The expert for memberships: trees that also read the labels of a node's other memberships."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.models.auto.expert import Expert, Learner
from hgzoo.models.auto.reader import Inputs, Labels
from hgzoo.models.auto.standing import standing
from hgzoo.models.auto.trees import MANY_LABELS, Trees
from hgzoo.tasks.baselines import additive_effects

Array = NDArray[Any]

_PARTS = 5
_MOST_COMPARED = 8  # targets, for each of which a member is compared with the others


class NearbyLabels(Expert):
    """Its columns for a training membership come from the labels outside that one's part."""

    effects: Tensor  #: For each node and hyperedge of the fit, what it adds to each target.
    counts: Tensor  #: Their numbers of labels.

    def __init__(self, trees: Trees) -> None:
        super().__init__()
        self.trees = trees

    def learner(self, inputs: Inputs) -> Learner | None:
        if not self.trees.has_enough(inputs):
            return None
        count, design = len(inputs.labels.nodes), _Design(inputs)
        self.trees.is_thorough = count >= 10 * MANY_LABELS

        def learn(known: Labels, nodes: Tensor) -> Tensor:
            rows, y = (part.cpu().numpy() for part in known)
            parts = np.arange(len(rows)) if inputs.blocks is None else inputs.blocks[rows]
            parts = np.unique(parts, return_inverse=True)[1] % _PARTS
            held = [parts == part for part in np.unique(parts)]
            x = [design.at(rows[own], *design.evidence(rows[~own], y[~own], y)) for own in held]
            self.trees.grow(sp.vstack(x, "csr"), np.concatenate([y[own] for own in held]), count)
            effects, counts = design.evidence(rows, y, y)
            self.keep_arrays(effects=effects, counts=counts)
            return self._scores(design, nodes)

        return learn

    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        return self._scores(_Design(inputs), nodes)

    def _scores(self, design: "_Design", nodes: Tensor) -> Tensor:
        own = (part.cpu().numpy() for part in (nodes, self.effects, self.counts))
        return self.trees.scores(design.at(*own))


class _Design:
    """In the line expansion, a membership is in two hyperedges: its node, and its hyperedge."""

    def __init__(self, inputs: Inputs) -> None:
        assert inputs.hg.origin is not None
        own = inputs.hg.incidence().indices.reshape(-1, 2).T
        self.raw, self.hyperedge_ids = inputs.raw, own[1]
        self.sides = inputs.hg.origin.hyperedges[own]  #: Their places in the fit, or −1.
        self.is_settled = (inputs.hg.origin.nodes >= 0) | (self.sides[1] < 0)

    def evidence(self, rows: Array, y: Array, usual: Array) -> tuple[Array, Array]:
        """``effects`` and ``counts`` from the targets y of some ``rows``. The last is for −1."""
        sides, size = self.sides[:, rows], self.sides.max() + 2
        counts = np.bincount(sides.ravel(), minlength=size)
        return additive_effects(sides, y - usual.mean(0), size), counts

    def at(self, rows: Array, effects: Array, counts: Array) -> sp.csr_array:
        """The columns of some ``rows``."""
        near = np.flatnonzero(np.isin(self.hyperedge_ids, self.hyperedge_ids[rows]))
        sides = np.minimum(self.sides, len(effects) - 1)
        of_nodes = effects[sides[0, near], :_MOST_COMPARED]
        compared = standing(of_nodes, self.hyperedge_ids[near], self.is_settled[near])
        own = effects[sides[:, rows]]
        parts = [*own, own.sum(0), counts[sides[:, rows]].T, compared[near.searchsorted(rows)]]
        found = sp.csr_array(np.hstack(parts).astype(np.float32).round(4))
        return sp.hstack([found, sp.csr_array(self.raw[rows])], "csr")
