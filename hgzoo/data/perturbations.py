"""Seeded damage to features, memberships or training labels, for experiments on robustness."""

import math
import zlib
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.random import Generator
from numpy.typing import NDArray

from hgzoo.core import Hypergraph, densified
from hgzoo.core.inputs import to_array
from hgzoo.data.dataset import Dataset
from hgzoo.data.levels import boundaries_of
from hgzoo.data.positional import PositionalEncoding
from hgzoo.data.protocols import check_seed
from hgzoo.data.split import Split
from hgzoo.errors import InputError
from hgzoo.registry.names import resolve


def perturb(
    data: Dataset, split: Split, levels: Mapping[str, float], seed: int = 0
) -> tuple[Dataset, Split]:
    """Damaged copies of ``data`` and ``split``. No validation or test label is read or changed.

    Args:
        data: the dataset, and ``split`` is one of its splits.
        levels: by name, such as ``{"label-noise": 0.2}``. The names are ``feature-mask``,
            ``feature-noise``, ``membership-drop``, ``membership-add``, ``label-drop`` and
            ``label-noise``, and they are applied in that order.
        seed: of the damage. With one seed, a higher level includes the damage of a lower one.
    """
    check_seed(seed)
    checked = dict(checked_level(*entry) for entry in levels.items())
    for name, perturbation in PERTURBATIONS.items():
        if level := checked.get(name):
            check_applies(name, data)
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            data, split = perturbation.apply(data, split, level, rng)
    return data, split


def checked_level(name: str, level: Any) -> tuple[str, float]:
    """The spelling of a perturbation's ``name``, and its ``level`` as a number."""
    name = resolve(name, PERTURBATIONS, "perturbation")
    try:
        number = float(level)
    except (TypeError, ValueError):
        number = math.nan
    most = PERTURBATIONS[name].most
    if not 0 <= number <= most:
        raise InputError(f"{name} takes a number from 0 to {most}, such as 0.2, not {level!r}")
    return name, number


def check_applies(name: str, data: Dataset) -> None:
    """Refuses a perturbation that would do nothing to ``data``, or would change the answers."""
    target, task = PERTURBATIONS[name].target, data.resolved_task
    if target == "features" and data.hypergraph.features is None:
        raise InputError(f"{name} needs features of nodes, and {data.name} has none")
    if target == "features" and task.hides_hyperedges:
        raise InputError(
            f"{name} could disguise features that give the answers of {task.name} away"
        )
    if target == "memberships" and (task.hides_hyperedges or data.level == "membership"):
        raise InputError(f"{name} would change what is to be predicted on {data.name}")
    if target == "labels" and not task.is_supervised:
        raise InputError(f"{name} needs training labels, and {task.name} has none")


Damaged = tuple[Dataset, Split]


def _mask_features(data: Dataset, split: Split, share: float, rng: Generator) -> Damaged:
    """Sets that share of the values that are not zero to zero."""
    x = to_array(data.hypergraph.features).copy()
    values = x.data if sp.issparse(x) else x.reshape(-1)
    filled = np.flatnonzero(values)
    values[filled[_some(len(filled), share, rng)]] = 0
    return _with_features(data, x), split


def _add_noise(data: Dataset, split: Split, scale: float, rng: Generator) -> Damaged:
    """Adds Gaussian noise of ``scale`` times each column's standard deviation."""
    assert data.hypergraph.features is not None
    x = to_array(densified(data.hypergraph.features, "use feature-mask, which keeps them sparse"))
    noise = rng.standard_normal(x.shape, np.float32)
    noise *= scale * x.std(axis=0, dtype=np.float64)
    return _with_features(data, x + noise), split


def _drop_memberships(data: Dataset, split: Split, share: float, rng: Generator) -> Damaged:
    incidence = data.hypergraph.incidence()
    incidence.data[_some(incidence.nnz, share, rng)] = 0
    incidence.eliminate_zeros()
    return _with_incidence(data, incidence), split


