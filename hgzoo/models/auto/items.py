"""Shows the experts the items of any level as if they were nodes."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import CPU, Features, Hypergraph, Origin, creating_on, to_host
from hgzoo.core.attributes import find_entries, selection, side_by_side
from hgzoo.core.colours import Keys, row_keys
from hgzoo.data.levels import LEVELS
from hgzoo.estimators import Solved
from hgzoo.models.auto import invariants
from hgzoo.models.auto.members import FOR_NODES
from hgzoo.models.auto.recognition import match, member_keys
from hgzoo.models.auto.standing import membership_statistics, node_rows
from hgzoo.tasks import SupervisedTask

_ROUNDS, _MOST_COLOURS = 2, 20_000


class Items(Solved):
    """From a hypergraph and its model inputs to those of the items. This one is for nodes."""

    experts: tuple[str, ...] | None = None  #: Those that suit the level, if not the usual ones.
    has_features: Tensor  #: False if the inputs were just the nodes' ids, or their hyperedges.

    def __init__(self, task: SupervisedTask) -> None:
        super().__init__()
        self.task, self.level = task, LEVELS[task.level]

    def fit(self, hg: Hypergraph, x: Any, are_scattered: bool) -> None:
        """x is a NumPy or SciPy array. Labels ``are_scattered`` if folds draw each on its own."""
        is_bare = self.task.stand_in == "ids" or is_incidence(x, hg)
        self.keep_arrays(has_features=np.array(not is_bare))

    def forward(self, hg: Hypergraph, x: Features) -> tuple[Hypergraph, Features]:
        self.task.widths.check(hg)
        with creating_on(CPU):
            items = self.as_nodes(hg.to(CPU), to_host(x)).to(hg.device)
        return items, items.inputs

    def as_nodes(self, hg: Hypergraph, x: Any) -> Hypergraph:
        """With the means of what a node's hyperedges and memberships carry as further features."""
        return hg.with_features(side_by_side(self.described(hg, x)))

    def described(self, hg: Hypergraph, x: Any) -> list[Any]:
        """The level's own columns, without inputs that only name a node."""
        return self.level.described(hg, x if self.has_features else None)


class WithinOne(Items):
    """For items whose nodes and hyperedges may be the fit's, so that its labels bear on them."""

    node_keys: Tensor
    members: Tensor  #: With ``offsets``, the incidence matrix of the fit.
    offsets: Tensor

    def fit(self, hg: Hypergraph, x: Any, are_scattered: bool) -> None:
        super().fit(hg, x, are_scattered)
        self.keep_arrays(node_keys=row_keys(x).view(np.int64))
        self.keep(members=hg.members.columns, offsets=hg.members.offsets)

    def origin(self, hg: Hypergraph, x: Any) -> Origin:
        """Without ids, a node is the fit's if its position and features are the same. A hyperedge
        is if its members are, or its position and most of the members that it had."""
        if hg.origin is not None:
            return hg.origin
        keys, own = self.node_keys.cpu().numpy().view(np.uint64), self.incidence()
        is_same = row_keys(x)[: len(keys)] == keys[: hg.num_nodes]
        is_related = is_same.all() if hg.boundaries else is_same.mean() > 0.5
        nodes = np.full(hg.num_nodes, -1)
        nodes[: len(is_same)] = np.where(is_same & is_related, np.arange(len(is_same)), -1)

        incidence = hg.incidence().astype(np.uint64)
        known = member_keys(own.astype(np.uint64), np.arange(len(keys)))
        rows, count = hg.members.rows.numpy(), min(hg.num_hyperedges, own.shape[1])
        is_kept = find_entries(own, nodes[hg.members.columns.numpy()], rows) >= 0
        kept = np.bincount(rows, is_kept, hg.num_hyperedges)[:count]
        stays = np.flatnonzero(2 * kept > np.diff(own.indptr)[:count])
        hyperedges = match(known, member_keys(incidence, nodes))
        if 2 * len(stays) > count:  # they are in the fit's order
            hyperedges[np.isin(hyperedges, stays)] = -1
            hyperedges[stays] = stays
        return Origin(nodes, hyperedges)

    def incidence(self) -> sp.csc_array:
        """That of the fit."""
        members, offsets = self.members.cpu().numpy(), self.offsets.cpu().numpy()
        entries = np.ones(len(members), np.float32), members, offsets
        return sp.csc_array(entries, (len(self.node_keys), len(offsets) - 1))


