"""``hgzoo.read``: joins hyperedges, features and labels by their ids."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hgzoo.data.builders import by_shared_values
from hgzoo.data.carried import carried_columns
from hgzoo.data.groups import Groups
from hgzoo.data.ids import check_spelling, without_markers
from hgzoo.data.io import benson, titles
from hgzoo.data.io.cells import fold
from hgzoo.data.io.context import Context, ReadOptions
from hgzoo.data.io.formats import Source, is_text, kind_of, open_grid
from hgzoo.data.io.hyperedges import Hyperedges, read_attributes, read_hyperedges
from hgzoo.data.io.paths import user_path
from hgzoo.data.io.source import STANDARD_INPUT, File
from hgzoo.data.io.table import Table
from hgzoo.data.item_ids import item_ids
from hgzoo.data.keyed import check_lacking, open_by_hyperedge, open_keyed, unique_ids
from hgzoo.data.labels.column import label_column, read_labels, typed_like
from hgzoo.data.labels.keys import Keyed, listed_labels
from hgzoo.data.own_data import FeatureTable, OwnData
from hgzoo.data.selection import check_column_options, chosen_features, chosen_sources
from hgzoo.errors import InputError, NoRowsError
from hgzoo.registry import DEFAULT_TASK, find_task


def read(
    hyperedges: Hyperedges | None = None,
    features: Source | None = None,
    labels: Source | None = None,
    *,
    hyperedge_features: Source | None = None,
    task: str | None = None,
    use_labels: bool = True,
    **options: Any,
) -> OwnData:
    """Reads a hypergraph from files or DataFrames, for a ``Predictor`` or for ``bench``.

    Args:
        hyperedges: a file in any form, a DataFrame, lists of ids, a :class:`Groups` or HIF. It may
            be left out if ``group_by`` names columns of the features.
        features: a table with a row for each node. By default, the nodes' attributes in HIF.
        labels: a table of labels, whose key columns say what they belong to: ``node``,
            ``hyperedge``, both, or ``hypergraph``. By default, a label column of another table.
        hyperedge_features: a table with a row for each hyperedge.
        task: what the labels are for; by default ``classification``.
        use_labels: if false, a label column among the features is left out altogether.
        options: those of ``hgzoo fit``, such as ``node_column``, ``form`` or ``lift``.
    """
    context = Context(ReadOptions.of(options))
    task = task or DEFAULT_TASK
    return read_in(context, hyperedges, features, labels, use_labels, task, hyperedge_features)


def read_in(
    context: Context,
    hyperedges: Hyperedges | None,
    features: Source | None,
    labels: Source | None,
    use_labels: bool,
    task: str = DEFAULT_TASK,
    hyperedge_features: Source | None = None,
) -> OwnData:
    """Like :func:`read`. For later files, ``context`` holds what the fit knew."""
    sources = hyperedges, features, labels, hyperedge_features
    if sum(isinstance(source, str) and source == STANDARD_INPUT for source in sources) > 1:
        raise InputError("only one of the files can come from standard input")
    kind = find_task(task).labels
    name, path = _name_and_path(features if hyperedges is None else hyperedges)
    opened = None if labels is None else _opened(labels, "labels", context)
    context.label_titles = _titles_of(opened, context)
    groups, described, attributes = _hyperedges_and_features(hyperedges, features, context)
    groups, labelled = _open_labels(opened, groups, described, context)
    if hyperedges is not None and not context.found.get("has_exact_ids"):
        tables = filter(None, [described, labelled if context.level == "node" else None])
        listed = [context.known_nodes, *(table.texts(key)[1] for table, key in tables)]
        groups = without_markers(groups, listed, name, context)
        check_spelling(groups, name, context)
    groups, own = _join(groups, *described, context) if described else (groups, None)
    if not len(groups.nodes):
        raise InputError("the hyperedges hold no node")

    by_hyperedge = None
    if hyperedge_features is not None:
        by_hyperedge = open_by_hyperedge(_opened(hyperedge_features, "features", context), context)

    if labelled:
        column: str | None = label_column(*labelled, context)
    else:
        labelled, column = _labels_among(described, attributes, by_hyperedge, use_labels, context)
    values = None
    if labelled and column and (use_labels or labels is not None):
        values = read_labels(*labelled, column, item_ids(groups, context.level), kind, context)
    # A title that a program made up, such as 0 or V2, means nothing in another table.
    is_made_up = labels is not None and re.fullmatch(r"[xv]?\d*|value", fold(column or ""))
    title = "label" if is_made_up else column
    is_read = bool(context.found_at_fit) or (values is not None and find_task(task).is_supervised)
    carried = carried_columns(groups, by_hyperedge, is_read, context)
    check_column_options(own, column, [n for s in carried.values() for n in s.names], context)
    if own:
        own = replace(own, is_optional=features is None or hyperedges is None)
        own = chosen_features(own, groups, title, values, kind, context)
    if values is not None:
        carried = chosen_sources(carried, groups, title, values, kind, context)
    holders = (one for one in (labels, features, hyperedge_features, hyperedges) if one is not None)
    is_typed = isinstance(next(holders), pd.DataFrame | pd.Series)
    if labelled and values is not None and is_typed:
        values = typed_like(values, labelled[0].cells[column])

    own = own if own and (own.names or context.known_nodes) else None
    if not len(groups.hyperedges) and not own:
        raise InputError("there is neither a hyperedge nor a feature to learn from")
    context.check_all_used()
    return OwnData(name, groups, own, values, context, path, find_task(task).name, carried)


def _titles_of(labels: File | pd.DataFrame | pd.Series | None, context: Context) -> list[str]:
    """The header of a labels file, if none of its cells is repeated below, as a label is."""
    if labels is None or (
        isinstance(labels, File) and is_text(labels) and benson.is_labels_by_line(labels)
    ):
        return []
    grid = open_grid(labels, "labels", lambda *_: False, context)
    top = grid.head.get(number := grid.header(), [])
    cells = {cell for place, row in grid.head.items() if place > number for cell in row}
    is_data = any(cell in cells or any(map(str.isdigit, cell)) for cell in top)
    return [] if is_data or len(top) < 2 else top


def _name_and_path(source: Any) -> tuple[str, Path | None]:
    if not isinstance(source, str | os.PathLike):
        return "custom", None
    if source == STANDARD_INPUT:
        return "stdin", None
    path = user_path(source)
    return path.name, None if path.is_fifo() else path.parent.resolve() / path.name


def _hyperedges_and_features(
    hyperedges: Hyperedges | None, features: Source | None, context: Context
) -> tuple[Groups, Keyed | None, Keyed | None]:
    """The hyperedges, the table of features, and that of the nodes' attributes in HIF."""
    source = None if features is None else _opened(features, "features", context)
    if hyperedges is None:
        if source is not None and context.known_nodes and not context.peek("group_by"):
            context.notes.append("No hyperedges were given, so these nodes join no further one.")
            groups = Groups.from_lists([])
            return groups, open_keyed(source, "features", groups, context), None
        if source is None or not context.use("group_by"):
            raise InputError("give `hyperedges`, or `features` with the columns to `group_by`")
        table, key = open_keyed(source, "features", None, context)
        columns = [table.require(name) for name in context.peek("group_by")]
        return by_shared_values(table, columns, unique_ids(table, key)), (table, key), None
    if context.is_given("group_by"):
        raise InputError("`group_by` makes the hyperedges, so it cannot go with `hyperedges`")
    try:
        groups, frame = read_hyperedges(hyperedges, context)
    except NoRowsError as error:
        if not context.known_nodes or source is None:
            raise
        context.notes.append(f"{error}, so these nodes join no hyperedge.")
        groups, frame = Groups.from_lists([]), None
    attributes = None if frame is None else open_keyed(frame, "features", groups, context)
    if source is None:
        return groups, attributes, attributes
    if attributes and not (isinstance(features, str | os.PathLike) and features == hyperedges):
        context.notes.append(f"The attributes in {attributes[0].source} are not used as features.")
    return groups, open_keyed(source, "features", groups, context), attributes


