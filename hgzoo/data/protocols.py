"""Protocols: rules that draw a split from the labelled nodes."""

import re
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgzoo.data.split import Positions, Split
from hgzoo.errors import InputError

PUBLISHED = "published"
FOLDS = 5  #: Of a cross-validation, by default.

_FRACTION = r"(\d*\.?\d+)"


def tidy_protocol(protocol: str) -> str:
    """The spelling in which protocols are compared."""
    return str(protocol).lower().replace(" ", "").replace("_", "-")


def in_development(nodes: Positions) -> NDArray[np.bool_]:
    """The fifth of the nodes on which presets are chosen where there are no validation labels."""
    return nodes % 5 == 0


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be an integer from 0 up, not {seed!r}")


def draw_split(
    protocol: str, nodes: Positions, labels: NDArray[Any], seed: int, dataset: str
) -> Split:
    """Splits ``nodes``, whose labels are ``labels``; those left over are the test nodes."""
    order = np.random.default_rng(seed).permutation(len(nodes))
    nodes = nodes[order]
    classes, codes, sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
    rank = np.empty_like(codes)  # each node's turn within its class
    turns = np.arange(len(nodes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rank[np.argsort(codes, kind="stable")] = turns

    if match := re.fullmatch(r"per-class:([1-9]\d*)", tidy_protocol(protocol)):
        count = int(match[1])
        if sizes.min() < count:
            raise InputError(
                f"{protocol} needs {count} nodes of each class, "
                f"but class {classes.tolist()[sizes.argmin()]!r} has {sizes.min()} in {dataset}"
            )
        train, val, test = nodes[rank < count], nodes[:0], nodes[rank >= count]
    elif match := re.fullmatch(rf"ratio:{_FRACTION}(?:/{_FRACTION})?", tidy_protocol(protocol)):
        train_share, val_share = float(match[1]), float(match[2] or 0)
        if train_share == 0 or train_share + val_share >= 1:
            raise InputError(f"{protocol} needs fractions above 0 that add up to less than 1")
        nodes = np.concatenate([nodes[rank == 0], nodes[rank > 0]])  # one of each class first
        num_train = max(round(train_share * len(nodes)), len(classes))
        train, val, test = np.split(nodes, [num_train, num_train + round(val_share * len(nodes))])
    else:
        raise InputError(
            f"unknown protocol {protocol!r}; use per-class:K, ratio:TRAIN, ratio:TRAIN/VAL or "
            "published, as in per-class:20 or ratio:0.5/0.25"
        )
    if not len(test):
        raise InputError(f"{protocol} leaves none of the {len(nodes)} labelled nodes for testing")
    return Split(train=np.sort(train), val=np.sort(val), test=np.sort(test))


def stratified_folds(
    nodes: Positions, labels: NDArray[Any], folds: int, seed: int
) -> list[Positions]:
    """A class's only label always trains, so every fold sees every class. There may be none."""
    order = np.random.default_rng(seed).permutation(len(nodes))
    _, codes, sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
    by_class = np.argsort(codes, kind="stable")
    dealt = nodes[order][by_class][sizes[codes[by_class]] > 1]
    return [np.sort(dealt[fold::folds]) for fold in range(min(folds, len(dealt)))]
