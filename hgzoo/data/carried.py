"""What hyperedges and memberships carry in a user's tables, and how it becomes numbers."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hgzoo.core import Attributes
from hgzoo.core.attributes import find_entries, side_by_side
from hgzoo.data.features import Encoding
from hgzoo.data.groups import Groups
from hgzoo.data.io import titles
from hgzoo.data.io.cells import Codes, shorten
from hgzoo.data.io.context import Context
from hgzoo.data.io.listing import Listing
from hgzoo.data.io.numbers import Numbers
from hgzoo.data.io.table import Table, first_conflict
from hgzoo.data.keyed import unique_ids
from hgzoo.data.labels.keys import Keyed
from hgzoo.errors import InputError

#: Columns of the memberships' table that vary within a hyperedge, those that do not, and those of
#: a table of the hyperedges' own.
Role = Literal["membership", "hyperedge", "hyperedge_features"]


@dataclass(frozen=True)
class ColumnSource:
    """Columns of a table, whose ``rows`` describe the hyperedges or memberships at ``places``."""

    table: Table
    names: list[str]
    rows: Codes
    places: Codes
    count: int  #: Of all hyperedges, or all memberships.

    def row_of_each(self) -> Codes:
        """The first, or −1."""
        found = np.full(self.count, -1)
        found[self.places[::-1]] = self.rows[::-1]
        return found

    def matrix(self, encoding: Encoding, context: Context) -> Any:
        """A row for each. Without one in the table, or without a column, the cells are empty."""
        absent = [c.name for c in encoding.columns if not self.table.find([c.name], "")]
        table = replace(self.table, cells=self.table.cells.assign(**dict.fromkeys(absent, "")))
        bare = np.setdiff1d(np.arange(self.count), self.places)
        rows, places = np.append(self.rows, np.full(len(bare), -1)), np.append(self.places, bare)
        x = encoding.transform(encoding.parser(table, context.peek("decimal")), rows)
        return Attributes(None, x).merged(places, self.count).membership_features


def carried_columns(
    groups: Groups, by_hyperedge: Keyed | None, is_read: bool, context: Context
) -> dict[Role, ColumnSource]:
    """The columns of hyperedges and memberships. Only a model with labels reads them."""
    found: dict[Role, ColumnSource] = {}
    if (listing := context.listing) and listing.names:
        if is_read:
            found = _sources_in(listing, groups, context)
        else:
            context.note_unused(listing.table.source, listing.names)
    if by_hyperedge:
        table, key = by_hyperedge
        if not is_read:
            raise InputError("`hyperedge_features` serve only to predict labels")
        places = groups.hyperedge_texts.get_indexer(ids := unique_ids(table, key))
        rows, count = np.flatnonzero(places >= 0), len(groups.hyperedges)
        if not len(rows):
            raise table.error(0, key, f"no id is a hyperedge's, and {shorten(ids[0])} is the first")
        if len(rows) < count:
            message = (
                f"{table.source} has no row for {count - len(rows):,} of the {count:,} hyperedges"
            )
            if len(ids) - len(rows) > 2 and len(rows) < 0.9 * count:
                context.mismatch(f"{message}, and {len(ids) - len(rows):,} rows for others")
            else:
                context.notes.append(f"{message}; they get empty cells.")
        names = table.without([key]).names
        found["hyperedge_features"] = ColumnSource(table, names, rows, places[rows], count)
    return found


def _sources_in(listing: Listing, groups: Groups, context: Context) -> dict[Role, ColumnSource]:
    """The listing's further columns, parted by whether they vary within a hyperedge."""
    table = listing.table
    table = replace(table, cells=table.cells[listing.names]).emptied(context.peek("missing"), None)
    hyperedges, nodes = listing.hyperedges.places_in(groups.hyperedges), listing.nodes
    places = find_entries(groups.incidence, nodes.places_in(groups.nodes), hyperedges)
    rows, hyperedges, places = (own[places >= 0] for own in (listing.rows, hyperedges, places))
    everywhere = np.ones(len(rows), bool)
    varied = [
        n for n in table.names if first_conflict(hyperedges, table.texts(n)[0][rows], everywhere)
    ]
    listed, firsts = np.unique(hyperedges, return_index=True)
    own = replace(table, cells=table.cells.iloc[rows[firsts]])
    constant = [name for name in table.names if name not in varied]
    return {
        "membership": ColumnSource(table, varied, rows, places, groups.incidence.nnz),
        "hyperedge": ColumnSource(
            own, constant, np.arange(len(listed)), listed, len(groups.hyperedges)
        ),
    }


