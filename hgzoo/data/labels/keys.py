"""Finds what a table's labels belong to, by its key columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hgzoo.data.groups import Groups
from hgzoo.data.io import titles
from hgzoo.data.io.cells import fold, is_missing
from hgzoo.data.io.context import Context
from hgzoo.data.io.listing import Ids, Listing, first_parts, with_ids
from hgzoo.data.io.table import UNNAMED, Table, first_conflict
from hgzoo.errors import InputError

type Keyed = tuple[Table, str]  #: A table and its column of ids.

_FEWEST = 10  # repeats that show labels to be those of something larger than a membership


def hyperedge_titles(context: Context) -> list[str]:
    """What another table may call its column of hyperedges."""
    edge, node = context.found.get("columns", (None, None))
    is_turned = fold(node or "") in titles.ANY_HYPEREDGE
    return [edge or "", *(() if is_turned else titles.HYPEREDGE[1])]


def hypergraph_column(table: Table, context: Context) -> str | None:
    """If ids are local to hypergraphs, the table's column that says to which."""
    if not (title := context.found.get("hypergraph_column")):
        return None
    if whole := table.first_of([[title], titles.HYPERGRAPH], "hypergraph_column"):
        return whole
    raise InputError(
        f"{table.source}, {table.header_place}: the hyperedges are in several hypergraphs, so it "
        f"needs the column {title!r} too; or pass `ignore={title!r}` if they are all one"
    )


def localised(table: Table, key: str, context: Context) -> Table:
    """With ids that are unique across hypergraphs in the column ``key``."""
    if (whole := hypergraph_column(table, context)) is None:
        return table
    ids = Ids(*table.ids(key)).within(Ids(*table.ids(whole)))
    return with_ids(table, key, ids).without([whole])


def hyperedge_key(table: Table, context: Context) -> str | None:
    """The column of hyperedges in another table, unless that is to hold the labels."""
    others = table.without([table.find([context.peek("label_column") or ""], "")])
    return others.first_of(([title] for title in hyperedge_titles(context)), "id_column")


def keyed_by_level(table: Table, groups: Groups, context: Context) -> Keyed | None:
    """Sets ``context.level``. None if the labels are of nodes, whose ids need a closer look."""
    level, whole = context.use("level"), hypergraph_column(table, context)
    names = [name for name in table.names if name not in (whole, UNNAMED)]
    wanted = context.peek("node_column"), "node", context.found.get("columns", (None, None))[1]
    node = table.first_of(([name] for name in wanted if name), "id_column")
    edge = (
        None if context.peek("lift") or context.peek("group_by") else hyperedge_key(table, context)
    )
    if level is None:
        is_bare = node is None and edge is None and not context.peek("id_column")
        if edge and node and len(names) > 2:
            level = "membership"
        elif edge and not node and (edge == names[0] or not _holds_nodes(table, names[0], groups)):
            level = "hyperedge"
        else:
            level = "hypergraph" if whole and is_bare else "node"
    context.level = level
    if level == "node":
        return None
    if level == "hypergraph":
        if whole is None:
            raise InputError("`level='hypergraph'` needs a `hypergraph_column` in the hyperedges")
        return table, whole
    if level == "hyperedge":
        named = context.use("id_column")
        edge = edge or (named and table.find([named], "id_column")) or names[0]
        return localised(table, edge, context), edge
    if not (edge and node):
        raise InputError(
            f"{table.source}, {table.header_place}: the labels of memberships need the columns "
            "hyperedge and node"
        )
    ends = (Ids(*localised(table, key, context).ids(key)) for key in (edge, node))
    rest = table.without([edge, node, whole])
    if context.listing is None or context.listing.table.source != table.source:
        hyperedges, nodes = ends
        return with_ids(rest, node, nodes.within(hyperedges)), node
    return listed_labels(
        Listing(rest, rest.names, np.arange(len(rest.cells)), *ends), None, context
    )


def listed_labels(listing: Listing, column: str | None, context: Context) -> Keyed:
    """Labels in a table of memberships. Sets ``context.level`` to what they are constant within."""
    table = listing.table
    column = column or _only_label(table, listing.names, context)
    named = Ids(listing.hyperedges.codes, np.array([*map(str, listing.hyperedges.texts)], object))
    choices = {"hyperedge": named, "node": listing.nodes}
    if "hypergraph_column" in context.found:
        codes, texts = pd.factorize(first_parts(pd.Index(listing.nodes.texts)))
        choices = {"hypergraph": Ids(codes[listing.nodes.codes], texts)} | choices
    if (level := context.use("level")) is None:
        level = "membership"
        if column is not None:
            codes, texts = table.texts(column)
            codes, known = codes[listing.rows], ~is_missing(texts)[codes[listing.rows]]
            constant = (name for name, ids in choices.items() if _is_constant(ids, codes, known))
            level = next(constant, level)
        if level != "membership":
            context.notes.append(
                f"{table.source}: {column!r} is the same throughout each {level}, so it is taken "
                "for a label of that. `level` overrules this."
            )
    if level not in (*choices, "membership"):
        raise InputError("`level='hypergraph'` needs a `hypergraph_column` in the hyperedges")
    context.level = level
    ids = choices.get(level) or listing.nodes.within(named)
    key, own = f"id of the {level}", replace(table, cells=table.cells[listing.names])
    return with_ids(own, key, ids, listing.rows), key


def _only_label(table: Table, names: list[str], context: Context) -> str | None:
    wanted = [context.peek("label_column") or "label"], ["class"]
    return names[0] if len(names) == 1 else table.first_of(wanted, "label_column")


def _is_constant(ids: Ids, values: np.ndarray, known: np.ndarray) -> bool:
    repeats = known.sum() - len(np.unique(ids.codes[known]))
    return repeats >= _FEWEST and first_conflict(ids.codes, values, known) is None


def _holds_nodes(table: Table, column: str, groups: Groups) -> bool:
    return 2 * pd.Index(table.texts(column)[1]).isin(groups.nodes).sum() > len(table.cells)
