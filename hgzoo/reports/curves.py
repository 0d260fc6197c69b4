"""Figures of a sweep: a score against a parameter, or against the level of a perturbation."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hgzoo.data.io.paths import user_path, write_atomically, writing
from hgzoo.experiments.records import OK, Record, as_text
from hgzoo.reports.contents import Contents
from hgzoo.reports.figures import render, style
from hgzoo.reports.naming import setting
from hgzoo.reports.studies import Study, are_numbers

_MARKERS = "os^Dv<>PX"  # nine, so that they pair with the ten colours in ninety ways
_MOST_TICKS = 12


class Line(NamedTuple):
    """The scores of the runs at each value of an axis, in the unit that is shown."""

    scores: Sequence[Sequence[float]]
    is_constant: bool = False  #: The axis does not apply to its model.


def draw_lines(
    axes: Axes, values: Sequence[Any], lines: Mapping[str, Line], order: Sequence[str] = ()
) -> dict[str, Any]:
    """Draws means and standard deviations, and returns what a legend shows for each name.

    The place of a name in ``order`` sets its look, so that several panels can agree.
    """
    drawn: dict[str, Any] = {}
    varied = [name for name, line in lines.items() if not line.is_constant]
    is_curve = are_numbers(values)
    places = np.array(values if is_curve else range(len(values)), float)
    looks = {name: look for name, *look in zip(order or lines, cycle(range(10)), cycle(_MARKERS))}
    for name, line in lines.items():
        means = np.array([fmean(own) if own else math.nan for own in line.scores])
        spreads = np.array([stdev(own) if own[1:] else 0 for own in line.scores])
        look: dict[str, Any] = {
            "color": f"C{looks[name][0]}",
            "marker": looks[name][1],
            "markersize": 4,
        }
        if line.is_constant and not is_curve:
            drawn[name] = axes.axhline(means[0], color=look["color"], linestyle="--", label=name)
            continue
        if not is_curve:  # side by side, so that the bars do not hide each other
            shift = 0.5 * ((varied.index(name) + 0.5) / len(varied) - 0.5)
            drawn[name] = axes.errorbar(
                places + shift, means, spreads, linestyle="", label=name, **look
            )
            continue
        if line.is_constant:
            look |= {"marker": "", "linestyle": "--"}
        is_known = ~np.isnan(means)  # models may be swept over different values
        x, means, spreads = places[is_known], means[is_known], spreads[is_known]
        [drawn[name]] = axes.plot(x, means, label=name, **look)
        axes.fill_between(
            x, means - spreads, means + spreads, color=look["color"], alpha=0.13, lw=0
        )
    if is_curve and _are_geometric(places):
        axes.set_xscale("log")
    if not is_curve or len(values) <= _MOST_TICKS:
        axes.set_xticks(places, map(as_text, values))
        axes.minorticks_off()
    if not is_curve:
        axes.set_xlim(-0.5, len(values) - 0.5)
    axes.grid(axis="y", color="#e6e6e6")
    return drawn


def curves_figure(studies: list[Study]) -> Figure:
    """A panel for each dataset, and for each combination of the axes that are not drawn."""
    axis = studies[0].curve_axis or studies[0].axes[-1]
    panels = [panel for study in studies for panel in _panels(study, axis)]
    names = list(dict.fromkeys(name for *_, lines in panels for name in lines))
    columns = len(panels) if len(panels) < 4 else 2 if len(panels) == 4 else 3
    rows, stacks = math.ceil(len(panels) / columns), math.ceil(len(names) / 16)
    key = stacks * (0.7 + 0.075 * max(map(len, names)))
    figure = Figure((3.8 * columns + key, 3.1 * rows), layout="constrained")
    handles: dict[str, Any] = {}
    for place, (title, values, lines) in enumerate(panels, 1):
        shared = figure.axes[0] if figure.axes and len(studies) == 1 else None
        axes = figure.add_subplot(rows, columns, place, sharey=shared)
        handles |= draw_lines(axes, values, lines, names)
        axes.set(xlabel=axis, ylabel=studies[0].records[0].metric.header)
        axes.set_title(title, size=9)
    figure.legend(
        [*handles.values()], [*handles], loc="outside right upper", frameon=False, ncols=stacks
    )
    return figure


def caption(studies: list[Study]) -> str:
    """Of their ``curves_figure``."""
    axis = studies[0].curve_axis
    text = "Lines are means over the runs, and bands their standard deviations."
    if any(axis not in r.varied for study in studies for r in study.records):
        text += " A model with a dashed line was not varied."
    return f"{studies[0].records[0].metric.title} against {axis}. {text}"


def save_curves(records: Iterable[Record], path: str | os.PathLike[str]) -> None:
    """Draws the one sweep of the ``records``, in the format that ``path`` ends in."""
    file = user_path(path)
    with style():
        figure = curves_figure(Contents(records, as_in_papers=True).studies)
        content = render(figure, file.suffix[1:].lower())
    with writing(f"a figure to {file}"):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content)


def _panels(study: Study, axis: str) -> Iterable[tuple[str, list[Any], dict[str, Line]]]:
    """Several models are compared within a panel, and so are the settings of a single one."""
    naming, values, first = study.naming, study.values(axis), study.records[0]
    title = f"{naming.dataset(first)}, {first.protocol}"
    is_alone = len({r.model for r in study.records}) == 1
    others = [{k: v for k, v in r.varied.items() if k != axis} for r in study.records]
    distinct = list({repr(own): own for own in others}.values())
    # A model that lacks some of those axes is in every panel that agrees on the rest.
    fullest = [a for a in distinct if not any(a != b and _within(a, b) for b in distinct)]
    for chosen in [None] if is_alone else fullest:
        by_line: dict[str, list[Record]] = {}
        for record, own in zip(study.records, others, strict=True):
            if chosen is None or _within(own, chosen):
                name = naming.row(record, without=axis) if is_alone else naming.model(record)
                by_line.setdefault(name, []).append(record)
        lines = {name: _line(own, axis, values) for name, own in by_line.items()}
        yield "\n".join(filter(None, [title, setting(chosen or {})])), values, lines


def _within(part: dict[str, Any], whole: dict[str, Any]) -> bool:
    return all(key in whole and whole[key] == value for key, value in part.items())


def _line(records: list[Record], axis: str, values: list[Any]) -> Line:
    good = [record for record in records if record.status == OK]
    scores = [
        [r.metric.scale * r.score for r in good if r.varied.get(axis, value) == value]
        for value in values
    ]
    return Line(scores, axis not in records[0].varied)


def _are_geometric(values: Any) -> bool:
    """Whether they are more evenly spaced on a logarithmic axis, as 1, 2, 4, 8 are."""
    if len(values) < 3 or values.min() <= 0:
        return False
    linear, logarithmic = np.diff(values), np.diff(np.log(values))
    return bool(logarithmic.std() / abs(logarithmic.mean()) < linear.std() / abs(linear.mean()))
