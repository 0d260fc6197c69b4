"""Refuses later files whose columns or ids no longer resemble those of the fit."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import bdtr

from hgzoo.core.attributes import selection
from hgzoo.data.columns import Date, Number, Words
from hgzoo.data.features import Encoding
from hgzoo.data.fitted.encoded import Encoded
from hgzoo.data.groups import Groups
from hgzoo.data.ids import misspelt
from hgzoo.data.io.cells import Texts, shorten
from hgzoo.data.io.context import Context
from hgzoo.data.io.numbers import Numbers

_FEWEST = 5  # filled cells that can speak against a column
_MOST = 30  # suspect columns that are tried in pairs


def check_ids(fit: Groups, later: Groups, context: Context) -> None:
    """New ids must not be the fit's in another spelling."""
    parts = [("nodes", later.nodes, fit.nodes)]
    if fit.are_named and later.are_named:
        parts.append(("hyperedges", later.hyperedges, fit.hyperedges))
    for kind, ids, known in parts:
        if cause := misspelt(ids[~ids.isin(known)], known):
            context.mismatch(f"some new {kind} seem to be those of the fit: {cause}")


def check_columns(
    encoding: Encoding,
    numbers: Numbers,
    features: Any,
    fit: Encoded | None,
    ids: pd.Index,
    context: Context,
) -> None:
    """``ids`` name the rows of ``numbers.table``, with which ``features`` start.

    With ``fit``, the nodes of the fit are also compared with what they had.
    """
    table, names = numbers.table, encoding.names_in(numbers.table)
    values = {
        column.name: column.read(numbers, names[column.name])
        for column in encoding.columns
        if isinstance(column, Number)
    }
    pair = _swapped_by_means(encoding, values)
    if pair is None and fit is not None:
        pair = _swapped_by_rows(encoding, numbers, values, features, fit, ids)
    if pair:
        context.mismatch(
            f"{table.source}: the columns {pair[0]!r} and {pair[1]!r} hold each other's values, so "
            "their headers seem to be swapped"
        )
        return
    for column in encoding.columns:
        name = names[column.name]
        if isinstance(column, Number):
            filled = values[column.name][~np.isnan(values[column.name])]
            reason, count = _out_of_range(column, filled), len(filled)
        else:
            cells = table.sample(name, 1_000)
            reason, count = _unseen(column, cells), len(cells)
        if reason:
            context.mismatch(f"{table.source}, column {name!r}: {reason}")
        elif not count and len(table.cells) >= _FEWEST:
            context.notes.append(f"{table.source}: the column {name!r} is empty.")


def _unseen(column: Words, cells: Texts) -> str | None:
    if len(cells) < _FEWEST:
        return None
    is_known, expected = column.transform(cells).sum(axis=1) > 0, min(column.coverage or 0, 0.9)
    if is_known.mean() > 0.2 * expected or bdtr(is_known.sum(), len(cells), expected) > 1e-3:
        return None
    return f"the fit saw hardly any of its values, such as {shorten(cells[is_known.argmin()])}"


def _out_of_range(column: Number, values: NDArray[np.float64]) -> str | None:
    """Dates move on, and other numbers drift. Only another order of magnitude is refused."""
    if isinstance(column, Date) or column.spread is None or len(values) < _FEWEST:
        return None
    low, high, _ = column.spread
    is_far = np.maximum(low - values, values - high) > max(high - low, 0.05 * abs(column.fill))
    if 0 < np.median(values) < low / 10:
        is_far |= values < low
    if low == high or is_far.mean() < 0.9:
        return None
    return f"its values are around {np.median(values):g}, and the fit's from {low:g} to {high:g}"


def _swapped_by_means(
    encoding: Encoding, values: dict[str, NDArray[np.float64]]
) -> tuple[str, str] | None:
    """Two columns of numbers, one far from its mean at the fit, and each close to the other's."""

    def distance(column: Number, name: str) -> float:
        filled = values[name][~np.isnan(values[name])]
        if column.spread is None or not column.spread[2] or len(filled) < _FEWEST:
            return np.nan
        return float(abs(filled.mean() - column.fill) / column.spread[2])

    # Two flags look swapped in any file whose rows are all of one kind.
    numeric = [c for c in encoding.columns if isinstance(c, Number) and not _is_flag(c)]
    for one in [column for column in numeric if distance(column, column.name) > 3][:_MOST]:
        for other in numeric:
            after = distance(one, other.name), distance(other, one.name)
            if after[0] < 0.5 and after[1] < min(0.5, distance(other, other.name) / 2):
                return one.name, other.name
    return None


def _is_flag(column: Number) -> bool:
    """Only a column of two values has the largest variance that its range allows."""
    low, high, deviation = column.spread or (0, 0, 0)
    return bool(np.isclose(deviation**2, (column.fill - low) * (high - column.fill)))


def _swapped_by_rows(
    encoding: Encoding,
    numbers: Numbers,
    values: dict[str, NDArray[np.float64]],
    features: Any,
    fit: Encoded,
    ids: pd.Index,
) -> tuple[str, str] | None:
    """Two columns in which the nodes of the fit now have each other's values."""
    places = fit.groups.nodes.get_indexer(ids)
    if len(rows := np.flatnonzero(places >= 0)[:200]) < _FEWEST:
        return None
    stored, sources = sp.csc_array(fit.features[places[rows]]), encoding.sources()
    names, columns = encoding.names_in(numbers.table), encoding.columns

    def changes(place: int | np.integer, name: str) -> int:
        """In how many rows the column ``name`` differs from what the fit had at that place."""
        column, now = columns[place], None
        if isinstance(column, Number) and name in values:
            now = column.transform(values[name][rows])[:, None]
        elif not isinstance(column, Number) and name not in values:
            codes, texts = numbers.table.texts(names[name])
            now = column.transform(texts[codes[rows]])
        return len(rows) if now is None else _differing(now, stored[:, sources == place])

    by_column = abs(sp.csr_array(features[rows]) - stored) @ selection(sources, len(columns))
    before = (by_column > 1e-3).sum(axis=0)
    for one, other in combinations(np.flatnonzero(before >= 3)[:_MOST], 2):
        after = max(changes(one, columns[other].name), changes(other, columns[one].name))
        if after <= before[one] / 10:
            return columns[one].name, columns[other].name
    return None


def _differing(now: Any, before: Any) -> int:
    return int((abs(sp.csr_array(now) - before).sum(axis=1) > 1e-3).sum())
