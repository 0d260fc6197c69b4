"""Finds the column of labels in a table, and gives them to the nodes or other items."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.data.ids import likely_cause
from hgzoo.data.io.cells import shorten
from hgzoo.data.io.context import Context
from hgzoo.data.io.table import Table, first_conflict
from hgzoo.data.labels.kind import LabelKind, Labels
from hgzoo.errors import InputError


def label_column(table: Table, key: str, context: Context) -> str:
    others = [name for name in table.names if name != key]
    if given := context.use("label_column"):
        column: str | None = table.require(given)
    else:
        column = others[0] if len(others) == 1 else table.first_of([["label"], ["class"]], "")
    if column is None:
        raise InputError(
            f"{table.source}, {table.header_place}: no column is named label or class; name one of "
            f"{table.first_names} with `label_column`"
        )
    if column == key:
        raise InputError(
            f"{table.source} needs a column of node ids before its {column!r}; name it node"
        )
    return column


def read_labels(
    table: Table, key: str, column: str, nodes: pd.Index, kind: LabelKind, context: Context
) -> Labels | None:
    """A label of that ``kind`` for each of ``nodes``, or None where the table has none."""
    ids = table.ids(key)[1]
    if (by_id := kind.from_table(table, key, column, context)) is None:
        return None
    if not (known := ~pd.isna(by_id)).any():
        raise InputError(f"{table.source}, column {column!r}: every cell is empty")
    _check_ids(table, key, pd.Index(ids[known], dtype=object), nodes, context)
    labels, places = np.full(len(nodes), None, object), nodes.get_indexer(ids)
    labels[places[known & (places >= 0)]] = by_id[known & (places >= 0)]
    return labels


def one_each(
    table: Table, key: str, column: str, by_row: Labels, advice: str, level: str
) -> Labels:
    """From a label for each row to one for each id. Rows with one id must agree."""
    (codes, ids), known = table.ids(key), ~pd.isna(by_row)
    if rows := first_conflict(codes, by_row, known):
        earlier, later = (shorten(by_row[row]) for row in rows)
        reason = (
            f"the {level} {shorten(ids[codes[rows[1]]])} has the label {later} here and "
            f"{earlier} at {table.place(rows[0])}; {advice}"
        )
        raise table.error(rows[1], column, reason)
    labels = np.full(len(ids), None, object)
    labels[codes[known]] = by_row[known]
    return labels


def typed_like(labels: NDArray[np.object_], cells: pd.Series) -> NDArray[np.object_]:
    """As integers or Booleans, if that is what a DataFrame's ``cells`` were."""
    kind, known = pd.api.types.infer_dtype(cells.dropna().tolist()), ~pd.isna(labels)
    if pd.api.types.infer_dtype(labels[known]) != "string":
        return labels
    values: dict[str, Any] = {"True": True, "False": False}
    if kind in ("integer", "floating") and all(re.fullmatch(r"-?\d+", t) for t in {*labels[known]}):
        values = {text: int(text) for text in {*labels[known]}}
    elif kind != "boolean":
        return labels
    return np.array([values.get(label) for label in labels], dtype=object)


def _check_ids(table: Table, key: str, ids: pd.Index, nodes: pd.Index, context: Context) -> None:
    if not len(strays := ids[nodes.get_indexer(ids) < 0]):
        return
    row, level = table.row_of(key, strays[0]), context.level
    cause = likely_cause(strays, ids, nodes)
    example = cause or f"{shorten(strays[0])} is not, and {level}s are like {shorten(nodes[0])}"
    if len(strays) == len(ids):
        raise table.error(row, key, f"no labelled id is a {level}: {example}")
    has_every_node = len(ids) - len(strays) == len(nodes)
    if cause or (len(strays) > max(2, len(ids) / 10) and not has_every_node):
        share = f"only {len(ids) - len(strays):,} of the {len(ids):,} labelled ids are {level}s"
        context.mismatch(str(table.error(row, key, f"{share}: {example}")))
    else:
        context.notes.append(
            f"{table.source}: {len(strays):,} labelled ids match no {level} and are left out; the "
            f"first is {shorten(strays[0])} at {table.place(row)}."
        )
