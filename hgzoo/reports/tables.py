"""What the tables say, apart from any format."""

import math
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Literal

from hgzoo.experiments.statistics import LEVEL, Cell, Leaderboard, Ranking, by_task, ranking
from hgzoo.registry.presets import quoted
from hgzoo.tasks.metrics import Metric

Emphasis = Literal["best", "second"]

_DAGGER = "†"
_MARKS = (
    f"{_DAGGER} Below the best, by a paired t-test with Holm's correction over all pairs of models "
    f"(p < {LEVEL})."
)
OVERLAP = "The runs' splits overlap, so spreads and tests understate the variation on new data."
BARS = (
    "A bar joins models that cannot be told apart: those within Nemenyi's critical difference if "
    f"Friedman's test rejects at p < {LEVEL}, and otherwise all."
)


@dataclass(frozen=True)
class Entry:
    text: str
    value: float | None = None  #: What it sorts by, if not by its text.
    emphasis: Emphasis | None = None


@dataclass(frozen=True)
class ReportTable:
    """Its first column names the row."""

    title: str
    header: list[str]
    rows: list[list[Entry]]
    note: str = ""
    label: str = ""  #: Words that LaTeX refers to it by; by default its title.

    def without_empty_columns(self) -> "ReportTable":
        """Less each column that has nothing but dashes or blanks."""
        kept = [c for c in range(len(self.header)) if any(r[c].text.strip("-") for r in self.rows)]
        kept = kept if kept[1:] else list(range(len(self.header)))  # a table needs a column
        rows = [[row[c] for c in kept] for row in self.rows]
        return replace(self, header=[self.header[c] for c in kept], rows=rows)

    def parts(self, most: int, *, repeat_note: bool = False) -> list["ReportTable"]:
        """As tables of even width, each with the first column and at most ``most`` others.

        The last has the note. With ``repeat_note`` each has it, and can be read alone.
        """
        count = len(self.header) - 1
        width = math.ceil(count / math.ceil(count / most))
        return [
            ReportTable(
                self.title if first == 1 else f"{self.title}, continued",
                [self.header[0], *self.header[first : first + width]],
                [[row[0], *row[first : first + width]] for row in self.rows],
                self.note if repeat_note or first + width > count else "",
                self.label,
            )
            for first in range(1, count + 1, width)
        ]


def dataset_tables(board: Leaderboard) -> list[ReportTable]:
    """The first has the main metric and the times. A task may put others in further tables."""
    tables = []
    for number, note in enumerate(board.style.notes):
        metrics = [metric for metric in board.style.metrics if metric.table == number]
        columns = {metric.header: _column(board, metric) for metric in metrics}
        if number and not any(e.value is not None for own in columns.values() for e in own):
            continue
        notes = [note, overlap_note([board])]
        if number == 0:
            main, (papers, sources) = list(main_column(board).values()), _quotes(board)
            times = {"Fit (s)": [_time(cell) for cell in board.cells.values()]}
            del columns[board.metric.header]
            columns = {board.metric.header: main} | papers | columns | times
            notes = [marks_note([main]), overlap_note([board]), note, sources]
        task = "" if board.style.has_quotes else f"{board.task} on "
        rows = [[Entry(m), *row] for m, *row in zip(board.cells, *columns.values(), strict=True)]
        title = f"{task}{board.dataset}, {board.protocol}, {spread([board])}"
        note = " ".join(filter(None, notes))
        tables.append(ReportTable(title, ["Model", *columns], rows, note, task + board.dataset))
    return tables


def _column(board: Leaderboard, metric: Metric) -> list[Entry]:
    return [mean_of(cell.scores(metric.key), metric) for cell in board.cells.values()]


def _quotes(board: Leaderboard) -> tuple[dict[str, list[Entry]], str]:
    """Any column of published figures, and its note. Under another protocol none is comparable."""
    runs = [cell.records[0] for cell in board.cells.values()]
    papers = [None if run.axes else quoted(run.model, run.dataset, board.protocol) for run in runs]
    if not (board.style.has_quotes and any(papers)):
        return {}, ""
    column = [Entry(str(p), p.mean) if p else Entry("-") for p in papers]
    sources = "; ".join(sorted({paper.source for paper in papers if paper}))
    return {"Paper (%)": column}, f"Paper: quoted from {sources}."


def _time(cell: Cell) -> Entry:
    seconds = [record.fit_seconds or 0.0 for record in cell.good]
    return Entry(f"{fmean(seconds):.1f}", fmean(seconds)) if seconds else Entry("")


