"""Labels that are classes."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from hgzoo.core.inputs import to_numpy
from hgzoo.data.io import titles
from hgzoo.data.io.cells import UNKNOWN, UNKNOWN_OR_NAME, Texts, fold_values, shorten
from hgzoo.data.io.context import Context
from hgzoo.data.io.lists import evident_separator, first_separator, split
from hgzoo.data.io.numbers import quantity
from hgzoo.data.io.table import Table
from hgzoo.data.labels.column import one_each
from hgzoo.data.labels.kind import LabelKind, Labels
from hgzoo.errors import InputError

MAX_CLASSES, MAX_LABELS = 1_000, 5_000  #: With one label a node, and with several.
MANY_NUMBERS = 20  #: More different ones are more likely measured than the codes of classes.

_DOUBTFUL = UNKNOWN_OR_NAME | {"unknown", "unlabeled", "unlabelled", "missing", "tbd", "undefined"}
_SEVERAL = "several labels for a node need `task='multi-label'`"


class Classes(LabelKind):
    """A string or a number for each node."""

    def from_python(self, labels: Any) -> Labels:
        if isinstance(labels, np.ndarray | Tensor):
            array = to_numpy(labels).copy()
        else:
            # As objects first: NumPy would turn 1 and NaN into text if any label were text.
            array = np.array(labels, dtype=object)
        if array.ndim == 2 and array.shape[1] > 1:
            raise InputError(
                f"labels need one value a node, not the shape {array.shape}; {_SEVERAL}"
            )
        check_types(known := array[~pd.isna(array)])
        return self.compact(array) if len(known) == array.size else array

    def from_table(self, table: Table, key: str, column: str, context: Context) -> Labels:
        names = class_names(table, column, context)
        return one_each(table, key, column, names, _SEVERAL, context.level)

    def strata(self, labels: Labels) -> Labels:
        return labels

    def counts(self, labels: Labels) -> Counter[Any]:
        return Counter(labels[~pd.isna(labels)])


def check_types(names: Labels) -> None:
    """Refuses the names of classes unless they are all strings or all numbers."""
    kind = pd.api.types.infer_dtype(names)
    if len(names) and kind not in {
        "string",
        "integer",
        "boolean",
        "floating",
        "mixed-integer-float",
    }:
        found = sorted({type(name).__name__ for name in names})
        hint = f"; {_SEVERAL}" if {"list", "set", "tuple"} & {*found} else ""
        raise InputError(
            f"labels must be all strings or all numbers, but their types are {', '.join(found)}"
            + hint
        )


def class_names(table: Table, column: str, context: Context, *, from_lists: bool = False) -> Labels:
    """Each row's class, or None. With ``from_lists``, a row is one of a node's several labels."""
    codes, texts = table.ids(column, may_be_empty=True)
    literal = {*context.use("literal"), *["-"] * ("+" in texts)}
    is_class = np.array([t.lower() not in UNKNOWN or (t in literal and t != "") for t in texts])
    if not is_class.any():
        raise InputError(f"{table.source}, column {column!r}: every cell is empty")
    if len(markers := texts[~is_class & (texts != "")]):
        context.notes.append(f"{table.source}: {markers[0]!r} counts as no label.")
    counts = Counter(dict(zip(texts[is_class], np.bincount(codes)[is_class].tolist(), strict=True)))

    is_categorical = titles.holds([column], context.peek("categorical"))
    if fault := _fault(counts, column, literal, is_categorical, from_lists):
        text, reason = fault
        raise table.error(table.row_of(column, text), column, reason)

    # Each class goes by its commonest spelling.
    spellings, ranked = dict[str, str](), [text for text, _ in counts.most_common()]
    folded = [re.sub(r"(?<=[^\W\d])[-_](?=[^\W\d])", " ", text) for text in fold_values(ranked)]
    keys = dict(zip(ranked, ranked if is_categorical else folded, strict=True))
    for text, key in keys.items():
        if (usual := spellings.setdefault(key, text)) == text:
            continue
        if key.isalpha() and len(key) <= 2 and key != "no":  # as the genotypes Aa and aa
            reason = (
                f"{text!r} and {usual!r} differ only in letter case. Spell them alike, or pass "
            )
            reason += f"`categorical={column!r}` if they are two classes"
            raise table.error(table.row_of(column, text), column, reason)
        context.notes.append(f"{table.source}: the label {text!r} counts as {usual!r}.")
    if len(spellings) > (most := MAX_LABELS if from_lists else MAX_CLASSES):
        raise InputError(
            f"{table.source}, column {column!r}: it has {len(spellings):,} different labels, and "
            f"the limit is {most:,} classes"
        )
    return np.array([spellings.get(keys.get(t, "\0")) for t in texts], object)[codes]


def _fault(
    counts: Counter[str], column: str, literal: set[str], is_categorical: bool, from_lists: bool
) -> tuple[str, str] | None:
    """A label that shows the column not to be plain classes, with the reason."""
    escape = f"; if each cell is one class as it stands, pass `categorical={column!r}`"
    texts = np.array([*counts], dtype=object)
    if not (is_categorical or from_lists) and _are_measurements(counts):
        reason = f"its {len(counts):,} different numbers are measurements, for `task='regression'`"
        return texts[0], reason + escape
    if not is_categorical and (
        mark := evident_separator(texts, "|;," + "/" * (not from_lists)) or _uneven_separator(texts)
    ):
        several = max(texts[:2_000], key=lambda text: len(split(text, mark)) > 1)
        need = "every cell must have the same separator" if from_lists else _SEVERAL
        return several, f"{shorten(several)} is a list, and {need}{escape}"
    are_names = not is_categorical and not all(map(str.isdecimal, texts))
    if (
        are_names
        and MANY_NUMBERS < len(counts) <= MAX_CLASSES
        and len(counts) > 0.9 * counts.total()
    ):
        return texts[0], f"hardly any label occurs twice, so these are names{escape}"
    doubtful = [text for text in texts if text.lower() in _DOUBTFUL] + _minus_one(counts)
    if (text := next((text for text in doubtful if text not in literal), None)) is None:
        return None
    return text, (
        f"{text!r} may mean that the label is unknown. Pass `missing={text!r}` if it does, or "
        f"`literal={text!r}` if it is a class"
    )


def _are_measurements(counts: Counter[str]) -> bool:
    found = [quantity(text) for text in [*counts][:2_000]]
    values = np.array([next(iter(q.readings.values())) for q in found if q.readings])
    if len(values) < max(3, 0.9 * len(found)) or len({q.unit for q in found} - {""}) > 1:
        return False
    if (values % 1).any():
        return len(counts) > min(MANY_NUMBERS, counts.total() / 2)
    are_numbered = values.min() <= 1 + len(counts) / 10 and values.max() < 2 * len(counts)
    return not are_numbered and len(counts) > min(
        MANY_NUMBERS, max(counts.total() / 2, MANY_NUMBERS / 2)
    )


def _uneven_separator(texts: Texts) -> str | None:
    """Bars and semicolons are rare in names, unless all have as many, like levels of a tree."""
    mark = first_separator(texts, "|;")
    return mark if mark and len({text.count(mark) for text in texts}) > 1 else None


def _minus_one(counts: Counter[str]) -> list[str]:
    """scikit-learn's mark of an unknown label, unless it is a class of ±1, or of −1, 0 and 1."""
    others = counts.keys() - {"-1"}
    if "-1" not in counts or len(others) < 2 or any(text.startswith("-") for text in others):
        return []
    are_codes = all(map(str.isdecimal, others)) and others != {"0", "1"}
    return ["-1"] if are_codes or 2 * counts["-1"] > counts.total() else []
