"""The cells of a file or a sheet, before anything is known of them; and the search for a header."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.data.io.cells import distinct, tidy
from hgzoo.data.io.context import Context
from hgzoo.data.io.table import UNNAMED, Table, checked
from hgzoo.errors import InputError, NoRowsError

HEAD_ROWS = 40  #: The header is among them.
TOO_MANY = "the header has no such column; put a cell that holds the delimiter in quotation marks"

#: Whether a row has the names of the columns that a reader looks for, and so is surely the header.
#: Its second argument says that no row above is as wide; without that, only the exact names count.
type IsHeader = Callable[[list[str], bool], bool]


class Grid(ABC):
    """Rows are numbered from 0, as they stand in the source.

    Args:
        name: of the source, for messages.
        role: ``hyperedges``, ``features`` or ``labels``.
    """

    delimiter: str | None = None

    def __init__(self, name: str, role: str, is_header: IsHeader, context: Context) -> None:
        self.name, self.role, self.is_header, self.context = name, role, is_header, context

    @abstractmethod
    def rows(self) -> Iterator[tuple[int, Sequence[Any]]]:
        """Each row with its number. Rows may differ in length, and empty ones may be left out."""

    @abstractmethod
    def cells(self) -> pd.DataFrame:
        """All rows, padded to one length and indexed by their numbers."""

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    @cached_property
    def head(self) -> dict[int, list[str]]:
        """The first rows that hold anything, by their numbers, less empty cells at their end."""
        rows = ((number, trimmed([tidy(cell) for cell in row])) for number, row in self.rows())
        count = HEAD_ROWS + (self.context.peek("header_row", self.role) or 0)
        return dict(islice(((number, row) for number, row in rows if row), count))

    @cached_property
    def sure_header(self) -> int | None:
        widest = 0
        for number, row in self.head.items():
            if self.is_header(row, len(row) > widest):
                return number
            widest = max(widest, len(row))
        return None

    @cached_property
    def stated_header(self) -> int | None:
        """The row that ``header_row`` names, or −1 for no header. None if it does not apply."""
        if (stated := self.context.peek("header_row", self.role)) is None:
            return None
        # A number that is meant for another file must not spoil one whose header is beyond doubt.
        is_elsewhere = self.sure_header is not None and not self.is_header(
            self.head.get(stated - 1, []), True
        )
        if is_elsewhere and not self.context.is_for("header_row", self.role):
            return None
        if stated and stated - 1 not in self.head:
            raise InputError(f"{self.name}: `header_row` is {stated}, and that row is empty")
        return int(self.context.use("header_row", self.role)) - 1

    def table(self) -> Table:
        """The rows under the header. Where there is none, the columns are named 1, 2 and so on."""
        top, grid = self.header(), self.cells()
        titles = self._titles(top)
        # Files that were joined repeat their header.
        grid = _without_rows(grid, [[""] * grid.shape[1], *[titles] * (top >= 0)], top)
        cells = grid[grid.index.searchsorted(top, "right") :]
        if not len(cells):
            # A lone row that names no known column may be data, and is no empty file.
            is_empty = top == self.sure_header or not self.head
            raise (NoRowsError if is_empty else InputError)(
                f"{self.name} has no row under its header"
            )
        if grid.index[0] < top:
            self.context.notes.append(
                f"{self.name}: the header is at {self.locate(top)}; what is above it was skipped."
            )
        columns = {place: title for place, title in enumerate(titles) if title}
        for place in sorted({*range(grid.shape[1])} - columns.keys()):
            codes, texts = distinct(cells[place])
            if not len(filled := np.flatnonzero((texts != "")[codes])):
                continue
            if place > min(columns):
                is_beyond = self.delimiter and place >= len(titles)
                where = f"{self.locate(int(cells.index[filled[0]]))}, column {place + 1}"
                raise InputError(
                    f"{self.name}, {where}: {TOO_MANY if is_beyond else 'the column has no name'}"
                )
            columns = {place: UNNAMED} | columns
        cells = cells[list(columns)].set_axis(list(columns.values()), axis=1)
        return checked(Table(self.name, cells, self.locate, self.delimiter, max(top, 0)))

    def header(self) -> int:
        """The stated or the sure one; or else the first row that is wider than a title."""
        for number in (self.stated_header, self.sure_header):
            if number is not None:
                return number
        if not self.head:
            raise NoRowsError(f"{self.name} is empty")
        usual = Counter(map(len, self.head.values())).most_common(1)[0][0]
        wide = (
            number
            for number, row in self.head.items()
            if len(self._titles(number)) >= usual and (sum(map(bool, row)) > 1 or len(row) == 2)
        )
        return next(wide, min(self.head))

    def _titles(self, top: int) -> list[str]:
        if top < 0:
            return [str(n + 1) for n in range(max(map(len, self.head.values()), default=0))]
        return self.head[top]


def trimmed(row: list[Any]) -> list[Any]:
    """Without the empty cells at its end."""
    while row and row[-1] in ("", None):
        row.pop()
    return row


def _without_rows(grid: pd.DataFrame, patterns: list[list[str]], kept: int) -> pd.DataFrame:
    """Less the rows that start like any of ``patterns``, except the row ``kept``."""

    def stripped(cells: NDArray[np.object_]) -> NDArray[np.object_]:
        return np.fromiter(map(str.strip, map(str, cells)), object, len(cells))

    first, is_kept = stripped(grid[0].to_numpy()), np.ones(len(grid), bool)
    for texts in patterns:
        rows = np.flatnonzero(first == texts[0])
        for place, text in enumerate(texts[1:], 1):
            if len(rows):
                rows = rows[stripped(grid[place].to_numpy()[rows]) == text]
        is_kept[rows] = False
    is_kept |= grid.index == kept
    return grid if is_kept.all() else grid[is_kept]
