"""What a saved model keeps of its user's data, so that it can read more of the same kind."""

import hashlib
from collections import Counter
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import BaseModel

from hgzoo.core import Hypergraph
from hgzoo.errors import InputError
from hgzoo.own.encoding import Encoding
from hgzoo.own.groups import Groups
from hgzoo.own.reading import OwnData

_KEPT = ("node_column", "hyperedge_column", "weight_column", "lift", "end_columns")


class Schema(BaseModel):
    encoding: Encoding | None
    #: Without features a node's hyperedges serve, and these are their names or their hashes.
    hyperedges: list[str] = []
    nodes: list[str] | None = None  #: If those hashes, or the model itself, depend on them.
    by_nodes: bool = False  #: There are no features, and each of ``nodes`` has a column.
    are_named: bool = True
    layout: dict[str, Any] = {}  #: The options of the fit that later files are read with too.

    @classmethod
    def learn(
        cls, data: OwnData, is_inductive: bool, hides_hyperedges: bool
    ) -> tuple[Self, Hypergraph]:
        (encoding, x), groups = data.encoded, data.groups
        by_nodes = hides_hyperedges and encoding is None
        keeps_nodes = by_nodes or not is_inductive or not (encoding or groups.are_named)
        nodes = groups.nodes.tolist() if keeps_nodes else None
        layout = {name: value for name in _KEPT if (value := getattr(data.layout, name))}
        layout |= {"id_column": data.features.key} if data.features else {}
        schema = cls(encoding=encoding, nodes=nodes, are_named=groups.are_named, layout=layout)
        if by_nodes:
            schema.by_nodes, x = True, sp.eye_array(len(groups.nodes))
        elif encoding is None:
            schema.hyperedges = schema._names(groups)
            x = schema._memberships(groups, [])
        return schema, groups.hypergraph(x)

    def hypergraph(self, data: OwnData) -> Hypergraph:
        if data.layout.lift != (lift := self.layout.get("lift")):
            raise InputError(f"the model was fitted with lift={lift}, and these are read otherwise")
        if self.encoding:
            return data.groups.hypergraph(data.encoded_by(self.encoding))
        if data.features:
            data.notes.append("The model was fitted without features, so only their ids are used.")
        columns = self._identities if self.by_nodes else self._memberships
        return data.groups.hypergraph(columns(data.groups, data.notes))

    def _identities(self, groups: Groups, notes: list[str]) -> sp.csr_array:
        fitted = pd.Index(self.nodes, dtype=object)
        columns = fitted.get_indexer(groups.nodes)
        if not (known := np.flatnonzero(columns >= 0)).size:
            raise InputError("the model was fitted without features, and knows none of these nodes")
        if new := len(columns) - len(known):
            notes.append(f"{new:,} nodes are new to the model; it has little to go on there.")
        entries = np.ones(len(known), np.float32), (known, columns[known])
        return sp.csr_array(entries, shape=(len(columns), len(fitted)))

    def _memberships(self, groups: Groups, notes: list[str]) -> sp.csr_array:
        """Each node's row of the incidence matrix, in the columns that the model knows."""
        columns = pd.Index(self.hyperedges, dtype=object).get_indexer(self._names(groups))
        if not (known := np.flatnonzero(columns >= 0)).size:
            raise InputError(
                "the model was fitted without features, and knows none of these hyperedges"
            )
        entries = np.ones(len(known), np.float32), (known, columns[known])
        x = groups.incidence @ sp.csr_array(entries, shape=(len(columns), len(self.hyperedges)))
        if blind := int((x.sum(axis=1) == 0).sum()):
            notes.append(
                f"{blind:,} nodes are in no hyperedge that the model knows; it has little to go on "
                "there."
            )
        return x

    def _names(self, groups: Groups) -> list[str]:
        """A hyperedge with only a number goes by those of its members that the fit saw."""
        if self.are_named != groups.are_named:
            raise InputError(
                "the model was fitted without features, so it needs hyperedges of the same form"
            )
        if self.are_named:
            return groups.hyperedges.tolist()
        places = pd.Index(self.nodes, dtype=object).get_indexer(groups.nodes).astype("<i8")
        members, seen, names = places[groups.incidence.indices], Counter[str](), []
        for start, end in pairwise(groups.incidence.indptr.tolist()):
            own = np.sort(members[start:end])
            name = hashlib.sha256(own[own >= 0].tobytes()).hexdigest()[:16]
            names.append(f"{name}-{seen[name]}")
            seen[name] += 1
        return names
