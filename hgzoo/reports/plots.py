"""An experiment's figure: a plot for each panel, or for each of a panel's points."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hgzoo.data.io.paths import write_atomically, writing
from hgzoo.experiments.reproduce import Panel, Point
from hgzoo.reports import pictures
from hgzoo.reports.curves import Line, draw_lines
from hgzoo.reports.figures import render, style

if TYPE_CHECKING:
    from hgzoo.reports.comparison import Comparison

Plot = Callable[[Axes], None]


def save_figure(
    measured: Comparison, planned: list[tuple[Panel, list[Point]]], stem: Path
) -> list[Path]:
    files = [stem.with_suffix(suffix) for suffix in (".png", ".pdf")]
    with writing(f"a figure to {stem.parent}"):
        stem.parent.mkdir(parents=True, exist_ok=True)
    with style():
        figure = _draw(measured, planned)
        for file in files:
            write_atomically(file, render(figure, file.suffix[1:]))
    return files


def _draw(measured: Comparison, planned: list[tuple[Panel, list[Point]]]) -> Figure:
    plots = [plot for panel, points in planned for plot in _plots(measured, panel, points)]
    columns = min(measured.experiment.columns, len(plots))
    rows = math.ceil(len(plots) / columns)
    figure = Figure((max(3.3 * columns, 5), 0.5 + 2.8 * rows), layout="constrained")
    figure.suptitle(measured.experiment.title)
    for place, plot in enumerate(plots, 1):
        plot(figure.add_subplot(rows, columns, place))
    if scored := [p for panel, points in planned if panel.sweep for p in points]:
        runs = len(scored[0].runs)
        seeds = "one seed" if runs == 1 else f"the mean of {runs} seeds"
        figure.supxlabel(f"Accuracy (%) on {measured.nodes}; {seeds}.", size=9)
    return figure


def _plots(measured: Comparison, panel: Panel, points: list[Point]) -> Iterator[Plot]:
    if panel.kind == "lines":
        yield partial(_lines, measured, panel, points)
    elif panel.kind == "heatmap":
        for _, own in groupby(points, lambda point: point.dataset):
            yield partial(_heatmap, measured, panel, list(own))
    elif panel.kind == "embeddings":
        yield from (partial(pictures.embedding, point) for point in points)
    elif panel.kind == "views":
        yield from pictures.views(points)


def _lines(measured: Comparison, panel: Panel, points: list[Point], axes: Axes) -> None:
    [(parameter, values)] = panel.sweep.items()
    lines = {
        variant or dataset: Line([measured.percents(point) for point in own])
        for (dataset, variant), own in groupby(points, lambda point: (point.dataset, point.variant))
    }
    draw_lines(axes, values, lines)
    axes.set(title=panel.title, xlabel=parameter)
    axes.margins(y=0.25)  # room for the legend
    axes.legend(frameon=False, ncols=3, columnspacing=0.8, handlelength=1.5)


def _heatmap(measured: Comparison, panel: Panel, points: list[Point], axes: Axes) -> None:
    (down, rows), (across, columns) = panel.sweep.items()
    scores = np.reshape(
        [fmean(measured.percents(p) or [math.nan]) for p in points], (-1, len(columns))
    )
    known = np.nan_to_num(scores, nan=np.nanmax(scores, initial=0))
    # A scale of less than three points would paint the noise of one seed.
    low, high = min(known.min(), known.max() - 3), known.max()
    axes.imshow(scores, cmap="Blues", vmin=low, vmax=high, origin="lower", aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        colour = "white" if score > low + 0.6 * (high - low) else "black"
        axes.text(column, row, f"{score:.1f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(columns)), map(str, columns))
    axes.set_yticks(range(len(rows)), map(str, rows))
    axes.set(title=points[0].dataset, xlabel=across, ylabel=down)
