"""Opens a table of features or labels, and finds its column of node ids."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from hgzoo.data.groups import Groups
from hgzoo.data.ids import OF_HYPEREDGES, are_hyperedges, likely_cause, misspelt
from hgzoo.data.io import titles
from hgzoo.data.io.cells import TOTALS, fold, shorten, tidy
from hgzoo.data.io.context import Context
from hgzoo.data.io.formats import open_grid
from hgzoo.data.io.frames import Frame
from hgzoo.data.io.grid import Grid
from hgzoo.data.io.numbers import quantity
from hgzoo.data.io.source import File
from hgzoo.data.io.table import UNNAMED, Table, first_row
from hgzoo.data.labels.keys import (
    Keyed,
    hyperedge_key,
    hyperedge_titles,
    hypergraph_column,
    keyed_by_level,
    localised,
)
from hgzoo.errors import InputError

#: What pandas and R call an index that has no name, folded; and what else row numbers are called.
_INDEX_TITLES = {UNNAMED, "unnamed:0", "...1"}
_ROW_TITLES = _INDEX_TITLES | {"x", "index", "level0", "row", "rownames", "#", "no", "no.", "nr"}


def open_table(source: File | pd.DataFrame | pd.Series, role: str, context: Context) -> Grid:
    """A table of features or labels, whose header names one of the key columns."""
    wanted = _node_titles(context)
    others = [
        *hyperedge_titles(context),
        *titles.HYPERGRAPH,
        context.found.get("hypergraph_column"),
    ]

    def is_header(row: list[str], is_top: bool) -> bool:
        is_other = is_top and titles.holds(row[:1], filter(None, others))
        return is_other or titles.holds(row, [*wanted, "id"] if is_top else wanted)

    return open_grid(source, role, is_header, context)


def open_keyed(
    source: File | pd.DataFrame | pd.Series, role: str, groups: Groups | None, context: Context
) -> Keyed:
    """A table and its column of ids. Without ``groups``, its rows may be numbered instead."""
    grid, wanted = open_table(source, role, context), _node_titles(context)
    table = _without_totals(grid.table(), groups, context) if role == "features" else grid.table()
    if role == "labels" and groups and (found := keyed_by_level(table, groups, context)):
        return found[0].emptied(context.use("missing"), found[1]), found[1]
    if whole := hypergraph_column(table, context):
        key = table.first_of(([name] for name in [*wanted, "id"]), "id_column")
        context.use("id_column")
        key = key or table.without([whole]).names[0]
        return localised(table, key, context).emptied(context.use("missing"), key), key

    if key := table.first_of(([name] for name in wanted), "id_column"):
        for option in ("id_column", "node_column"):
            if titles.holds([key], [context.peek(option) or ""]):
                context.use(option)
        if groups is not None and table.texts(key)[1][0] not in groups.nodes:
            _check_not_hyperedges(table, key, groups, context)
    elif groups is None:
        table, key = _own_ids(table, context)
    else:
        if not isinstance(grid, Frame) and grid.stated_header is None:
            _check_header(table, role, groups.nodes)
        key = _likeliest(table, groups, context)
        _check_not_hyperedges(table, key, groups, context)
    return _without_row_numbers(table, key, context).emptied(context.use("missing"), key), key


def open_by_hyperedge(source: File | pd.DataFrame | pd.Series, context: Context) -> Keyed:
    """A table with a row for each hyperedge, and its column of their ids."""
    table = open_table(source, "features", context).table()
    whole = hypergraph_column(table, context)
    key = hyperedge_key(table, context) or table.without([whole]).names[0]
    return localised(table, key, context).emptied(context.use("missing"), key), key


def is_numbering(table: Table, name: str) -> bool:
    """Whether a column only names or numbers the rows, and so would give their order away."""
    is_name = _is_id_title(name) or _is_nameless(name)
    if is_name and len(table.texts(name)[1]) == len(table.cells):
        return True
    return len(table.cells) > 20 and _counts_up(table, name)


def unique_ids(table: Table, key: str) -> pd.Index:
    codes, ids = table.ids(key)
    if len(ids) < len(codes):
        row = int(np.argmax(codes != np.arange(len(codes))))
        earlier = table.place(first_row(codes, codes[row]))
        raise table.error(row, key, f"the id {shorten(ids[codes[row]])} is already at {earlier}")
    return pd.Index(ids, dtype=object)


def check_lacking(
    lacking: pd.Index, nodes: pd.Index, listed: pd.Index, table: Table, key: str, context: Context
) -> None:
    """Rows for only some nodes are fine, and so are isolated nodes, but hardly many of both."""
    isolated = int((~listed.isin(nodes) & ~listed.isin(context.known_nodes)).sum())
    cause = likely_cause(lacking, nodes, listed) if isolated else misspelt(lacking, listed)
    example = cause or f"{shorten(lacking[0])} has none, and its ids are like {shorten(listed[0])}"
    if len(lacking) == len(nodes):
        raise table.error(0, key, f"no id is in a hyperedge: {example}")
    if cause or (len(lacking) > max(2, len(nodes) / 10) and isolated > max(2, len(lacking) / 4)):
        context.mismatch(
            f"{table.source} has no row for {len(lacking):,} of the {len(nodes):,} nodes of the "
            f"hyperedges, and {isolated:,} rows for others: {example}"
        )
    else:
        context.notes.append(
            f"{len(lacking):,} nodes of the hyperedges match no row of {table.source} and get "
            f"empty cells; the first is {shorten(lacking[0])}."
        )


def _node_titles(context: Context) -> list[str]:
    node_title = context.found.get("columns", (None, None))[1]
    named = context.peek("id_column"), context.peek("node_column"), "node", node_title
    return [name for name in named if name]


def _without_totals(table: Table, groups: Groups | None, context: Context) -> Table:
    cells = [tidy(cell) for cell in table.cells.iloc[-1, :2]]
    first = next(filter(None, cells), "")
    is_node = groups is not None and any(cell in groups.nodes for cell in cells[:1])
    if first.lower().rstrip(":") not in TOTALS or is_node or len(table.cells) == 1:
        return table
    context.notes.append(f"{table.source}: the last row, {first!r}, was skipped.")
    return replace(table, cells=table.cells[:-1])


def _without_row_numbers(table: Table, key: str, context: Context) -> Table:
    """As a feature they would tell the labels of a sorted table, and nothing of later rows."""
    for name in () if context.found_at_fit else table.names[:2]:  # a model picks its own columns
        if name == key or not _is_nameless(name) or titles.holds([name], context.peek("keep")):
            continue
        if fold(name) in _INDEX_TITLES:
            table = replace(table, cells=table.cells.drop(columns=name))
        elif len(table.cells) > 4 and _counts_up(table, name):
            context.notes.append(f"{table.source}: {name!r} numbers the rows, and is not used.")
            table = replace(table, cells=table.cells.drop(columns=name))
    return table


def _check_not_hyperedges(table: Table, key: str, groups: Groups, context: Context) -> None:
    if context.peek("lift") or context.peek("group_by"):  # those may be named after nodes
        return
    reason = f"{table.source}, column {key!r}: {OF_HYPEREDGES}"
    if titles.holds([key], hyperedge_titles(context)) and not context.peek("id_column"):
        raise InputError(reason)
    if are_hyperedges(pd.Index(table.texts(key)[1], dtype=object), groups):
        context.mismatch(reason)


def _check_header(table: Table, role: str, nodes: pd.Index) -> None:
    first, *others = table.names
    if _is_id_title(first):
        return
    if first in nodes:
        sign = f"{first!r} is a node"
    elif decimals := [name for name in others if re.fullmatch(r"-?\d+[.,]\d+", name)]:
        sign = f"{decimals[0]!r} is a number"
    elif role == "labels" and len(others) == 1 and others[0] in table.texts(others[0])[1]:
        sign = f"{others[0]!r} is a label"
    else:
        return
    raise InputError(
        f"{table.source}, {table.header_place}: {sign}, so the header is missing. Add one, or pass "
        f"`header_row={ {role: 0} }` if each row starts with its id"
    )


def _likeliest(table: Table, groups: Groups, context: Context) -> str:
    """The first column, unless it only numbers the rows or another fits the nodes far better."""
    nodes, (first, *others) = groups.nodes.union(context.known_nodes, sort=False), table.names

    def share(name: str) -> float:
        """How many of the column's cells are different nodes, among the first of them."""
        texts = pd.Index({*map(tidy, table.cells[name][:1_000])}, dtype=object)
        return np.count_nonzero(nodes.get_indexer(texts) >= 0) / min(len(table.cells), 1_000)

    own, is_counting = share(first), _counts_up(table, first)
    has_all = bool(groups.nodes.isin(table.texts(first)[1]).all())
    if not (is_counting or first == UNNAMED or own < 0.5) or (has_all and _is_id_title(first)):
        return first
    candidates = {name: share(name) for name in others[:50] if len(others) > 1 or not own}
    best = max(
        candidates,
        key=lambda n: (_is_id_title(n) and candidates[n] > 0, candidates[n]),
        default=None,
    )
    is_titled = best and _is_id_title(best) and _is_nameless(first)
    if best and (is_titled or candidates[best] > max(2 * own, 0 if _is_id_title(best) else 0.5)):
        context.notes.append(f"{table.source}: the ids are in the column {best!r}.")
        return best
    is_doubtful = best and candidates[best] > max(0.9 * own, 0.5)
    if is_doubtful or (is_counting and _is_nameless(first) and own and not has_all):
        raise InputError(
            f"{table.source}, {table.header_place}: the column {first!r} may be just row numbers; "
            f"say which of {table.first_names} holds the ids with `id_column`"
        )
    return first


