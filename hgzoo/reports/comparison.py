"""``hgzoo.reproduce``: does an experiment's runs, and sets their scores beside the paper's."""

import os
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from hgzoo.data.io.paths import check_writable, user_path
from hgzoo.experiments.records import OnProgress, Record
from hgzoo.experiments.reproduce import Experiment, Panel, Point, experiments, plan
from hgzoo.experiments.runner import Resources, run_grid
from hgzoo.experiments.statistics import Cell
from hgzoo.registry.names import resolve
from hgzoo.registry.presets import PROTOCOLS, quoted
from hgzoo.reports.naming import AS_TYPED, Naming
from hgzoo.reports.tables import OVERLAP, Entry, ReportTable, scored
from hgzoo.tasks.labelled import OUTSIDE_DEVELOPMENT


class Reproduction(NamedTuple):
    """What an experiment gives: its tables, or else the files of its figure."""

    tables: list[ReportTable]
    files: list[Path]


def reproduce(
    name: str,
    *,
    out: str | os.PathLike[str] = "reproduced",
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
    as_in_papers: bool = False,
    **request: Any,
) -> Reproduction:
    """Reruns the table or figure ``name`` of a paper, and keeps its runs and files in ``out``.

    The other arguments are those of :func:`hgzoo.bench`. By default the ``request`` is for all of
    the experiment's models and datasets, with its own number of runs. With ``as_in_papers``, the
    tables call models and datasets as papers do, such as HGNN+ for ``hgnn-plus``.
    """
    name = resolve(name, experiments(), "experiment")
    check_writable(user_path(out), f"to {out}")
    resources, planned = Resources(jobs, timeout, scheduler, out), plan(name, **request)
    points = [p for panel, own in planned if panel.kind == "table" or panel.sweep for p in own]
    grid = list({run.record.key: run for point in points for run in point.runs}.values())
    records = run_grid(grid, resources, on_progress) if grid else []
    measured = Comparison(experiments()[name], records)
    naming = Naming.as_in_papers(records) if as_in_papers else AS_TYPED
    if tables := [t for p in planned if p[0].kind == "table" for t in measured.tables(*p, naming)]:
        return Reproduction(tables, [])
    from hgzoo.reports.plots import save_figure  # Matplotlib is slow to import

    return Reproduction([], save_figure(measured, planned, user_path(out) / name))


class Comparison:
    """The ``records`` of an ``experiment``. A run that several points share has one."""

    def __init__(self, experiment: Experiment, records: list[Record]) -> None:
        self.experiment, self._records = experiment, {record.key: record for record in records}
        self.score = "accuracy" + OUTSIDE_DEVELOPMENT * experiment.development

    def cell(self, point: Point) -> Cell:
        return Cell([self._records[run.record.key] for run in point.runs])

    def percents(self, point: Point) -> list[float]:
        return [100 * score for score in self.cell(point).scores(self.score)]

    @property
    def nodes(self) -> str:
        return "the test nodes" + " outside the development fifth" * self.experiment.development

    def tables(self, panel: Panel, points: list[Point], naming: Naming) -> list[ReportTable]:
        by_protocol = len(panel.protocols) > 1
        grid = {(p.variant or p.model, p.protocol if by_protocol else p.dataset): p for p in points}
        rows, columns = (list(dict.fromkeys(names)) for names in zip(*grid, strict=True))
        counts = sorted({len(point.runs) for point in points}, reverse=True)
        runs = " or ".join(map(str, counts)) + " run" + "s" * (counts != [1])
        title = ", ".join(filter(None, [self.experiment.title, panel.title]))

        protocol = next((own for own in panel.protocols.values() if own in PROTOCOLS), None)
        marks = {self.experiment.source: ""}  # by source

        def paper(row: str, column: str) -> _Figure | None:
            if panel.variants or by_protocol or row in panel.quoted:
                mean = panel.quoted.get(row, {}).get(column)
                return None if mean is None else _Figure(mean)
            if figure := quoted(row, column, protocol):
                return _Figure(figure.mean, marks.setdefault(figure.source, "†" * len(marks)))
            return None

        def compared(row: str) -> list[Entry]:
            ours = [scored(self.cell(grid[row, c]), self.score) for c in columns]
            theirs = [paper(row, column) for column in columns]
            if panel.mean:
                mean = _mean([entry.value for entry in ours])
                ours.append(Entry("-") if mean is None else Entry(f"{mean:.1f}", mean))
                theirs.append(_mean_figure(theirs))
            return [Entry(naming.models.get(row, row)), *map(_beside, ours, theirs)]

        def quoted_only(row: str) -> list[Entry]:
            figures = [paper(row, column) for column in columns]
            figures += [_mean_figure(figures)] * panel.mean
            return [Entry(f"{row}, quoted only"), *(_beside(Entry("-"), f) for f in figures)]

        absent = [row for row in panel.quoted if row not in [*panel.models, *panel.variants]]
        header = [
            "Variant" if panel.variants else "Model",
            *(naming.datasets.get(c, c) for c in columns),
        ]
        caveat = OVERLAP if counts != [1] else ""
        body = [*map(compared, rows), *map(quoted_only, absent)]
        note = (
            f"Accuracy (%) on {self.nodes}, as the mean ± standard deviation of {runs}. "
            f"In brackets: the figure quoted from {self.experiment.source}, and ours minus that. "
            + "".join(f"{mark} is quoted from {source}. " for source, mark in marks.items() if mark)
            + caveat
        ).strip()
        tables = [ReportTable(title, header + ["Mean"] * panel.mean, body, note)]
        if self.experiment.development:
            body = [
                [Entry(naming.models.get(r, r)), *(scored(self.cell(grid[r, c])) for c in columns)]
                for r in rows
            ]
            tables.append(ReportTable(f"{title}; all test nodes", header, body, caveat))
        return tables


class _Figure(NamedTuple):
    """A quoted mean, with a mark if it is from another source than the experiment's own."""

    mean: float
    mark: str = ""


def _beside(ours: Entry, theirs: _Figure | None) -> Entry:
    if theirs is None:
        return ours
    if ours.value is None:
        return Entry(f"{ours.text} ({theirs.mean:.1f}{theirs.mark})")
    gap = round(ours.value, 1) - round(theirs.mean, 1)  # so that the printed figures add up
    return Entry(f"{ours.text} ({theirs.mean:.1f}{theirs.mark}, {gap:+.1f})", ours.value)


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def _mean_figure(figures: list[_Figure | None]) -> _Figure | None:
    mean = _mean([figure.mean if figure else None for figure in figures])
    return None if mean is None else _Figure(mean)
