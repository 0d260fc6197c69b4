"""Why a node got its label: what its hyperedges, its columns and others' labels added to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from numpy.typing import NDArray

from hgzoo.core import Hypergraph
from hgzoo.data.fitted import FittedData
from hgzoo.data.fitted.encoded import Encoded
from hgzoo.tasks.baselines import propagate

CANDIDATES = 24  #: Of a node's hyperedges, and of its columns, the likeliest that are tried.
SURROUNDINGS = 800  #: The nodes among which they are tried.

Row = tuple[str, Any, Any, float]


@dataclass(frozen=True)
class Explanation:
    """An effect is how far the log odds of the label fall when the thing is taken away."""

    model: Any  #: A fitted classifier.
    fitted: FittedData
    data: Encoded
    hg: Hypergraph  #: As the model is shown ``data``.
    probabilities: NDArray[Any]  #: ``(nodes, classes)``.
    node: int

    def table(self, cells: dict[str, str], top: int) -> pd.DataFrame:
        """The columns ``evidence``, ``name``, ``value`` and ``weight``, given the node's cells."""
        own = self.probabilities[self.node]
        rows: list[Row] = [("label", self.model.classes_[self._label], None, own[self._label])]
        sources = self.model.sources(self.hg, self.node) if self._tells_sources else {}
        rows += _strongest((("source", name, None, s) for name, s in sources.items()), len(sources))
        for found in (self._hyperedges(top), self._labelled_nodes(top), self._columns(cells, top)):
            rows += _strongest(found, top)
        frame = pd.DataFrame(rows, columns=["evidence", "name", "value", "weight"], dtype=object)
        return frame.astype({"weight": np.float32})

    @property
    def _tells_sources(self) -> bool:
        """Whether the model has ``sources`` and ``label_effects``, as ``auto`` does."""
        return hasattr(self.model, "label_effects")

    @property
    def _label(self) -> int:
        return int(self.probabilities[self.node].argmax())

    def _hyperedges(self, top: int) -> Iterator[Row]:
        """Tries first those whose other members are surest of the label."""
        (near, place), whole = self._near, self.data.groups
        incidence, support = near.groups.incidence, self.probabilities[:, self._label]
        own, full = incidence[[place]].nonzero()[1], whole.incidence[[self.node]].nonzero()[1]
        members = whole.incidence[:, full]
        lifts = (support @ members - support[self.node] + support.mean()) / members.sum(axis=0)
        for turn in np.argsort(-lifts, kind="stable")[: max(CANDIDATES, top)]:
            left = sp.csc_array(([True], ([place], [own[turn]])), shape=incidence.shape)
            without = replace(near, groups=near.groups.rewired(incidence != left))
            others = whole.nodes[np.setdiff1d(members[:, [turn]].indices, self.node)]
            listed = ", ".join(others[:3]) + (f" and {len(others) - 3:,} more" * (len(others) > 3))
            name = str(whole.hyperedges[full[turn]])
            yield "hyperedge", name, f"with {listed}" if listed else None, self._fall(without)

    def _labelled_nodes(self, top: int) -> Iterator[Row]:
        if self.fitted.labels is None or not self._tells_sources:
            return
        effects = self.model.label_effects(self.hg, self.node, self._label)
        given = np.append(self.fitted.labels, -1)[self.data.origin.nodes]
        effects = np.where(given == self._label, effects, 0)
        for other in np.argsort(-effects, kind="stable")[:top]:
            label = self.model.classes_[self._label]
            yield "node", self.data.groups.nodes[other], label, effects[other]

    def _columns(self, cells: dict[str, str], top: int) -> Iterator[Row]:
        """Empties a cell. Tries first those that are most like the cells of the label's nodes."""
        if (encoding := self.fitted.schema.encoding) is None:
            return
        (near, place), x, sources = self._near, self.data.features, encoding.sources()
        row, blank = sp.csr_array(x[[self.node]]).toarray()[0], encoding.blank_row()
        support = self.probabilities[:, self._label].astype(np.float64)
        variances = (x * x).mean(0) - x.mean(0) ** 2
        slopes = (support - support.mean()) @ x / (variances + 1e-3)
        promise = np.bincount(sources, (row - blank) * slopes)
        filled = np.unique(sources[row != blank])
        for column in filled[np.argsort(-promise[filled], kind="stable")][: max(CANDIDATES, top)]:
            change = np.where(sources == column, blank - row, 0)[None]
            here = sp.csr_array(([1.0], ([place], [0])), shape=(near.features.shape[0], 1))
            without = replace(near, features=near.features + here @ sp.csr_array(change))
            name = encoding.columns[column].name
            yield "column", name, cells.get(name), self._fall(without)

    @cached_property
    def _near(self) -> tuple[Encoded, int]:
        """The nodes that are closest along the hyperedges or in the embedding; and its place."""
        nodes = np.arange(self.hg.num_nodes)
        if self.model.is_inductive and len(nodes) > SURROUNDINGS:
            arrived = propagate(self.hg, torch.tensor(nodes[:, None] == self.node).float(), 4)[:, 0]
            linked = arrived.topk(min(SURROUNDINGS * 3 // 4, int(arrived.count_nonzero()))).indices
            rows = self.model.embed(self.hg)
            alike = np.argsort(np.square(rows - rows[self.node]).sum(1), kind="stable")
            nodes = np.sort(pd.unique(np.concatenate([linked.numpy(), alike]))[:SURROUNDINGS])
        return self.data.among(nodes), int(np.searchsorted(nodes, self.node))

    @cached_property
    def _log_odds_as_is(self) -> float:
        return self._log_odds(self._near[0])

    def _fall(self, without: Encoded) -> float:
        return self._log_odds_as_is - self._log_odds(without)

    def _log_odds(self, data: Encoded) -> float:
        own = self.model.predict_proba(self.fitted.hypergraph(data))[self._near[1]].astype(float)
        own = own.clip(min=1e-30)
        return float(np.log(own[self._label] / np.delete(own, self._label).sum()))


def _strongest(rows: Iterator[Row], top: int) -> list[Row]:
    """Those that spoke for the label, by more than rounding."""
    return sorted((row for row in rows if row[3] > 1e-4), key=lambda row: -row[3])[:top]