def _own_ids(table: Table, context: Context) -> tuple[Table, str]:
    """For a plain table: a column titled as ids, a first one that can be, or row numbers."""
    named = [name for name in table.names if _is_id_title(name)]
    for name in () if "numbers_rows" in context.found_at_fit else [*named, table.names[0]]:
        codes, texts = table.texts(name)
        is_measured = any(quantity(text).readings and not text.isdecimal() for text in texts[:100])
        is_grouped = titles.holds([name], context.peek("group_by"))
        if len(texts) == len(codes) and not (is_measured or is_grouped):
            context.notes.append(f"{table.source}: the ids are in the column {name!r}.")
            return table, name
    context.notes.append(f"{table.source} has no column of ids, so its rows count from 1.")
    context.found["numbers_rows"] = True
    ids = np.arange(1, len(table.cells) + 1).astype(str).astype(object)
    return replace(table, cells=table.cells.assign(node=ids)), "node"


def _counts_up(table: Table, name: str) -> bool:
    """Whether a column starts 0, 1, 2 or 1, 2, 3."""
    first = [tidy(cell) for cell in table.cells[name][:1_000]]
    return len(first) > 1 and any(first == [*map(str, range(s, s + len(first)))] for s in (0, 1))


def _is_nameless(name: str) -> bool:
    return fold(name) in _ROW_TITLES


def _is_id_title(name: str) -> bool:
    return fold(name) in titles.ANY_NODE or bool(re.search(r"(^|[\W_])(?i:id)$|[a-z]I[Dd]$", name))
