"""The names of the datasets, and what is known of each before it is loaded."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hgzoo.registry.papers import Paper
from hgzoo.registry.plugins import check_name, claim, registered


@dataclass(frozen=True)
class DatasetInfo:
    """Where a dataset is, and what to know before using it."""

    summary: str
    papers: tuple[Paper, ...]
    source: str
    quirks: str = ""
    layout: str = ""  #: How its files are read; empty for a plugin's dataset.
    files: str = ""  #: ``<owner>/<repo>/<path>``, up to where the files' names differ.
    protocol: str = "per-class:20"
    task: str | None = None  #: That its labels are for, if not the default one.
    level: str = "node"  #: What has those labels.
    title: str = ""  #: How a paper would write its name.


CATALOGUE: dict[str, DatasetInfo] = {}  #: It is filled once ``list_datasets`` has been called.


def register_dataset[Loader: Callable[[], Any]](
    name: str, *, paper: Paper | None = None, title: str = ""
) -> Callable[[Loader], Loader]:
    """Decorates a function that returns the :class:`Dataset` ``name``.

    Reports cite its ``paper``, and LaTeX tables and figures call it ``title``.
    """
    check_name("dataset", name)

    def add(load: Loader) -> Loader:
        claim("dataset", name, load)
        summary = (inspect.getdoc(load) or "").partition("\n")[0]
        CATALOGUE[name] = DatasetInfo(
            summary, (paper,) if paper else (), source=load.__module__, title=title
        )
        return load

    return add


def list_datasets() -> list[str]:
    """The names that :func:`load_dataset` takes."""
    return list(registered("dataset"))
