"""The table of what each model costs: parameters, time and memory."""

from statistics import median

from hgzoo.experiments.statistics import Cell, Leaderboard
from hgzoo.reports.tables import Entry, ReportTable

#: By header: a record's field, and the factor to the unit that is shown.
_COLUMNS = {
    "Parameters": ("num_parameters", 1),
    "Epoch (ms)": ("epoch_seconds", 1e3),
    "Fit (s)": ("fit_seconds", 1),
    "Predict (ms)": ("predict_seconds", 1e3),
    "Memory (MB)": ("fit_memory_bytes", 1e-6),
}
_NOTE = (
    "Medians over the runs, each on one thread. Parameters: those that gradient descent trains and "
    "a prediction uses. Memory: the most that a run added to the libraries and the data."
)


def efficiency_tables(board: Leaderboard) -> list[ReportTable]:
    """One, or none if its runs were stored before costs were measured."""
    if all(r.num_parameters is None for cell in board.cells.values() for r in cell.records):
        return []
    rows = [
        [Entry(model), *(_median(cell, *column) for column in _COLUMNS.values())]
        for model, cell in board.cells.items()
    ]
    task = "" if board.style.has_quotes else f" of {board.task}"
    axes = " and ".join(next(iter(board.cells.values())).records[0].axes)
    title = f"Efficiency{task}{axes and ' by '}{axes} on {board.dataset}"
    table = ReportTable(f"{title}, {board.protocol}", ["Model", *_COLUMNS], rows, _NOTE, title)
    return [table.without_empty_columns()]


def _median(cell: Cell, field: str, factor: float) -> Entry:
    if not (known := [own for r in cell.good if (own := getattr(r, field)) is not None]):
        return Entry("-")
    value = factor * median(known)
    decimals = 0 if value >= 10 or not field.endswith("seconds") else 1 if value >= 1 else 2
    return Entry(f"{value:,.{decimals}f}", value)
