"""Shows a benchmark: progress on standard error, results on standard output."""

import time
from typing import Any, Self

from rich.console import Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Column
from rich.text import Text

from hgzoo.cli.output import emit
from hgzoo.cli.terminal import console, plain_table, say
from hgzoo.experiments.records import OK, Record, to_frame
from hgzoo.reports.contents import Contents
from hgzoo.reports.latex import to_latex
from hgzoo.reports.naming import AS_TYPED
from hgzoo.reports.plain import to_csv, to_markdown
from hgzoo.reports.tables import ReportTable
from hgzoo.reports.text import one_line

_STYLES = {"best": "bold", "second": "underline", None: ""}


class Monitor:
    """An ``on_progress`` that updates a live display, or else adds lines to a log.

    Args:
        jobs: with 0 the display is not live, so that a debugger has the terminal.
        table: whether the display has the current dataset's table.
        log: whether the log has the runs that ended well too.
    """

    def __init__(self, jobs: int | None, *, table: bool = False, log: bool = True) -> None:
        self.records: list[Record] = []
        self._screen, self._table, self._log = console(stderr=True), table, log
        self._is_live = self._screen.is_interactive and jobs != 0
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=self._screen)
        self._live = Live(console=self._screen, transient=True, refresh_per_second=2)
        self._count, self._stored, self._drawn = 0, 0, 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._live.stop()
        if self._stored:
            say(f"{self._stored} of the {len(self.records)} runs were already stored.")

    @property
    def status(self) -> int:
        """The command's exit status."""
        return int(any(record.status != OK for record in self.records))

    def __call__(self, records: list[Record], ended: Record | None, was_stored: bool) -> None:
        if ended is None:
            self.records, self._line = records, self._bar.add_task("", total=len(records))
            for name, count in {
                r.dataset: r.num_searched for r in records if r.num_searched
            }.items():
                say(f"Tuning read {count:,} examples of {name}, so no run is scored on those.")
        else:
            self._count, self._stored = self._count + 1, self._stored + was_stored
            self._bar.advance(self._line)
            if ended.status != OK or (self._log and not self._is_live and not was_stored):
                outcome = (
                    ended.metric.with_unit(ended.score) if ended.status == OK else ended.status
                )
                run = f"{AS_TYPED.row(ended)} on {ended.dataset}, seed {ended.seed}"
                line = f"[{self._count}/{len(records)}] {run}: {outcome}"
                self._screen.print(one_line(line), soft_wrap=True)
        if self._is_live and (not was_stored or time.monotonic() > self._drawn + 0.5):
            current = (r for r in records if r.dataset == (ended or records[0]).dataset)
            tables = Contents(current).tables()[:1] if self._table else []
            # The bar comes first, so that a short screen shows it.
            self._live.update(Group(self._bar, *map(render, tables)))
            self._live.start()
            self._drawn = time.monotonic()


def print_results(
    records: list[Record], first_seed: int, form: str, efficiency: bool = False
) -> None:
    if form == "csv":
        emit(to_csv(to_frame(records, first_seed, efficiency)))
    elif form == "json":
        frame = to_frame(records, first_seed, efficiency)
        emit(frame.to_json(orient="records", indent=2, double_precision=15) + "\n")
    else:
        contents = Contents(records, as_in_papers=form == "latex")
        print_tables(contents.tables(efficiency=efficiency), form)


def print_tables(tables: list[ReportTable], form: str) -> None:
    if form != "table":
        emit((to_markdown if form == "markdown" else to_latex)(*tables) + "\n")
        return
    screen = console()
    for place, table in enumerate(tables):
        # Half a figure on each of two lines is unreadable, so a wide table comes in parts.
        widest = [
            max(map(len, [name, *(row[c].text for row in table.rows)])) + 3
            for c, name in enumerate(table.header)
        ]
        room = max(1, (screen.width + 3 - widest[0]) // max(widest[1:]))
        for part in table.parts(len(widest) if sum(widest) <= screen.width + 3 else room):
            screen.print(*[""] * (place > 0 or part.title != table.title), render(part), sep="\n")


def render(table: ReportTable) -> Group:
    first, *others = map(one_line, table.header)
    shown = plain_table(first, *(Column(name, justify="right") for name in others))
    for row in table.rows:
        shown.add_row(*(Text(one_line(entry.text), _STYLES[entry.emphasis]) for entry in row))
    return Group(one_line(table.title), shown, *filter(None, [one_line(table.note)]))
