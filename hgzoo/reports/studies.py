"""The runs of a sweep, as a table along a curve or as a table of ablations."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from hgzoo.data.perturbations import PERTURBATIONS
from hgzoo.experiments.records import Record, as_text
from hgzoo.experiments.statistics import Cell, Leaderboard, boards
from hgzoo.reports.naming import Naming
from hgzoo.reports.tables import (
    Entry,
    ReportTable,
    dataset_tables,
    main_column,
    marks_note,
    overlap_note,
    spread,
)

_ONE_DEPTH = "A default preset that holds for one depth alone is set aside at every depth."


@dataclass(frozen=True)
class Study:
    """The runs of one sweep, at one task on one dataset under one protocol."""

    records: list[Record]
    naming: Naming

    @property
    def axes(self) -> tuple[str, ...]:
        return self.records[0].axes

    @cached_property
    def board(self) -> Leaderboard:
        """With a row for each model at each point."""
        return boards(self.records, self.naming.row, self.naming.dataset)[0]

    @cached_property
    def curve_axis(self) -> str | None:
        """The last axis with three or more numbers, or with two levels of a perturbation.

        A parameter with two numbers is a switch, such as the weight of a loss at 0 and at 1.
        """
        for axis in reversed(self.axes):
            values = self.values(axis)
            if are_numbers(values) and len(values) >= (2 if axis in PERTURBATIONS else 3):
                return axis
        return None

    def values(self, axis: str) -> list[Any]:
        """Those on the ``axis``: numbers in their order, and others as they were asked for."""
        found: list[Any] = [r.varied[axis] for r in self.records if axis in r.varied]
        found = list({as_text(value): value for value in found}.values())
        return sorted(found) if are_numbers(found) else found

    def at(self, axis: str, value: Any) -> list[Record]:
        """The runs at a ``value``. A model without that parameter is the same at every value."""
        return [r for r in self.records if r.varied.get(axis, value) == value]

    def tables(self) -> list[ReportTable]:
        """One along the curve; or else the dataset's usual ones, with a row for each point."""
        if self.curve_axis:
            tables = [self._along(self.curve_axis)]
        else:
            first, *others = dataset_tables(self.board)
            tables = [self._with_differences(first), *others]
        label = f"{self.board.dataset} by {' '.join(self.axes)}"
        notes = [_ONE_DEPTH] * ("num_layers" in self.axes)
        return [replace(t, label=label, note=" ".join([t.note, *notes]).strip()) for t in tables]

    def _along(self, axis: str) -> ReportTable:
        row, values, board = partial(self.naming.row, without=axis), self.values(axis), self.board
        columns = [main_column(boards(self.at(axis, value), row)[0]) for value in values]
        rows = [
            [Entry(name), *(column.get(name, Entry("-")) for column in columns)]
            for name in dict.fromkeys(map(row, self.records))
        ]
        notes = [marks_note(rows), overlap_note([board])]
        if lacking := {self.naming.model(r): None for r in self.records if axis not in r.varied}:
            notes.append(f"Not varied, and so the same in each column: {', '.join(lacking)}.")
        title = f"{board.metric.header} by {axis} on {board.dataset}, {board.protocol}"
        header = ["Model", *map(as_text, values)]
        note = " ".join(filter(None, notes))
        return ReportTable(f"{title}, {spread([board])}", header, rows, note)

    def _with_differences(self, table: ReportTable) -> ReportTable:
        metric, firsts, rows = self.board.metric, dict[str, Cell](), []
        for row, cell in zip(table.rows, self.board.cells.values(), strict=True):
            first, entry = firsts.setdefault(cell.records[0].model, cell), Entry("")
            if first is not cell and first.good and cell.good:
                # As printed, so that the figures add up.
                own, other = (float(metric.format(fmean(c.scores()))) for c in (cell, first))
                gap = (own - other) / metric.scale
                entry = Entry("+" * (gap >= 0) + metric.format(gap), metric.scale * gap)
            rows.append([*row[:2], entry, *row[2:]])
        if len(firsts) == len(rows):
            return table
        header = [*table.header[:2], "Difference", *table.header[2:]]
        note = f"Difference: from that model's first row. {table.note}"
        return replace(table, header=header, rows=rows, note=note)


def studies(records: Iterable[Record], naming: Naming) -> list[Study]:
    """Of those ``records`` that belong to a sweep."""
    groups: dict[object, list[Record]] = {}
    for r in records:
        if r.axes:
            groups.setdefault((r.task, r.dataset, r.protocol, r.axes), []).append(r)
    return [Study(own, naming) for own in groups.values()]


def are_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)