class HyperedgeItems(WithinOne):
    """The dual hypergraph."""

    experts = *FOR_NODES, "network"

    def as_nodes(self, hg: Hypergraph, x: Any) -> Hypergraph:
        nodes, hyperedges = self.origin(hg, x)
        dual, features = self.level.structure(hg), side_by_side(self.described(hg, x))
        if features is None:
            features = dual @ selection(nodes, len(self.node_keys))
        return Hypergraph.from_incidence(dual, features).annotated(None, Origin(hyperedges, nodes))


class MembershipItems(WithinOne):
    """The line expansion, with how each member stands among the others as further features.

    To ask about a user and a hundred films adds a hundred memberships. They must not change each
    other's answers, so where labels are scattered, the fit's statistics stay as they were.
    """

    experts = "linear", "additive", "nearby"
    fixed_rows: Tensor  #: Those of the fit's nodes, if they stay; else there are none.

    def fit(self, hg: Hypergraph, x: Any, are_scattered: bool) -> None:
        super().fit(hg, x, are_scattered)
        self.keep_arrays(fixed_rows=node_rows(hg.to(CPU)) if are_scattered else np.zeros(0))

    def as_nodes(self, hg: Hypergraph, x: Any) -> Hypergraph:
        (nodes, hyperedges), members = self.origin(hg, x), hg.members
        pairs = nodes[members.columns.numpy()], hyperedges[members.rows.numpy()]
        sides = np.append(nodes, np.where(hyperedges < 0, -1, hyperedges + len(self.node_keys)))
        places = find_entries(own := self.incidence(), *pairs)
        rows, sizes = node_rows(hg), hg.hyperedge_sizes.numpy()
        if len(self.fixed_rows):
            rows[nodes >= 0] = self.fixed_rows.cpu().numpy()[nodes[nodes >= 0]]
            sizes = np.where(hyperedges < 0, sizes, np.diff(own.indptr)[hyperedges])
        statistics = membership_statistics(hg, rows, sizes, (places >= 0) | (pairs[1] < 0))
        features = side_by_side([statistics, *self.described(hg, x)])
        expansion = Hypergraph.from_incidence(self.level.structure(hg), features)
        return expansion.annotated(None, Origin(places, sides))


class HypergraphItems(Items):
    """A table of invariants: statistics, and counts of the colours that refinement gives."""

    experts = "linear", "kernel", "forest"
    vocabulary: Tensor  #: The colours that occur in more than one of the fit's hypergraphs.

    def fit(self, hg: Hypergraph, x: Any, are_scattered: bool) -> None:
        self.keep_arrays(has_features=np.array(self.task.stand_in is None))
        keys, ids = self._colours(hg.to(CPU), x)
        counts = pd.DataFrame({"key": keys, "id": ids}).drop_duplicates()["key"].value_counts()
        counts = counts[counts > 1].sort_index().sort_values(ascending=False, kind="stable")
        self.keep_arrays(vocabulary=counts.index.to_numpy(np.uint64)[:_MOST_COLOURS].view(np.int64))

    def as_nodes(self, hg: Hypergraph, x: Any) -> Hypergraph:
        keys, ids = self._colours(hg, x)
        places = pd.Index(self.vocabulary.cpu().numpy().view(np.uint64)).get_indexer(keys)
        counts = selection(ids, hg.num_hypergraphs).T @ selection(places, len(self.vocabulary))
        own = self.described(hg, x) if self.has_features or hg.attributes.given else []
        features = side_by_side([invariants.statistics(hg), *own, counts])
        return Hypergraph.from_incidence(self.level.structure(hg), features)

    def _colours(self, hg: Hypergraph, x: Any) -> tuple[Keys, NDArray[Any]]:
        """From no colour, and from the features. Those repeat only if they are categories."""
        found = [invariants.colours_by_hypergraph(hg, np.ones(hg.num_nodes, np.uint64), _ROUNDS)]
        if self.has_features:
            found.append(invariants.colours_by_hypergraph(hg, row_keys(x), _ROUNDS))
        keys, ids = map(np.concatenate, zip(*found, strict=True))
        return keys, ids


def items_for(task: SupervisedTask) -> Items | None:
    """None for nodes, unless hyperedges or memberships carry something."""
    kinds = {
        "hyperedge": HyperedgeItems,
        "membership": MembershipItems,
        "hypergraph": HypergraphItems,
    }
    return kinds.get(task.level, Items)(task) if task.needs_head or any(task.widths) else None


def is_incidence(x: Any, hg: Hypergraph) -> bool:
    """Whether the inputs x are just the incidence matrix."""
    return x.shape == hg.members.shape[::-1] and not (sp.csr_array(x) != hg.incidence()).nnz
