"""Markdown and CSV. In each, a user's text stays text."""

import re

import pandas as pd

from hgzoo.reports.tables import Entry, ReportTable
from hgzoo.reports.text import one_line, without_controls

_PLAIN_NUMBER = re.compile(r"[-+][0-9]+(\.[0-9]+)?")  # labels such as -1 and +1 compute nothing


def to_markdown(*tables: ReportTable) -> str:
    return "\n\n".join(map(_markdown, tables))


def _markdown(table: ReportTable) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", one_line(text))

    def paragraph(text: str) -> str:
        return re.sub(r"^([-+=])|^(\d+)([.)])", r"\2\\\1\3", escape(text))  # not a list

    def cell(entry: Entry) -> str:
        forms = {"best": "**{}**", "second": "<ins>{}</ins>", None: "{}"}
        return forms[entry.emphasis].format(escape(entry.text))

    rule = ["---", *["---:"] * (len(table.header) - 1)]
    rows = [map(escape, table.header), rule, *(map(cell, row) for row in table.rows)]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(filter(None, [paragraph(table.title), lines, paragraph(table.note)]))


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    texts = frame.select_dtypes(exclude="number").astype(object).map(_defuse)
    header = [_defuse(name) for name in frame.columns]  # a class may name a column
    frame = frame.copy()
    frame[texts.columns] = texts
    return frame.to_csv(index=False, header=header, lineterminator="\n")


def _defuse(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = without_controls(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(
        text
    )
    return f"'{text}" if is_formula else text
