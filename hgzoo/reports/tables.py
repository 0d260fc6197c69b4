"""What the tables say, apart from any format."""

import math
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import Literal

from hgzoo.experiments.statistics import LEVEL, Board, Cell, Ranking, ranking
from hgzoo.presets import quoted

Emphasis = Literal["best", "second"]

_DAGGER = "†"
_MARKS = (
    f"{_DAGGER} Below the best, by a paired t-test on the same splits with Holm's correction "
    f"(p < {LEVEL})."
)


@dataclass(frozen=True)
class Entry:
    text: str
    value: float | None = None  #: What it sorts by, if not by its text.
    emphasis: Emphasis | None = None


@dataclass(frozen=True)
class Table:
    """Its first column names the row."""

    title: str
    header: list[str]
    rows: list[list[Entry]]
    note: str = ""

    def parts(self, most: int) -> list["Table"]:
        """As tables of even width, each with the first column and at most ``most`` others."""
        count = len(self.header) - 1
        width = math.ceil(count / math.ceil(count / most))
        return [
            Table(
                self.title if first == 1 else f"{self.title}, continued",
                [self.header[0], *self.header[first : first + width]],
                [[row[0], *row[first : first + width]] for row in self.rows],
                self.note if first + width > count else "",
            )
            for first in range(1, count + 1, width)
        ]


def dataset_table(board: Board) -> Table:
    accuracies, rows, sources = accuracy_column(board), [], set()
    for model, cell in board.cells.items():
        paper, published = quoted(model, board.dataset), Entry("-")
        if paper and paper.protocol == board.protocol:  # otherwise it is not comparable
            sources.add(paper.source)
            published = Entry(f"{paper.mean:.1f} ± {paper.std:.1f}", paper.mean)
        seconds = [record.fit_seconds or 0.0 for record in cell.good]
        fit = Entry(f"{fmean(seconds):.1f}", fmean(seconds)) if seconds else Entry("")
        f1 = percent(cell.scores("macro_f1"))
        rows.append([Entry(model), accuracies[model], published, f1, fit])
    notes = [_marks(rows), f"Paper: quoted from {'; '.join(sorted(sources))}." if sources else ""]
    return Table(
        f"{board.dataset}, {board.protocol}, {spread([board])}",
        ["Model", "Accuracy (%)", "Paper (%)", "Macro-F1 (%)", "Fit (s)"],
        rows,
        " ".join(filter(None, notes)),
    )


def overview(boards: list[Board]) -> Table:
    """Accuracy by model and dataset, with the average rank."""
    columns, ranked = [accuracy_column(board) for board in boards], ranking(boards)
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
    notes = [_protocols(boards), _marks(rows), rank_note(ranked) if ranked else ""]
    title = f"Accuracy (%), {spread(boards)}"
    return Table(title, ["Model", *header], rows, " ".join(filter(None, notes)))


def summaries(boards: list[Board]) -> list[Table]:
    """A table for each dataset and, if there are several, one of them all."""
    return [*map(dataset_table, boards), *([overview(boards)] if len(boards) > 1 else [])]


def accuracy_column(board: Board) -> dict[str, Entry]:
    entries = {model: scored(cell) for model, cell in board.cells.items()}
    for model, p in board.p_values().items():
        if p < LEVEL:
            entries[model] = replace(entries[model], text=entries[model].text + _DAGGER)
    # As printed, so that figures that look equal are marked alike.
    return emphasize(entries, {model: round(100 * mean, 1) for model, mean in board.means.items()})


def emphasize(entries: dict[str, Entry], merits: dict[str, float]) -> dict[str, Entry]:
    places: list[Emphasis] = ["best", "second"]
    top = dict(zip(sorted(set(merits.values()), reverse=True), places, strict=False))
    marked = {m: replace(entries[m], emphasis=top.get(merit)) for m, merit in merits.items()}
    return entries | marked if len(merits) > 1 else entries


def percent(scores: list[float]) -> Entry:
    if not scores:
        return Entry("")
    mean = 100 * fmean(scores)
    return Entry(f"{mean:.1f} ± {100 * stdev(scores):.1f}" if scores[1:] else f"{mean:.1f}", mean)


def spread(boards: list[Board]) -> str:
    counts = [len(cell.records) for board in boards for cell in board.cells.values()]
    number = str(max(counts)) if min(counts) == max(counts) else f"{min(counts)} to {max(counts)}"
    return f"mean ± standard deviation of {number} runs" if max(counts) > 1 else "1 run"


def rank_note(ranked: Ranking) -> str:
    p = ranked.friedman_p
    friedman = "" if math.isnan(p) else f"Friedman's p = {p:.2g}; "
    return (
        f"Rank: the mean over {ranked.datasets} datasets ({friedman}Nemenyi's critical difference "
        f"is {ranked.critical_difference:.2f} at p = {LEVEL})."
    )


def scored(cell: Cell, score: str = "accuracy") -> Entry:
    """It never hides a run that is missing."""
    failures, entry = cell.failures, percent(cell.scores(score))
    how = "timed out" if all(f.startswith("timed out") for f in failures) else "failed"
    if not cell.good:
        return Entry(how if failures else "")
    if failures:
        return replace(entry, text=f"{entry.text} ({len(failures)} {how})")
    if len(cell.good) < len(cell.records):
        return replace(entry, text=f"{entry.text} ({len(cell.good)}/{len(cell.records)})")
    return entry


def _marks(rows: list[list[Entry]]) -> str:
    return _MARKS if any(entry.text.endswith(_DAGGER) for row in rows for entry in row) else ""


def _protocols(boards: list[Board]) -> str:
    users: dict[str, list[str]] = {}
    for board in boards:
        users.setdefault(board.protocol, []).append(board.dataset)
    if len(users) == 1:
        return f"Protocol: {boards[0].protocol}."
    return "Protocols: " + "; ".join(f"{p} on {', '.join(d)}" for p, d in users.items()) + "."
