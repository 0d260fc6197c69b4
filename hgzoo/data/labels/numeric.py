"""Labels that are measurements."""

from typing import Any

import numpy as np
import pandas as pd

from hgzoo.core.inputs import to_numpy
from hgzoo.data.io.cells import Texts, shorten
from hgzoo.data.io.context import Context
from hgzoo.data.io.numbers import Numbers
from hgzoo.data.io.table import Table
from hgzoo.data.labels.column import one_each
from hgzoo.data.labels.kind import LabelKind, Labels
from hgzoo.errors import InputError

_CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999, 99999)  # that programs write for "unknown"


class NumericLabels(LabelKind):
    """A number for each node."""

    are_independent = True

    def from_python(self, labels: Any) -> Labels:
        array = np.array(to_numpy(labels) if hasattr(labels, "detach") else labels, dtype=object)
        array = array[:, 0] if array.shape[1:] == (1,) else array
        try:
            values = np.where(pd.isna(array), np.nan, array).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"the labels must be numbers: {error}") from None
        if np.isinf(values).any():
            raise InputError("a label is infinite; use NaN where one is unknown")
        return values

    def from_table(self, table: Table, key: str, column: str, context: Context) -> Labels:
        numbers = Numbers(table, [column], context.use("decimal"))
        advice = "; if that stands for an unknown label, pass it as `missing`"
        values = numbers.read(column, numbers.unit(column) or "", advice)
        code = _code_among(values[~np.isnan(values)])
        if code is not None and str(code) not in context.use("literal"):
            reason = (
                f"{shorten(str(code))} may mean that the label is unknown. Pass "
                f"`missing='{code}'` if it does, or `literal='{code}'` if it is a value"
            )
            raise table.error(int(np.argmax(values == code)), column, reason)
        by_row = np.where(np.isnan(values), np.array(None), values)
        advice = f"a {context.level} can have one value"
        return one_each(table, key, column, by_row, advice, context.level)

    def summary(self, labels: Labels) -> list[str]:
        return [f"from {labels.min():g} to {labels.max():g}", f"mean {labels.mean():.4g}"]

    def as_classes(self, labels: Labels) -> list[Texts]:
        ranks = pd.Series(labels, dtype=float).rank(pct=True).to_numpy()
        return [np.ceil(ranks * parts).astype(str) for parts in (5, 2)]

    def is_copy(self, cells: pd.Series, labels: Labels, *, in_any_form: bool) -> bool:
        """Another form is any that keeps the order, such as another unit or a logarithm."""
        pairs = pd.DataFrame({"cell": cells.to_numpy(), "label": labels})
        try:
            pairs = pairs.mask(pairs == "").astype(float).dropna()
        except (TypeError, ValueError):
            return False
        if pairs.nunique().min() < 3:
            return False
        if in_any_form and len(pairs) >= 20 and abs(pairs.corr("spearman").iloc[0, 1]) > 0.999:
            return True
        pairs = pairs[pairs["label"] != pairs["label"].mode()[0]]  # counts may be mostly 0 in both
        return bool((pairs["cell"] == pairs["label"]).mean() >= 0.9)


def _code_among(values: Labels) -> int | None:
    """A repeated value such as −999 that lies far outside all the others."""
    for code in _CODES:
        others = values[values != code]
        if len(values) - len(others) > 1 and len(np.unique(others)) > 2:
            gap = max(others.min() - code, code - others.max())
            if gap > np.ptp(others) or (code < 0 <= others.min() and gap > 1):
                return code
    return None