def overview(boards: list[Leaderboard]) -> ReportTable:
    """One task's main score by model and dataset, with the average rank."""
    columns, ranked = [main_column(board) for board in boards], ranking(boards)
    names = [board.dataset for board in boards]
    header = [
        b.dataset + (f" ({b.protocol})" if names.count(b.dataset) > 1 else "") for b in boards
    ]
    if ranked:
        ranks = {model: Entry(f"{rank:.2f}", rank) for model, rank in ranked.ranks.items()}
        columns.append(emphasize(ranks, {m: -round(r, 2) for m, r in ranked.ranks.items()}))
        header.append("Rank")
    models = dict.fromkeys(model for board in boards for model in board.cells)
    rows = [[Entry(m), *(column.get(m, Entry("-")) for column in columns)] for m in models]
    notes = [
        _protocols(boards),
        marks_note(rows),
        overlap_note(boards),
        rank_note(ranked) if ranked else "",
    ]
    title = f"{boards[0].metric.header}, {spread(boards)}"
    note = " ".join(filter(None, notes))
    return ReportTable(title, ["Model", *header], rows, note, boards[0].task)


def summaries(boards: list[Leaderboard]) -> list[ReportTable]:
    """A table for each dataset and, where a task has several, one of them all."""
    own = [table for board in boards for table in dataset_tables(board)]
    return own + overviews(boards)


def overviews(boards: list[Leaderboard]) -> list[ReportTable]:
    return [overview(own) for own in by_task(boards).values() if len(own) > 1]


def main_column(board: Leaderboard) -> dict[str, Entry]:
    entries = {model: scored(cell) for model, cell in board.cells.items()}
    for model, p in board.p_values().items():
        if p < LEVEL:
            entries[model] = replace(entries[model], text=entries[model].text + _DAGGER)
    # As printed, so that figures that look equal are marked alike.
    return emphasize(entries, {m: float(board.metric.format(v)) for m, v in board.merits.items()})


def emphasize(entries: dict[str, Entry], merits: dict[str, float]) -> dict[str, Entry]:
    places: list[Emphasis] = ["best", "second"]
    top = dict(zip(sorted(set(merits.values()), reverse=True), places, strict=False))
    marked = {m: replace(entries[m], emphasis=top.get(merit)) for m, merit in merits.items()}
    return entries | marked if len(merits) > 1 else entries


def mean_of(scores: list[float], metric: Metric) -> Entry:
    """The mean of ``scores`` and, of several, their standard deviation."""
    if not scores:
        return Entry("")
    deviation = stdev(scores) if scores[1:] and not metric.is_detail else None
    return Entry(metric.format(fmean(scores), deviation), metric.scale * fmean(scores))


def spread(boards: list[Leaderboard]) -> str:
    counts = [len(cell.records) for board in boards for cell in board.cells.values()]
    number = str(max(counts)) if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
    return f"mean ± standard deviation of {number} runs" if max(counts) > 1 else "1 run"


def rank_note(ranked: Ranking) -> str:
    return (
        f"Rank: the mean over {ranked.datasets} datasets (Friedman's test with Iman and "
        f"Davenport's F gives p = {ranked.friedman_p:.2g}; {rank_verdict(ranked)})."
    )


def rank_verdict(ranked: Ranking) -> str:
    """What follows from Friedman's test, as a clause."""
    if not ranked.differ:
        return f"no difference is shown at p < {LEVEL}"
    return f"Nemenyi's critical difference is {ranked.critical_difference:.2f} at p < {LEVEL}"


def scored(cell: Cell, score: str | None = None) -> Entry:
    """It never hides a run that is missing."""
    failures, entry = cell.failures, mean_of(cell.scores(score), cell.records[0].metric)
    how = "timed out" if all(f.startswith("timed out") for f in failures) else "failed"
    if not cell.good:
        return Entry(how if failures else "")
    if failures:
        return replace(entry, text=f"{entry.text} ({len(failures)} {how})")
    if len(cell.good) < len(cell.records):
        return replace(entry, text=f"{entry.text} ({len(cell.good)}/{len(cell.records)})")
    return entry


def marks_note(rows: list[list[Entry]]) -> str:
    return _MARKS if any(entry.text.endswith(_DAGGER) for row in rows for entry in row) else ""


def overlap_note(boards: list[Leaderboard]) -> str:
    return OVERLAP if any(len(c.good) > 1 for b in boards for c in b.cells.values()) else ""


def _protocols(boards: list[Leaderboard]) -> str:
    users: dict[str, list[str]] = {}
    for board in boards:
        users.setdefault(board.protocol, []).append(board.dataset)
    if len(users) == 1:
        return f"Protocol: {boards[0].protocol}."
    return "Protocols: " + "; ".join(f"{p} on {', '.join(d)}" for p, d in users.items()) + "."
