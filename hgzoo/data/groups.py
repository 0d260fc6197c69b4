"""A hypergraph's structure under its owner's ids, and its forms in other libraries."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Attributes, Hypergraph
from hgzoo.core.attributes import Places, find_entries
from hgzoo.core.heterographs import incidence_of
from hgzoo.core.inputs import read_incidence, refuse_other_layouts, to_numpy
from hgzoo.data.io.cells import tidy
from hgzoo.errors import InputError


@dataclass(frozen=True, eq=False)
class Groups:
    """Which nodes are in which hyperedges. Row i of ``incidence`` is ``nodes[i]``."""

    nodes: pd.Index
    hyperedges: pd.Index
    incidence: sp.csc_array
    weights: NDArray[Any] | None = None
    are_named: bool = True  #: False if the hyperedges are merely numbered.
    #: What the hyperedges and memberships carry. Memberships go by hyperedge, and then by node.
    attributes: Attributes = field(default_factory=Attributes)

    @cached_property
    def hyperedge_texts(self) -> pd.Index:
        """The ids of the hyperedges as a user types them, also where they are numbers."""
        return self.hyperedges.map(tidy)

    @classmethod
    def of(
        cls,
        nodes: Any,
        hyperedges: Any,
        members: Any,
        hyperedge_ids: Any,
        weights: Any = None,
        are_named: bool = True,
    ) -> Self:
        """From the ids of the ``nodes`` and ``hyperedges``, and places among them.

        ``members`` and ``hyperedge_ids`` have one for each membership; ``weights`` and
        ``are_named`` become attributes.
        """
        rows, columns = (
            pd.Index(ids, dtype=object, tupleize_cols=False) for ids in (nodes, hyperedges)
        )
        incidence = incidence_of(members, hyperedge_ids, (len(nodes), len(hyperedges)))
        return cls(rows, columns, incidence, weights, are_named)

    @classmethod
    def from_lists(
        cls, hyperedges: Mapping[Any, Iterable[Hashable]] | Iterable[Iterable[Hashable]]
    ) -> Self:
        """From the members of the ``hyperedges``, in a list or by id. None and NaN are padding."""
        are_named = isinstance(hyperedges, Mapping)
        by_id = hyperedges if isinstance(hyperedges, Mapping) else dict(enumerate(hyperedges))
        groups = [_members(name, group) for name, group in by_id.items()]
        if not are_named:
            refuse_other_layouts(groups)
        cells = np.fromiter(chain.from_iterable(groups), object)
        try:
            members, nodes = pd.factorize(cells)  # −1 for padding
        except TypeError as error:
            raise InputError(
                f"a member must be an id such as a text or a number: {error}"
            ) from None
        hyperedge_ids = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        is_member = members >= 0
        return cls.of(
            nodes, list(by_id), members[is_member], hyperedge_ids[is_member], None, are_named
        )

    @classmethod
    def from_scipy(
        cls, matrix: Any, nodes: Any = None, hyperedges: Any = None, weights: Any = None
    ) -> Self:
        """From a ``nodes`` × ``hyperedges`` ``matrix`` of ones, with any hyperedge ``weights``.

        The ids default to positions.
        """
        entries = read_incidence(matrix)
        rows, columns = (
            range(count) if ids is None else list(ids)
            for ids, count in zip((nodes, hyperedges), entries.shape, strict=True)
        )
        if (len(set(rows)), len(set(columns))) != entries.shape or (
            len(rows),
            len(columns),
        ) != entries.shape:
            raise InputError(
                f"the shape {entries.shape} needs as many different ids of nodes and of hyperedges"
            )
        weights = None if weights is None else to_numpy(weights)
        return cls.of(rows, columns, entries.row, entries.col, weights, hyperedges is not None)

    @classmethod
    def from_hypergraph(cls, hg: Hypergraph, nodes: Any = None, hyperedges: Any = None) -> Self:
        """From ``hg``, with ids for its ``nodes`` and ``hyperedges``; by default positions."""
        weights = hg.weights if hg.is_weighted else None
        groups = cls.from_scipy(hg.incidence(), nodes, hyperedges, weights)
        return replace(groups, attributes=hg.attributes)

    @classmethod
    def from_pyg(
        cls, hyperedge_index: Any, num_nodes: int | None = None, weights: Any = None
    ) -> Self:
        """From PyTorch Geometric's ``hyperedge_index``, and any ``num_nodes`` and ``weights``."""
        index = to_numpy(hyperedge_index)
        if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iu" or (index < 0).any():
            raise InputError("a hyperedge_index has two rows of integers from 0 up")
        if weights is not None and np.ndim(weights := to_numpy(weights)) != 1:
            raise InputError(f"weights need one value for each hyperedge, not {weights.tolist()!r}")
        needed = index.max(axis=1, initial=-1) + 1
        shape = (
            needed[0] if num_nodes is None else num_nodes,
            needed[1] if weights is None else len(weights),
        )
        if (needed > shape).any():
            raise InputError(f"the hyperedge_index needs {needed[0]} nodes and {needed[1]} weights")
        return cls.from_scipy(incidence_of(index[0], index[1], shape), weights=weights)

    def hypergraph(self, features: Any = None) -> Hypergraph:
        """``features`` has a row for each of ``nodes``; a DataFrame's are found by its index."""
        if isinstance(features, pd.DataFrame):
            if not features.index.is_unique or not self.nodes.isin(features.index).all():
                raise InputError("the features' index must hold each node's id once")
            features = features.loc[self.nodes]
        return Hypergraph.from_incidence(
            self.incidence, features, self.weights, **self.attributes._asdict()
        )

    def to_pandas(self) -> pd.DataFrame:
        """A row per membership, so without isolated nodes and empty hyperedges."""
        members, hyperedge_ids = self.to_pyg().numpy()
        frame = pd.DataFrame(
            {"hyperedge": self.hyperedges[hyperedge_ids], "node": self.nodes[members]}
        )
        return frame if self.weights is None else frame.assign(weight=self.weights[hyperedge_ids])

    def to_pyg(self) -> Tensor:
        """``(2, memberships)``: PyTorch Geometric's row of nodes above its row of hyperedges."""
        entries = self.incidence.tocoo()
        return torch.from_numpy(np.stack([entries.row, entries.col]).astype(np.int64))

    def over(self, nodes: pd.Index, places: NDArray[np.intp] | None = None) -> Self:
        """The same hyperedges over ``nodes``, which hold all of its own, at ``places`` if known."""
        members, hyperedge_ids = self.to_pyg().numpy()
        places = nodes.get_indexer(self.nodes) if places is None else places
        shape, sources = (len(nodes), len(self.hyperedges)), np.full(len(nodes), -1)
        sources[places] = np.arange(len(places))
        moved = self.rewired(incidence_of(places[members], hyperedge_ids, shape), sources)
        return replace(moved, nodes=pd.Index(nodes, dtype=object, tupleize_cols=False))

    def transposed(self) -> Self:
        """The dual, whose nodes are these hyperedges. Only its memberships carry anything."""
        nodes, incidence = self.hyperedges.astype(str).astype(object), self.incidence.T.tocsc()
        attributes = self.attributes._replace(hyperedge_features=None)
        if attributes.given:
            entries = incidence.tocoo()
            places = find_entries(self.incidence, entries.col, entries.row)
            attributes = attributes.taken(places[:0], places)
        return type(self)(nodes, self.nodes, incidence, attributes=attributes)

    def without(self, nodes: Any, hyperedges: Any) -> Self:
        """Less the nodes and the hyperedges with these ids."""
        rows, columns = ~self.nodes.isin(nodes), ~self.hyperedges.isin(hyperedges)
        incidence = self.incidence[rows][:, columns]
        return self.rewired(incidence, np.flatnonzero(rows), np.flatnonzero(columns))

    def rewired(
        self, incidence: Any, nodes: Places | None = None, hyperedges: Places | None = None
    ) -> Self:
        """With another ``incidence`` matrix, between the ``nodes`` and ``hyperedges`` at these
        places; by default all."""
        nodes = np.arange(len(self.nodes)) if nodes is None else nodes
        hyperedges = np.arange(len(self.hyperedges)) if hyperedges is None else hyperedges
        return replace(
            self,
            nodes=self.nodes.append(pd.Index([None], dtype=object))[nodes],
            hyperedges=self.hyperedges[hyperedges],
            incidence=sp.csc_array(incidence).sorted_indices(),
            weights=None if self.weights is None else self.weights[hyperedges],
            attributes=self.attributes.moved(self.incidence, incidence, nodes, hyperedges),
        )

    def __repr__(self) -> str:
        return f"Groups({len(self.nodes)} nodes, {len(self.hyperedges)} hyperedges)"


def _members(name: Any, group: Any) -> list[Any]:
    if isinstance(group, str | Mapping) or not isinstance(group, Iterable):
        raise InputError(f"hyperedge {name!r} is {group!r:.60}, not a list of nodes")
    return group.tolist() if isinstance(group, np.ndarray | Tensor) else list(group)
