"""Reads CSV, TSV, xlsx, Parquet and DataFrames as tables, and finds their headers."""

import csv
import io
import os
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hgzoo.errors import InputError
from hgzoo.own.table import Table, distinct, fold, tidy
from hgzoo.own.text import MAX_BYTES, check_size, read_text

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_CELLS, MAX_COLUMNS = 100_000_000, 100_000
DELIMITERS = "\t;|,"  # the likelier to occur inside a cell, the later
UNNAMED = "(unnamed)"  #: A first column without a name, as pandas and R write their index.

_HEAD_ROWS = 40  # the header is among them
_TOO_MANY = "the header has no such column; put a cell that holds the delimiter in quotation marks"
_EXCEL = (".xlsx", ".xlsm")


def read_table(
    source: Source, role: str, anchors: Sequence[str], encoding: str | None, notes: list[str]
) -> Table:
    """A row that holds one of ``anchors`` is taken for the header, rather than a title above it."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, f"the {role} DataFrame")
    path, sheet = split_sheet(source, role)
    if path.suffix.lower() in _EXCEL:
        return _from_excel(path, sheet, anchors, notes)
    if path.suffix.lower() in (".parquet", ".pq"):
        return _from_parquet(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers", ".json"):
        raise InputError(f"{path}: save the {role} as CSV, TSV, xlsx or Parquet")
    return from_text(read_text(path, encoding, notes), str(path), anchors, notes)


def split_sheet(source: Any, role: str) -> tuple[Path, str | None]:
    """``book.xlsx#Sheet`` names a sheet."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"{role} takes a file or a DataFrame, not a {type(source).__name__}")
    named = re.fullmatch(r"(.*\.xls[xm])#(.+)", str(source), re.IGNORECASE)
    return (Path(named[1]).expanduser(), named[2]) if named else (Path(source).expanduser(), None)