def _opened(source: Source, role: str, context: Context) -> File | pd.DataFrame | pd.Series:
    if isinstance(source, pd.DataFrame | pd.Series):
        return source
    file = File.of(source, role, context)
    if kind_of(file) != ".json":
        return file
    if (attributes := read_attributes(file)) is None:
        raise InputError(f"{file.name} gives its nodes no attributes to serve as {role}")
    return attributes


def _open_labels(
    source: File | pd.DataFrame | pd.Series | None,
    groups: Groups,
    described: Keyed | None,
    context: Context,
) -> tuple[Groups, Keyed | None]:
    """The table of labels; and ``groups``, which gain nodes if each line stands for one."""
    if source is None:
        return groups, None
    if isinstance(source, File) and is_text(source) and benson.is_labels_by_line(source):
        table = benson.labels_by_line(source, groups).emptied(context.use("missing"), "node")
        nodes = unique_ids(table, "node").union(groups.nodes, sort=False)
        return groups.over(nodes), (table, "node")
    nodes = groups.nodes.union(unique_ids(*described), sort=False) if described else groups.nodes
    return groups, open_keyed(source, "labels", replace(groups, nodes=nodes), context)


def _join(groups: Groups, table: Table, key: str, context: Context) -> tuple[Groups, FeatureTable]:
    """Nodes come in the order of the features, and then those that have none."""
    listed = unique_ids(table, key)
    places = listed.get_indexer(groups.nodes)
    bare = groups.nodes[places < 0]
    places[places < 0] = len(listed) + np.arange(len(bare))
    if len(lacking := bare[~bare.isin(context.known_nodes)]):
        check_lacking(lacking, groups.nodes, listed, table, key, context)
    rows = np.concatenate([np.arange(len(listed)), np.full(len(bare), -1)])
    names = [name for name in table.names if name != key]
    return groups.over(listed.append(bare), places), FeatureTable(table, key, names, rows)


