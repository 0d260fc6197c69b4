"""A table with a row for each membership, or with a hyperedge's members in one cell."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.data.groups import Groups
from hgzoo.data.io import titles
from hgzoo.data.io.cells import Codes, Texts, fold, shorten
from hgzoo.data.io.context import Context
from hgzoo.data.io.listing import WITHIN, Ids, Listing
from hgzoo.data.io.lists import SEPARATORS, evident_separator, explode, first_separator
from hgzoo.data.io.numbers import Numbers
from hgzoo.data.io.table import Table, first_conflict
from hgzoo.errors import InputError

_NEITHER = {"weight", "label", "class"}  # never the other column of two
_FOR_A_GRAPH = ". For the edges of a plain graph, give a `lift`"
_FOR_ROWS = (
    ". If each row is a whole hyperedge, pass `form='rows'`, or `form='named-rows'` if it starts "
    "with a name"
)


def from_memberships(table: Table, form: str | None, context: Context) -> Groups:
    """``form`` is ``memberships`` or ``member-lists``, or None if the cells are to tell."""
    whole = _hypergraph_column(table, context)
    edge, node = _columns(table.without([whole]) if whole else table, context)
    members, nodes = table.ids(node, may_be_empty=True)
    if edge is None:
        hyperedge_ids, hyperedges = (
            np.arange(len(members)),
            np.arange(1, len(members) + 1).astype(object),
        )
    else:
        hyperedge_ids, hyperedges = table.ids(edge, may_be_empty=True)
        if "" not in context.peek("missing"):
            hyperedge_ids, hyperedges = _filled_down(
                hyperedge_ids, hyperedges, table, edge, context
            )
            _refuse_gaps(table, edge, hyperedges)
    if whole:
        wholes = Ids(*table.ids(whole))
        hyperedge_ids, hyperedges = Ids(hyperedge_ids, hyperedges).within(wholes)
    weight = table.find(["weight"], "weight_column")
    if named := context.use("weight_column"):
        weight = table.require(named)
    if weight and titles.holds([weight], [*context.peek("ignore"), *_not_weights(context)]):
        weight = None
    weights = _weights(table, weight, hyperedge_ids, hyperedges, context) if weight else None
    further = table.without([edge, node, whole, None if weights is None else weight]).names

    rows = np.arange(len(members))
    if separator := member_separator(nodes, len(members) < 1.5 * len(hyperedges), form, context):
        rows, members, nodes = explode(members, nodes, separator)
        hyperedge_ids = hyperedge_ids[rows]
    elif edge is None:
        raise _unnamed(table)
    elif "" not in context.peek("missing"):
        _refuse_gaps(table, node, nodes)
    if whole:
        members, nodes = Ids(members, nodes).within(Ids(wholes.codes[rows], wholes.texts))
    is_by_node = (
        not (separator or whole) and form is None and len(members) == len(nodes) and weights is None
    )
    at_fit = context.found_at_fit.get("hyperedge_separator")
    if is_by_node and (mark := at_fit or evident_separator(hyperedges)):  # nodes list hyperedges
        context.found["hyperedge_separator"] = mark
        rows, hyperedge_ids, hyperedges = explode(hyperedge_ids, hyperedges, mark)
        members = members[rows]
    context.found["columns"] = [edge, node]
    ids = Ids(hyperedge_ids, hyperedges), Ids(members, nodes)
    context.listing = Listing(table, further, rows, *ids)
    return Groups.of(nodes, hyperedges, members, hyperedge_ids, weights, bool(edge or whole))


def member_separator(
    cells: Texts, is_row_each: bool, form: str | None, context: Context
) -> str | None:
    """What stands between the members in a cell, or None if each cell is one id.

    ``is_row_each`` says that hyperedges have about one row each, so that single ids would link
    nothing. Without that, a comma or a space is more likely part of a name.
    """
    at_fit = context.found_at_fit.get("separator")
    if form == "memberships":
        return None
    if form == "member-lists" or at_fit:
        separator = first_separator(cells, (at_fit, "|", ";") if at_fit else SEPARATORS) or at_fit
    elif not is_row_each or context.found_at_fit:  # a few later rows may each have a hyperedge
        separator = evident_separator(cells, "|;")
    else:
        separator = first_separator(cells, "|;") or evident_separator(cells, SEPARATORS[2:])
        separator = separator or _commas_of_lists(cells)
    if separator:
        context.found |= {"form": "member-lists", "separator": separator}
    return separator


def _commas_of_lists(cells: Texts) -> str | None:
    """A name such as "Wu, B." has one comma."""
    return "," if any(cell.count(",") > 1 for cell in cells[:1_000]) else None


def _hypergraph_column(table: Table, context: Context) -> str | None:
    named = context.use("hypergraph_column")
    whole = table.require(named) if context.is_given("hypergraph_column") else None
    whole = whole or table.first_of([[named or ""], titles.HYPERGRAPH], "hypergraph_column")
    others = *context.peek("ignore"), *map(context.peek, ("hyperedge_column", "node_column"))
    if whole is None or titles.holds([whole], filter(None, others)):
        return None
    if odd := [name for name in table.ids(whole)[1] if WITHIN in name]:
        raise table.error(table.row_of(whole, odd[0]), whole, f"a name cannot hold {WITHIN!r}")
    context.found["hypergraph_column"] = whole
    return whole


def _columns(table: Table, context: Context) -> tuple[str | None, str]:
    """Of the hyperedges, if there is one, and of the nodes."""
    options = {"hyperedge_column": titles.HYPEREDGE, "node_column": titles.NODE}
    given = {
        option: table.require(context.use(option)) for option in options if context.is_given(option)
    }
    others = table.without(given.values())
    edge, node = (
        given.get(option) or others.first_of([[context.use(option) or ""], *usual], option)
        for option, usual in options.items()
    )
    rest = table.without([edge, node]).names
    if len(rest) == 1 and (edge or node) and fold(rest[0]) not in _NEITHER:
        edge, node = edge or rest[0], node or rest[0]
    if edge is node is None and len(rest) == 2 and titles.holds(rest, context.label_titles):
        edge, node = rest  # the labels name one of them, and get their answers either way
    if edge is node is None and all(at_fit := context.found_at_fit.get("columns", [None])):
        edge, node = (table.find([name or ""], "") for name in at_fit)
    if node is None:
        raise _unnamed(table)
    if edge == node:
        raise InputError(f"{table.source}: {node!r} cannot hold both the nodes and the hyperedges")
    is_usual = edge and fold(edge) in titles.HYPEREDGE[0] and fold(node) in titles.NODE[0]
    if edge and not (is_usual or len(given) == 2 or context.found_at_fit):
        context.notes.append(f"{table.source}: {edge!r} holds the hyperedges, {node!r} the nodes.")
    return edge, node


def _not_weights(context: Context) -> list[str]:
    """A column that holds the labels, or that weighed single memberships at the fit."""
    names = context.peek("label_column"), context.found_at_fit.get("membership_weight")
    return [name for name in names if name]


def _unnamed(table: Table) -> InputError:
    is_graph = all(titles.holds(table.names, names) for names in titles.ENDS)
    return InputError(
        f"{table.source}, {table.header_place}: no two columns are named hyperedge and node; name "
        f"two of {table.first_names} with `hyperedge_column` and `node_column`"
        + (_FOR_A_GRAPH if is_graph else _FOR_ROWS)
    )


def _filled_down(
    hyperedge_ids: Codes, ids: Texts, table: Table, edge: str, context: Context
) -> tuple[Codes, Texts]:
    """Pivot tables, and merged cells saved as CSV, name a hyperedge only in its first row."""
    is_filled = (ids != "")[hyperedge_ids]
    # Each is named once, and most have rows below, which a single gap would not show.
    if not is_filled[0] or not 1 < is_filled.sum() == len(ids) - 1 or is_filled.mean() > 2 / 3:
        return hyperedge_ids, ids
    context.notes.append(f"{table.source}: an empty cell of {edge!r} counts as the one above it.")
    return is_filled.cumsum() - 1, ids[ids != ""]


def _refuse_gaps(table: Table, column: str, ids: Texts) -> None:
    if (ids == "").any():
        raise table.empty_cell(column, "; `missing=''` leaves such memberships out")


def _weights(
    table: Table, column: str, hyperedge_ids: Codes, ids: Texts, context: Context
) -> NDArray[np.float64] | None:
    """One for each hyperedge. None if the column weighs single memberships."""
    values = Numbers(table, [column], context.use("decimal")).read(column)
    known = ~np.isnan(values)
    if rows := first_conflict(hyperedge_ids, values, known):
        by_hyperedge = pd.Series(values).groupby(hyperedge_ids)
        varies = (by_hyperedge.max() > by_hyperedge.min())[by_hyperedge.count() > 1]
        if varies.mean() >= 0.25:  # no mere slip
            return None
        reason = (
            f"the hyperedge {shorten(ids[hyperedge_ids[rows[1]]])} has the weight "
            f"{values[rows[1]]:g} here and {values[rows[0]]:g} at {table.place(rows[0])}; "
            f"a weight belongs to a whole hyperedge, and `ignore={column!r}` leaves them all out"
        )
        raise table.error(rows[1], column, reason)
    if len(negative := np.flatnonzero(values < 0)):
        raise table.error(negative[0], column, "a weight cannot be negative")
    weights = np.ones(len(ids))
    weights[hyperedge_ids[known]] = values[known]
    return weights
