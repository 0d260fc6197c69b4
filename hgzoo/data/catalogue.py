"""The datasets that can be loaded by name. ``catalogue.toml`` describes them."""

import copy
import tomllib
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from hgzoo.data import cora, upstream
from hgzoo.data.cache import cached
from hgzoo.data.dataset import Dataset
from hgzoo.data.split import Split
from hgzoo.names import resolve

_READERS = {
    "hypergcn": upstream.read_hypergcn,
    "planetoid": upstream.read_planetoid,
    "lists": upstream.read_lists,
}


@dataclass(frozen=True)
class Entry:
    """Where a dataset is, and what to know before using it."""

    summary: str
    layout: str  #: A key of ``_READERS``, or ``bundled``.
    files: str  #: ``<owner>/<repo>/<path>``, up to where the files' names differ.
    source: str
    citation: str
    quirks: str
    protocol: str = "per-class:20"


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
CATALOGUE = {name: Entry(**table) for name, table in _TABLES.items()}


def list_datasets() -> list[str]:
    """The names that :func:`load_dataset` takes."""
    return list(CATALOGUE)


def load_dataset(name: str) -> Dataset:
    """A dataset of the catalogue, downloaded on first use.

    Its hypergraph is built once in a process, and shared.
    """
    return copy.copy(_load(resolve(name, CATALOGUE, "dataset")))


@cache
def _load(name: str) -> Dataset:
    entry = CATALOGUE[name]
    create = partial(Dataset, name=name, protocol=entry.protocol)
    if entry.layout == "bundled":
        return create(*cora.read(), published=partial(_splits_of_bundled, name))
    arrays = cached(name, partial(_READERS[entry.layout], entry.files))
    hg, labels = upstream.to_hypergraph(arrays), upstream.to_labels(arrays)
    return create(hg, labels, published=upstream.to_splits(arrays))


def _splits_of_bundled(name: str) -> list[Split]:
    read = partial(upstream.read_hypergcn_splits, CATALOGUE[name].files)
    return upstream.to_splits(cached(f"{name}-splits", read))