def _labels_among(
    features: Keyed | None,
    of_nodes: Keyed | None,
    of_hyperedges: Keyed | None,
    use_labels: bool,
    context: Context,
) -> tuple[Keyed | None, str | None]:
    """The first of these tables, or else the memberships', with a column of labels; and that."""
    tables, attributes = [*filter(None, [features, of_nodes])], of_nodes and of_nodes[0]
    listing = context.listing if use_labels and context.listing and context.listing.names else None
    given = context.use("label_column") if tables or of_hyperedges or listing else None
    for table, key in tables:
        if not (column := table.find([given or "label"], "label_column")):
            continue
        # In a network's file, "label" is often the name to draw beside each node.
        if given or table is not attributes or len(table.texts(column)[1]) < 0.9 * len(table.cells):
            return (table, key), column
    if of_hyperedges and (column := of_hyperedges[0].find([given or "label"], "label_column")):
        context.use("level")
        context.level = "hyperedge"
        return of_hyperedges, column
    # In HIF, a hyperedge's attribute goes by a longer name.
    wanted = [given, f"hyperedge {given}"] if given else ["label"]
    wanted = [name for name in wanted if not titles.holds([name], context.peek("ignore"))]
    if listing and (column := next((n for n in listing.names if titles.holds([n], wanted)), None)):
        table, key = listed_labels(listing, column, context)
        return (table.emptied(context.use("missing"), key), key), column
    # Later files need not have the label column of the fit: they hold the rows to predict.
    if given and context.is_given("label_column"):
        others = [table for table, _ in filter(None, [*tables, of_hyperedges])]
        [*others, *([listing.table] if listing else [])][0].require(given)
    return None, None
