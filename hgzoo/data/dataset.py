"""A hypergraph with labels."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.core import Hypergraph
from hgzoo.core.attributes import find_entries
from hgzoo.data.levels import LEVELS, BlockIds, check_batch
from hgzoo.data.protocols import RANDOM, check_seed, tidy_protocol
from hgzoo.data.split import Positions, Split
from hgzoo.errors import InputError
from hgzoo.registry import DEFAULT_TASK, find_task
from hgzoo.registry.names import resolve

if TYPE_CHECKING:
    from hgzoo.tasks import Task


class Dataset:
    """A hypergraph, its labels, and the task that they are for.

    Args:
        hypergraph: the structure and the features.
        labels: one for each node, with None or NaN where it is unknown. Classes are strings or
            numbers. Several labels are a list for each node, or a nodes × labels matrix of zeros
            and ones. For a task that needs no labels, this is None. On another level, read
            its items for "nodes". Memberships go by hyperedge and then by node; their labels may
            also be a dict with keys ``(hyperedge, node)``.
        task: one of :func:`hgzoo.list_tasks`; by default ``classification``.
        level: what has a label: a ``node``, ``hyperedge``, ``membership`` or ``hypergraph``.
        name: selects presets, and appears in tables.
        protocol: the default of :meth:`split`; by default the task's.
        published: the splits of the protocol ``published``, or a function that fetches them.
    """

    def __init__(
        self,
        hypergraph: Hypergraph,
        labels: Any,
        *,
        task: "str | Task | None" = None,
        level: str = "node",
        name: str = "custom",
        protocol: str | None = None,
        published: Sequence[Split] | Callable[[], Sequence[Split]] = (),
    ) -> None:
        if not isinstance(hypergraph, Hypergraph):
            raise InputError(f"a Dataset takes a Hypergraph, not a {type(hypergraph).__name__}")
        self.hypergraph, self.name, self._published = hypergraph.detach(), name, published
        self.level = resolve(level, LEVELS, "level")
        check_batch(hypergraph, self.level)
        if self.level == "membership" and labels is not None:
            labels = _by_membership(hypergraph, labels)
        self._set_task(find_task(task or DEFAULT_TASK), labels)
        self.protocol = protocol or self._default_protocol(None)

    @property
    def task(self) -> str:
        """The name of ``resolved_task``, which is the :class:`~hgzoo.tasks.Task` itself."""
        return self.resolved_task.name

    def with_task(self, task: "str | Task") -> Self:
        """The same data for another ``task``, with a default protocol that suits it."""
        twin = copy.copy(self)
        twin._set_task(find_task(task), None if pd.isna(self.labels).all() else self.labels)
        if twin.task != self.task:
            twin.protocol = twin._default_protocol(self.protocol)
        return twin

    def replaced(self, hypergraph: Hypergraph, labels: NDArray[Any]) -> Self:
        """For the same task, with another ``hypergraph`` and some of this dataset's ``labels``."""
        twin = copy.copy(self)
        twin.hypergraph, twin.labels = hypergraph, labels
        return twin

    def split(self, protocol: str | None = None, seed: int = 0) -> Split:
        """Draws the parts that train, validate and test.

        Args:
            protocol: ``per-class:K``, ``per-class:K/VAL``, ``ratio:TRAIN``, ``ratio:TRAIN/VAL``,
                ``folds:K`` or ``published``; by default the dataset's own. Items that belong
                together stay in one part, unless it starts with ``random-``. With ``inductive-``
                before all that, a fit does not see the test nodes.
            seed: of the draw. Seeds take the folds, or the published splits, in turn.
        """
        check_seed(seed)
        return self.resolved_task.split(self, self.protocol if protocol is None else protocol, seed)

    def blocks(self, positions: Positions, protocol: str | None = None) -> BlockIds | None:
        """A number for each of the ``positions``, which is shared where ``protocol`` keeps them
        together; None if it draws each on its own."""
        groupings = LEVELS[self.level].groupings(self.hypergraph)
        is_random = RANDOM in tidy_protocol(protocol or self.protocol)
        return None if is_random or not groupings else groupings[0][positions]

    def published_splits(self) -> Sequence[Split]:
        """The splits of the protocol ``published``. They may have to be downloaded."""
        if not (splits := self._published() if callable(self._published) else self._published):
            raise InputError(f"{self.name} has no published splits; use per-class:K or a ratio")
        return splits

    def labels_of(self, nodes: Positions) -> NDArray[Any]:
        """The labels of ``nodes``, each of which must have one."""
        if len(nodes) and nodes.max() >= len(self.labels):
            raise InputError(
                f"the split holds the {self.level} {nodes.max()}, "
                f"but {self.level}s are numbered from 0 to {len(self.labels) - 1}"
            )
        labels = self.labels[nodes]
        if (missing := pd.isna(labels)).any():
            raise InputError(
                f"the split holds the {self.level} {nodes[missing][0]}, which has no label"
            )
        return self.resolved_task.labels.compact(labels)

    def statistics(self) -> dict[str, int]:
        """The numbers of nodes, hyperedges, memberships, features and classes, and more."""
        hg, classes = self.hypergraph, self.resolved_task.labels.counts(self.labels)
        batch = {} if hg.boundaries is None else {"hypergraphs": hg.num_hypergraphs}
        return batch | {
            "nodes": hg.num_nodes,
            "hyperedges": hg.num_hyperedges,
            "memberships": hg.num_memberships,
            "largest_hyperedge": int(hg.hyperedge_sizes.numpy().max(initial=0)),
            "isolated_nodes": hg.num_nodes - len(hg.members.columns.unique()),
            "features": 0 if hg.features is None else hg.features.shape[1],
            "classes": len(classes),
        }

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, {self.hypergraph!r})"

    def _default_protocol(self, own: str | None) -> str:
        """Where labels are scattered over hyperedges or hypergraphs, so are the test labels."""
        task, hg, level = self.resolved_task, self.hypergraph, LEVELS[self.level]
        protocol = task.protocol(own)
        has_wholes = level.has_wholes or (hg.boundaries is not None and self.level != "hypergraph")
        if protocol == own or not task.is_supervised or not has_wholes:
            return protocol
        wholes, is_known = level.groupings(hg)[1], ~pd.isna(self.labels)
        if is_known.all():
            is_scattered = task.labels.are_independent and hg.boundaries is None
        else:
            is_scattered = np.isin(wholes[~is_known], wholes[is_known]).mean() > 0.5
        return RANDOM + protocol if is_scattered else protocol

    def _set_task(self, task: "Task", labels: Any) -> None:
        count = LEVELS[self.level].count(self.hypergraph)
        self.resolved_task, self.labels = task.on(self.level), np.full(count, None)
        if labels is not None and (array := task.labels.from_python(labels)) is not None:
            if array.shape != (count,):
                raise InputError(
                    f"labels need one value for each of the {count} {self.level}s, "
                    f"not the shape {array.shape}"
                )
            if pd.isna(array).all():
                raise InputError(f"no {self.level} has a label")
            array.flags.writeable = False
            self.labels = array


def _by_membership(hg: Hypergraph, labels: Any) -> Any:
    """In the order of ``hg.members``."""
    if isinstance(labels, pd.Series) and labels.index.nlevels == 2:
        labels = labels.to_dict()
    if not isinstance(labels, Mapping):
        if not hg.was_sorted:
            raise InputError(
                "the hypergraph has sorted the members that it was given, so the order of these "
                "labels is unclear; pass a dict with keys (hyperedge, node), or sort the members"
            )
        return labels
    pairs = np.array([*labels], dtype=object)
    if pairs.shape[1:] != (2,) or pd.api.types.infer_dtype(pairs.ravel()) != "integer":
        raise InputError("the labels of memberships need keys (hyperedge, node) that are positions")
    hyperedges, nodes = pairs.astype(np.int64).T
    if ((places := find_entries(hg.incidence().tocsc(), nodes, hyperedges)) < 0).any():
        hyperedge, node = pairs[places.argmin()]
        raise InputError(f"the node {node} has a label in hyperedge {hyperedge}, but is no member")
    ordered = np.full(hg.num_memberships, None)
    ordered[places] = np.fromiter(labels.values(), object, len(places))
    return ordered
