"""The names of the datasets, and what is known of each before it is loaded."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from hgzoo.errors import InputError
from hgzoo.registry.names import resolve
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
    noised: str = ""  #: The dataset to which it adds features that are its labels plus noise.


DEFAULT_NOISE = 1.0  #: The standard deviation of that noise, unless the name gives another.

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


def resolve_dataset(name: str) -> str:
    """The usual spelling of a dataset's ``name``, which may end in a noise level, as ``:0.6``."""
    if not isinstance(name, str) or ":" not in name:
        return resolve(name, list_datasets(), "dataset")
    stem, _, level = name.partition(":")
    if not CATALOGUE[stem := resolve(stem, list_datasets(), "dataset")].noised:
        raise InputError(f"{stem} takes no noise level, since its features are not made of noise")
    if not re.fullmatch(r"\s*\d*\.?\d+\s*", level):
        raise InputError(f"the noise of {stem} must be a number such as 0.6, not {level!r}")
    noise = float(level)
    return stem if noise == DEFAULT_NOISE else f"{stem}:{Decimal(str(noise)).normalize():f}"


def catalogue_name(name: str) -> str:
    """A dataset's ``name`` without any noise level."""
    return name.partition(":")[0]


def noise_level(name: str) -> float:
    """That of a dataset whose ``name`` is in its usual spelling."""
    return float(name.partition(":")[2] or DEFAULT_NOISE)


def catalogue_entry(name: str) -> DatasetInfo:
    """What is known of a listed dataset whose ``name`` is in its usual spelling."""
    return CATALOGUE[catalogue_name(name)]


def dataset_info(name: str) -> DatasetInfo | None:
    """What is known of the dataset that tables call ``name``; None if it is a user's own."""
    if catalogue_name(name) not in registered("dataset"):
        return None
    try:
        return catalogue_entry(name) if resolve_dataset(name) == name else None
    except InputError:  # what follows the colon is no noise level
        return None