def _add_memberships(data: Dataset, split: Split, share: float, rng: Generator) -> Damaged:
    """Joins random nodes to random hyperedges, within their hypergraph if it is one of a batch."""
    hg, width = data.hypergraph, data.hypergraph.num_hyperedges
    of_nodes, of_hyperedges = boundaries_of(hg)
    by_hypergraph, sizes = np.argsort(of_nodes, kind="stable"), np.bincount(of_nodes)
    starts, choices = sizes.cumsum() - sizes, sizes[of_hyperedges]
    # Each possible pair has a number, which counts through the choices of each hyperedge in turn.
    ends, entries = choices.cumsum(), hg.incidence().tocoo()
    total = min(round((1 + share) * entries.nnz), choices.sum())
    pairs = entries.row.astype(np.int64) * width + entries.col
    while len(pairs) < total:
        numbers = rng.integers(ends[-1], size=max(entries.nnz, 1_000))
        hyperedges = ends.searchsorted(numbers, "right")
        turns = numbers - (ends - choices)[hyperedges]
        nodes = by_hypergraph[starts[of_hyperedges[hyperedges]] + turns]
        pairs = pd.unique(np.append(pairs, nodes * width + hyperedges))[:total]
    ones = np.ones(len(pairs), np.float32), np.divmod(pairs, max(width, 1))
    return _with_incidence(data, sp.csr_array(ones, shape=entries.shape)), split


def _drop_labels(data: Dataset, split: Split, share: float, rng: Generator) -> Damaged:
    """Takes that share of each class out of the training part, but leaves every class a label."""
    strata = data.resolved_task.labels.strata(data.labels_of(split.train))
    order = rng.permutation(len(split.train))
    by_class = pd.Series(order).groupby(strata[order])
    keeps = ((1 - share) * by_class.transform("size")).round().clip(lower=1)
    return data, split.replaced(train=split.train[np.sort(order[by_class.cumcount() < keeps])])


def _flip_labels(data: Dataset, split: Split, share: float, rng: Generator) -> Damaged:
    """Gives that share of the training items any other of the training labels, each as likely."""
    data.labels_of(split.train)  # refuses a split with an unlabelled item
    codes, distinct = pd.factorize(data.labels[split.train])
    if len(distinct) < 2:
        raise InputError("label-noise needs two different training labels")
    others = (codes + rng.integers(1, len(distinct), len(codes))) % len(distinct)
    flipped, labels = _some(len(codes), share, rng), data.labels.copy()
    labels[split.train[flipped]] = distinct[others[flipped]]
    return data.replaced(data.hypergraph, labels), split


def _some(count: int, share: float, rng: Generator) -> NDArray[np.intp]:
    return rng.permutation(count)[: round(share * count)]


def _with_features(data: Dataset, x: Any) -> Dataset:
    hg = data.hypergraph
    return data.replaced(hg.with_features(x).annotated(hg.positional_encoding, None), data.labels)


def _with_incidence(data: Dataset, incidence: sp.csr_array) -> Dataset:
    """A positional encoding is worked out again, or it would show the undamaged hyperedges."""
    hg: Hypergraph = data.hypergraph.with_incidence(incidence)
    if data.hypergraph.positional_encoding is not None:
        encoding = PositionalEncoding.learn(incidence, to_array(hg.features))
        hg = hg.annotated(encoding.transform(incidence) if encoding else None, None)
    return data.replaced(hg, data.labels)


class Perturbation(NamedTuple):
    apply: Callable[[Dataset, Split, float, Generator], Damaged]
    target: Literal["features", "memberships", "labels"]
    most: int = 1  #: Its highest level.


PERTURBATIONS = {
    "feature-mask": Perturbation(_mask_features, "features"),
    "feature-noise": Perturbation(_add_noise, "features", 100),
    "membership-drop": Perturbation(_drop_memberships, "memberships"),
    "membership-add": Perturbation(_add_memberships, "memberships", 10),
    "label-drop": Perturbation(_drop_labels, "labels"),
    "label-noise": Perturbation(_flip_labels, "labels"),
}
