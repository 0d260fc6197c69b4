"""The HTML page: one file, which loads nothing."""

import base64
from collections.abc import Iterable
from dataclasses import replace

import jinja2
from matplotlib.figure import Figure

from hgzoo.experiments.records import Record
from hgzoo.experiments.statistics import Leaderboard, rankings
from hgzoo.registry.papers import Paper, distinct
from hgzoo.reports import figures
from hgzoo.reports.contents import Contents
from hgzoo.reports.curves import caption, curves_figure
from hgzoo.reports.efficiency import efficiency_tables
from hgzoo.reports.studies import Study
from hgzoo.reports.tables import BARS, Entry, ReportTable, dataset_tables, overviews


def to_html(records: list[Record], papers: Iterable[Paper]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    versions: dict[str, set[str]] = {}
    for record in records:
        for library, version in record.versions.items():
            versions.setdefault(library, set()).add(version)
    contents = Contents(records)
    boards = contents.boards
    with figures.style():
        return templates.get_template("page.html").render(
            runs=len(records),
            overviews=overviews(boards),
            ranks={t: _image(figures.critical_difference(r)) for t, r in rankings(boards).items()},
            bars=BARS,
            sections=[_section(board) for board in boards],
            sweeps=_sweeps(contents),
            versions={library: " and ".join(sorted(found)) for library, found in versions.items()},
            papers=distinct(papers),
        )


def _section(board: Leaderboard) -> dict[str, object]:
    scored = any(cell.good for cell in board.cells.values())
    curves = figures.learning_curves(board)
    return {
        "board": board,
        "name": board.dataset + f", {board.task}" * (not board.style.has_quotes),
        "tables": [_detailed(board), *dataset_tables(board)[1:], *efficiency_tables(board)],
        "trade_off": _image(figures.score_against_time(board)) if scored else None,
        "curves": _image(curves) if curves else None,
        "failures": _failures(board),
    }


def _sweeps(contents: Contents) -> list[dict[str, object]]:
    by_axes: dict[tuple[str, ...], list[Study]] = {}
    for study in contents.studies:
        by_axes.setdefault(study.axes, []).append(study)
    return [
        {
            "name": "By " + " and ".join(axes),
            "figures": {
                _image(curves_figure(own)): caption(own)
                for own in contents.curves()
                if own[0].axes == axes
            },
            "tables": [table for study in studies for table in study.tables()],
            "costs": [table for study in studies for table in efficiency_tables(study.board)],
            "failures": [failure for study in studies for failure in _failures(study.board)],
        }
        for axes, studies in by_axes.items()
    ]


def _failures(board: Leaderboard) -> list[tuple[str, str]]:
    return [(m, s) for m, cell in board.cells.items() for s in dict.fromkeys(cell.failures)]


def _detailed(board: Leaderboard) -> ReportTable:
    table, p_values, rows = dataset_tables(board)[0], board.p_values(), []
    for row, (model, cell) in zip(table.rows, board.cells.items(), strict=True):
        p = Entry(f"{p_values[model]:.2g}", p_values[model]) if model in p_values else Entry("-")
        rows.append([*row, p, Entry(str(len(cell.good)), len(cell.good))])
    return replace(table, header=[*table.header, "Holm's p", "Runs"], rows=rows)


def _image(figure: Figure) -> str:
    """As an image, an SVG can run no script and clash with no other's ids."""
    return "data:image/svg+xml;base64," + base64.b64encode(figures.render(figure, "svg")).decode()