def from_text(text: str, name: str, anchors: Sequence[str], notes: list[str]) -> Table:
    heads = {delimiter: head_of(text, delimiter) for delimiter in DELIMITERS}
    delimiter = max(heads, key=lambda delimiter: _regularity(heads[delimiter]))
    width = max(map(len, heads[delimiter]), default=0) + 1  # a later row may have a stray delimiter
    _check_shape(name, text.count("\n"), width - 1)

    def locate(row: int) -> str:
        with suppress(csv.Error):  # a cell may hold line breaks, so rows are counted again
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            for _ in islice(reader, row):
                pass
            row = reader.line_num
        return f"line {row + 1}"

    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            grid = pd.read_csv(
                io.BytesIO(text.encode(errors="replace")),
                sep=delimiter,
                names=range(width),
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            place, reason = locate(int(long[1]) - 1), f"column {long[2]}: {_TOO_MANY}"
        elif unclosed := re.search(r"string starting at row (\d+)", str(error)):
            place, reason = locate(int(unclosed[1])), "a quotation mark is never closed"
        else:
            raise InputError(f"{name} is not a table: {error}") from None
        raise InputError(f"{name}, {place}, {reason}") from None
    return _under_header(grid, name, locate, anchors, notes, delimiter)


def head_of(text: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    lines = (match[0] for match in re.finditer(r".*\n?", text))
    with suppress(csv.Error):  # a huge cell, or a quotation mark out of place under this delimiter
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows.extend(islice((row for row in reader if "".join(row).strip()), _HEAD_ROWS))
    return rows


def _regularity(rows: list[list[str]]) -> int:
    """How many rows have the usual number of cells, if that is more than one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _under_header(
    grid: pd.DataFrame,
    name: str,
    locate: Callable[[int], str],
    anchors: Sequence[str],
    notes: list[str],
    delimiter: str | None = None,
) -> Table:
    grid = grid.drop(_rows_like(grid, [""] * grid.shape[1]))
    head = [[tidy(cell) for cell in row] for row in grid[:_HEAD_ROWS].to_numpy()]
    if len(head) < 2:
        raise InputError(f"{name} has no row under its header")
    ends = [max(place for place, cell in enumerate(row, 1) if cell) for row in head]
    usual, wanted = Counter(ends).most_common(1)[0][0], set(map(fold, anchors))
    anchored = (place for place, row in enumerate(head) if wanted & set(map(fold, row)))
    wide = (
        p for p, row in enumerate(head) if ends[p] >= usual and sum(map(bool, row)) >= min(2, usual)
    )
    top = next(anchored, next(wide, 0))
    if top:
        notes.append(
            f"{name}: the header is at {locate(int(grid.index[top]))}; what is above it was "
            "skipped."
        )

    cells = grid[top + 1 :]
    cells = cells.drop(_rows_like(cells, head[top]))  # files that were joined repeat it
    columns = {place: title for place, title in enumerate(head[top]) if title}
    for place in sorted({*range(grid.shape[1])} - columns.keys()):
        codes, texts = distinct(cells[place])
        if not len(filled := np.flatnonzero((texts != "")[codes])):
            continue
        if place > min(columns):
            reason = _TOO_MANY if delimiter and place >= ends[top] else "the column has no name"
            where = f"{locate(int(cells.index[filled[0]]))}, column {place + 1}"
            raise InputError(f"{name}, {where}: {reason}")
        columns = {place: UNNAMED} | columns
    cells = cells[list(columns)].set_axis(list(columns.values()), axis=1)
    return _checked(Table(name, cells, locate, delimiter, int(grid.index[top])))


def _rows_like(grid: pd.DataFrame, texts: list[str]) -> pd.Index:
    rows = np.arange(len(grid))
    for place, text in enumerate(texts):
        if not len(rows):
            break
        cells = grid[place].to_numpy()[rows]
        rows = rows[np.fromiter(map(str.strip, map(str, cells)), object, len(rows)) == text]
    return grid.index[rows]


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    """Ids may be its index, if that has a name or is not just the row numbers."""
    numbered = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    if frame.index.names == [None] and not numbered and "node" not in map(fold, map(str, frame)):
        frame = frame.rename_axis("node")
    cells = frame.reset_index(drop=frame.index.names == [None], allow_duplicates=True)
    cells = cells.set_axis([tidy(title) for title in cells.columns], axis=1)
    return _checked(Table(name, cells, lambda row: f"row {row + 1}" if row >= 0 else "its header"))


def _from_parquet(path: Path) -> Table:
    parquet, arrow = _extra("pyarrow.parquet", path, "parquet"), import_module("pyarrow")
    check_size(path)
    try:
        with parquet.ParquetFile(path) as file:
            _check_shape(str(path), file.metadata.num_rows, file.metadata.num_columns)
            for field in file.schema_arrow:
                if arrow.types.is_nested(field.type):
                    raise InputError(
                        f"{path}, column {field.name!r}: it holds lists or records, not single "
                        "values"
                    )
            # Without this, a gap turns a column of large integer ids into rounded floats.
            return _from_frame(file.read().to_pandas(integer_object_nulls=True), str(path))
    except (OSError, arrow.ArrowException) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None


def _from_excel(path: Path, sheet: str | None, anchors: Sequence[str], notes: list[str]) -> Table:
    openpyxl = _extra("openpyxl", path, "excel")
    check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes")
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),  # of styles it lacks
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            filled = {s.title: s for s in book.worksheets if next(_filled_rows(s), None)}
            shown = [title for title, s in filled.items() if s.sheet_state == "visible"]
            chosen = [t for t in filled if fold(t) == fold(sheet)] if sheet else shown
            if len(chosen) != 1:
                sheets = ", ".join(map(repr, filled)) or "none"
                raise InputError(
                    f"{path}: choose a sheet as in {path.name}#NAME; those with data are {sheets}"
                )
            rows, width = {}, 0
            for number, row in _filled_rows(filled[chosen[0]]):
                rows[number], width = row, max(width, len(row))
                _check_shape(str(path), len(rows), width)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets every error of zipfile and XML through
        raise InputError(f"cannot read {path} as an xlsx file: {error}") from None
    grid = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)
    grid = grid.where(grid.notna(), "")
    name = f"{path}#{chosen[0]}" if sheet else str(path)
    return _under_header(grid, name, lambda row: f"row {row + 1}", anchors, notes)


def _filled_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    sheet.reset_dimensions()  # the stated ones are often wrong
    rows = enumerate(sheet.iter_rows(values_only=True))
    return ((number, row) for number, row in rows if any(cell is not None for cell in row))


def _checked(table: Table) -> Table:
    _check_shape(table.source, *table.cells.shape)
    if not table.cells.size:
        raise InputError(f"{table.source} has no row under its header")
    seen: dict[str, int] = {}
    for place, name in enumerate(table.names):
        if seen.setdefault(fold(name), place) != place:
            raise InputError(
                f"{table.source}, {table.header_place}, column {place + 1}: the name {name!r} is "
                "used twice; is the header missing?"
            )
    return table


def _check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        )


def _extra(module: str, path: Path, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'to read {path}, run pip install ".[{extra}]" in hgzoo\'s folder'
        ) from None
