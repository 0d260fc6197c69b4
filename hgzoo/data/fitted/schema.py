"""What a saved model keeps of its user's data, so that it can read more of the same kind."""

import hashlib
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, JsonValue

from hgzoo.core import Origin
from hgzoo.data.carried import CarriedEncoding
from hgzoo.data.features import Encoding
from hgzoo.data.groups import Groups
from hgzoo.data.io.context import Context, Found, ReadOptions


class Schema(BaseModel):
    """The part that is saved as JSON. Format 1 held ids only where the model's columns did."""

    encoding: Encoding | None
    nodes: list[str] | None = None
    hyperedges: list[JsonValue] = []  #: Their ids or numbers; in format 1, hashes for numbers.
    labels: list[Any] = []  #: The distinct ones, sorted. If none are saved, the model's classes.
    by_nodes: bool = False  #: Each of ``nodes`` has a feature column of its own.
    are_named: bool = True
    layout: dict[str, Any] = {}  #: The reading options of the fit.
    found: Found = Found(form="rows")  #: Earlier formats took any line for a hyperedge.
    balanced: bool = False  #: It decides as if all classes were equally common.
    level: str = "node"  #: What the labels belong to.
    carried: CarriedEncoding = CarriedEncoding()  #: Of the hyperedges' and memberships' columns.
    #: The labels are single memberships, so later files may add others to the same hyperedges.
    are_scattered: bool = False

    @property
    def is_batch(self) -> bool:
        return "hypergraph_column" in self.found

    @property
    def is_plain(self) -> bool:
        """Whether the labels are on the nodes of one hypergraph."""
        return self.level == "node" and not self.is_batch

    def context(self, options: ReadOptions, holds_data: bool) -> Context:
        """For reading later files as those of the fit were."""
        return Context(
            options,
            remembered=ReadOptions.of(self.layout),
            found_at_fit=self.found,
            known_nodes=self.nodes or () if holds_data else (),
        )

    def origin_in_format_1(self, groups: Groups) -> Origin:
        """There a hyperedge with only a number went by those of its members that the fit saw."""
        nodes = pd.Index(self.nodes or [], dtype=object).get_indexer(groups.nodes)
        names = groups.hyperedges.tolist()
        if self.hyperedges and not self.are_named:
            members, seen, names = nodes.astype("<i8")[groups.incidence.indices], Counter[str](), []
            for start, end in pairwise(groups.incidence.indptr.tolist()):
                own = np.sort(members[start:end])
                name = hashlib.sha256(own[own >= 0].tobytes()).hexdigest()[:16]
                names.append(f"{name}-{seen[name]}")
                seen[name] += 1
        return Origin(nodes, pd.Index(self.hyperedges, dtype=object).get_indexer(names))
