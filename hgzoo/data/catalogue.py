"""The datasets that can be loaded by name: those of ``catalogue.toml``, and registered ones."""

import copy
import sys
import tomllib
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import Any

from hgzoo.data import cora, upstream
from hgzoo.data.cache import cached
from hgzoo.data.dataset import Dataset
from hgzoo.data.label_features import noisy_labels
from hgzoo.data.split import Split
from hgzoo.errors import DownloadError
from hgzoo.registry.datasets import (
    CATALOGUE,
    DatasetInfo,
    catalogue_name,
    noise_level,
    resolve_dataset,
)
from hgzoo.registry.papers import Paper
from hgzoo.registry.plugins import REGISTERED, claim, explain

_READERS = {
    "hypergcn": upstream.read_hypergcn,
    "planetoid": upstream.read_planetoid,
    "lists": upstream.read_lists,
    "tag-lists": upstream.read_tag_lists,
    "hic": upstream.read_hic,
    "cooking": upstream.read_cooking,
    "coloured": upstream.read_coloured,
    "edge-dependent": upstream.read_edge_dependent,
}


def load_dataset(name: str) -> Dataset:
    """The dataset ``name``; one of the catalogue is downloaded on first use.

    Its hypergraph is built once in a process, and shared. Where the features are the labels plus
    noise, the name may end in that noise's standard deviation, as ``house-100:0.6`` does.
    """
    name = resolve_dataset(name)
    return copy.copy(_load(name, REGISTERED["dataset"][catalogue_name(name)]))


@cache
def _load(name: str, load: Callable[..., Dataset]) -> Dataset:
    if load is _read_shipped:
        return load(name)
    try:
        with redirect_stdout(sys.stderr):
            data = copy.copy(load())
        if not isinstance(data, Dataset):
            raise TypeError(f"{load.__name__} returned a {type(data).__name__}, not a Dataset")
    except Exception as error:  # like a failed download, it costs a table only its own runs
        raise DownloadError(f"the dataset {name} could not be loaded: {explain(error)}") from error
    data.name = name
    return data


def _read_shipped(name: str) -> Dataset:
    stem, noise = catalogue_name(name), noise_level(name)
    entry = CATALOGUE[stem]
    create = partial(
        Dataset, name=name, protocol=entry.protocol, task=entry.task, level=entry.level
    )
    if entry.noised:
        plain = load_dataset(entry.noised)
        hg = plain.hypergraph.with_features(noisy_labels(plain.labels, noise))
        return create(hg, plain.labels)
    fetch_splits = partial(_fetch_splits, name)
    if entry.layout == "bundled":
        return create(*cora.read(), published=fetch_splits)
    arrays = cached(name, partial(_READERS[entry.layout], entry.files))
    hg, labels = upstream.to_hypergraph(arrays), upstream.to_labels(arrays)
    splits = upstream.to_splits(arrays)
    is_apart = entry.layout == "hypergcn" and not splits
    return create(hg, labels, published=fetch_splits if is_apart else splits)


def _fetch_splits(name: str) -> list[Split]:
    read = partial(upstream.read_hypergcn_splits, CATALOGUE[name].files)
    return upstream.to_splits(cached(f"{name}-splits", read))


def _tables(stem: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{stem}.toml").read_text(encoding="utf-8"))


def _register_shipped() -> None:
    papers = {key: Paper(**table) for key, table in _tables("papers").items()}
    tables = _tables("catalogue")
    for name, own in tables.items():
        table = tables.get(own.get("noised"), {}) | own
        claim("dataset", name, _read_shipped)
        CATALOGUE[name] = DatasetInfo(
            **table | {"papers": tuple(papers[k] for k in table["papers"])}
        )


_register_shipped()
