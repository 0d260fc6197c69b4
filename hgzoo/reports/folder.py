"""``hgzoo.report``: everything that can be made from a result folder."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from hgzoo.data.io.paths import user_path, write_atomically, writing
from hgzoo.errors import InputError
from hgzoo.experiments.records import COSTS, tabulate
from hgzoo.experiments.statistics import rankings
from hgzoo.experiments.store import Store
from hgzoo.registry.presets import choose
from hgzoo.reports import latex, plain
from hgzoo.reports.contents import Contents
from hgzoo.reports.tables import BARS

FILES = {
    "latex": "tables.tex",
    "markdown": "tables.md",
    "csv": "runs.csv",
    "bibtex": "references.bib",
    "html": "index.html",
}

Names = str | Iterable[str]


class Report:
    """The latest runs of a folder. It needs neither their models nor their datasets."""

    def __init__(self, folder: str | os.PathLike[str], models: Names, datasets: Names) -> None:
        self._folder = user_path(folder)
        records, self.outdated = Store(folder).latest()
        rows = choose(models, [record.model for record in records], "model")
        columns = choose(datasets, [record.dataset for record in records], "dataset")
        self.records = [r for r in records if r.model in rows and r.dataset in columns]
        if not self.records:
            raise InputError(f"{folder} has no run of those models on those datasets")
        self.records.sort(key=lambda r: (columns.index(r.dataset), rows.index(r.model)))
        self._papers = list(dict.fromkeys(paper for r in self.records for paper in r.papers))

    def text(self, form: str) -> str:
        if form == "csv":
            return plain.to_csv(self._frame())
        if form == "bibtex":
            return latex.to_bibtex(self._papers) + "\n"
        if form == "html":
            from hgzoo.reports.page import to_html  # Matplotlib is slow to import

            return to_html(self.records, self._papers) + "\n"
        tables = Contents(self.records, as_in_papers=form == "latex").tables(efficiency=True)
        write = latex.to_latex if form == "latex" else plain.to_markdown
        return write(*tables) + "\n"

    def write(self) -> list[Path]:
        from hgzoo.reports import curves, figures

        contents, target = Contents(self.records, as_in_papers=True), self._folder / "report"
        files = {name: self.text(form).encode(errors="replace") for form, name in FILES.items()}
        captions = {}
        with figures.style():
            for task, ranks in rankings(contents.boards).items():
                figure = figures.critical_difference(ranks)
                files[f"ranks-{task}.pdf"] = figures.render(figure, "pdf")
                captions[f"ranks-{task}"] = f"Mean ranks in {task}. {BARS}"
            swept = contents.curves()
            names = latex.slugs(" ".join(["curves", *own[0].axes]) for own in swept)
            for name, studies in zip(names, swept, strict=True):
                figure, captions[name] = curves.curves_figure(studies), curves.caption(studies)
                files |= {f"{name}.{form}": figures.render(figure, form) for form in ("pdf", "png")}
        files["report.tex"] = (latex.document(self._papers, captions) + "\n").encode()
        with writing(f"the report to {target}"):
            target.mkdir(exist_ok=True)
            for name, content in files.items():
                write_atomically(target / name, content)
        return [target / name for name in files]

    def _frame(self) -> pd.DataFrame:
        costs = [key for key in COSTS if any(getattr(r, key) is not None for r in self.records)]
        return tabulate(
            self.records,
            lambda r: {key: getattr(r, key) for key in ("model", "dataset", "protocol", "seed")},
            lambda r: (
                {key: getattr(r, key) for key in ("peak_memory_bytes", *costs)}
                | {"params": json.dumps(r.params)}
            ),
        )


def report(
    folder: str | os.PathLike[str], models: Names = "all", datasets: Names = "all"
) -> list[Path]:
    """Writes tables, figures, references and a web page to ``folder/report``; returns the files.

    ``models`` and ``datasets`` choose the rows and columns, and their order.
    """
    return Report(folder, models, datasets).write()
