"""The further columns of a table of memberships, and ids that are local to a hypergraph."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hgzoo.data.io.cells import Codes, Texts
from hgzoo.data.io.table import Table

#: Between the parts of an id, such as a hypergraph's name and that of one of its nodes.
WITHIN = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


class Ids(NamedTuple):
    """A column of ids: each cell's place among the distinct ones, and those."""

    codes: Codes
    texts: Texts

    def places_in(self, known: pd.Index) -> Codes:
        """For each cell; −1 if it is not there."""
        return known.get_indexer(pd.Index(self.texts, dtype=object))[self.codes]

    def within(self, wholes: "Ids") -> "Ids":
        """Each cell after that of ``wholes``, so that they differ where either part does."""
        codes, pairs = pd.factorize(wholes.codes * len(self.texts) + self.codes)
        own = np.array([*map(str, self.texts)], dtype=object)
        return Ids(codes, wholes.texts[pairs // len(own)] + WITHIN + own[pairs % len(own)])


@dataclass(frozen=True)
class Listing:
    """Where a table lists each membership. A row lists several if its cell holds a list."""

    table: Table
    names: list[str]  #: Its columns that hold neither ids nor the weights of hyperedges.
    rows: Codes
    hyperedges: Ids
    nodes: Ids

    def transposed(self) -> Self:
        return replace(self, hyperedges=self.nodes, nodes=self.hyperedges)


def with_ids(table: Table, key: str, ids: Ids, rows: Any = slice(None)) -> Table:
    """Some ``rows`` of the table, with these ``ids`` in the column ``key``."""
    return replace(table, cells=table.cells.iloc[rows].assign(**{key: ids.texts[ids.codes]}))


def first_parts(ids: pd.Index) -> Texts:
    """Of ids that are local to a hypergraph, its name."""
    return np.array([name.partition(WITHIN)[0] for name in ids], dtype=object)


def last_parts(ids: pd.Index) -> Texts:
    """Likewise the ids as their user wrote them."""
    return np.array([name.partition(WITHIN)[2] for name in ids], dtype=object)