class CarriedEncoding(BaseModel):
    """What a model saves in order to read those columns of later files."""

    encodings: dict[Role, Encoding] = {}
    weight: str | None = None  #: The column that weighs single memberships.

    @classmethod
    def learn(cls, sources: dict[Role, ColumnSource], context: Context) -> Self:
        """A column that came with the memberships need not be a feature, so it may be unfit."""
        found = cls()
        for role, source in sources.items():
            names = source.names
            if role == "membership":
                found.weight = _weight_among(source, context)
                names = [name for name in names if name != found.weight]
            if role != "hyperedge_features":
                names = [name for name in names if _is_readable(source.table, name, context)]
            if names and (encoding := Encoding.learn(source.table, names, context)[0]).columns:
                found.encodings[role] = encoding
        return found

    def names(self, *roles: Role) -> list[str]:
        """Of the columns that are read."""
        own = [
            c.name for role in roles if role in self.encodings for c in self.encodings[role].columns
        ]
        return [*own, self.weight] if self.weight and "membership" in roles else own

    def lacking(self, sources: dict[Role, ColumnSource]) -> list[str]:
        """The columns that later ``sources`` do not have."""
        return [
            name
            for role in ("hyperedge", "hyperedge_features", "membership")
            for name in self.names(role)
            if role not in sources or not sources[role].table.find([name], "")
        ]

    def transform(
        self, sources: dict[Role, ColumnSource], groups: Groups, context: Context
    ) -> Attributes:
        """For the hyperedges and memberships of ``groups``."""

        def source(role: Role) -> ColumnSource:
            count = groups.incidence.nnz if role == "membership" else len(groups.hyperedges)
            none = np.zeros(0, np.intp)
            return sources.get(role) or ColumnSource(_NO_TABLE, [], none, none, count)

        found = {role: source(role).matrix(own, context) for role, own in self.encodings.items()}
        return Attributes(
            side_by_side([found.get("hyperedge"), found.get("hyperedge_features")]),
            found.get("membership"),
            _weights(source("membership"), self.weight, context) if self.weight else None,
        )


_NO_TABLE = Table("the hyperedges", pd.DataFrame(index=[0]), str)


def _is_readable(table: Table, name: str, context: Context) -> bool:
    try:
        Encoding.learn(table, [name], replace(context, notes=[]))
    except InputError as error:
        context.notes.append(f"{error}. That column is not used.")
        return False
    return True


def _weight_among(source: ColumnSource, context: Context) -> str | None:
    """Numbers below zero weigh nothing, and are a feature like any other."""
    wanted = context.peek("weight_column") or "weight"
    name = next((name for name in source.names if titles.holds([name], [wanted])), None)
    if name is None or Numbers(source.table, [name], context.peek("decimal")).unit(name) is None:
        return None
    return None if (_numbers(source.table, name, context) < 0).any() else name


def _numbers(table: Table, name: str, context: Context) -> Any:
    numbers = Numbers(table, [name], context.peek("decimal"))
    return numbers.read(name, numbers.unit(name) or "")


def _weights(source: ColumnSource, name: str, context: Context) -> Any:
    """Those of repeated rows add up, and an empty cell counts as 1."""
    if (column := source.table.find([name], "")) is None:
        return np.ones(source.count, np.float32)
    values = np.nan_to_num(_numbers(source.table, column, context), nan=1)
    if (values < 0).any():
        raise source.table.error(values.argmin(), column, "a weight cannot be negative")
    return np.bincount(source.places, values[source.rows], source.count).astype(np.float32)
