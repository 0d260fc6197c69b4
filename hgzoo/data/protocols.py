"""Protocols: rules that draw a split from the labelled nodes, or other items."""

import re
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.data.split import Positions, Split
from hgzoo.errors import InputError

PUBLISHED = "published"
RANDOM = "random-"  #: Before a protocol: each item is drawn on its own, apart from its copies.
INDUCTIVE = "inductive-"  #: Before any other: a fit does not see the test nodes.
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
    protocol: str,
    nodes: Positions,
    labels: NDArray[Any],
    seed: int,
    dataset: str,
    blocks: NDArray[np.intp] | None = None,
) -> Split:
    """Splits ``nodes``, whose labels are ``labels``; those left over are the test nodes.

    Those with the same number in ``blocks``, which has one for each of them, stay in one part.
    """
    rule = tidy_protocol(protocol).removeprefix(RANDOM)
    blocks = blocks if rule == tidy_protocol(protocol) else None
    if match := re.fullmatch(r"folds:([2-9]|[1-9]\d+)", rule):
        shuffle, turn = divmod(seed, count := int(match[1]))
        held = stratified_folds(nodes, labels, count, shuffle, blocks)
        if len(held) < count:
            raise InputError(f"{dataset} has too few labels that are apart for {protocol}")
        return Split(train=np.setdiff1d(nodes, held[turn]), test=held[turn])

    order = _shuffled(len(nodes), blocks, seed)
    classes, codes, sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
    rank = np.empty_like(codes)  # each node's turn within its class
    turns = np.arange(len(nodes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    rank[np.argsort(codes, kind="stable")] = turns

    if match := re.fullmatch(r"per-class:([1-9]\d*)(?:/(\d+))?", rule):
        count = int(match[1]) + int(match[2] or 0)
        if sizes.min() < count:
            raise InputError(
                f"{protocol} needs {count} nodes of each class, "
                f"but class {classes.tolist()[sizes.argmin()]!r} has {sizes.min()} in {dataset}"
            )
        parts = np.digitize(rank, (int(match[1]), count))
    elif match := re.fullmatch(rf"ratio:{_FRACTION}(?:/{_FRACTION})?", rule):
        train_share, val_share = float(match[1]), float(match[2] or 0)
        if train_share == 0 or train_share + val_share >= 1:
            raise InputError(f"{protocol} needs fractions above 0 that add up to less than 1")
        order = np.concatenate([order[rank == 0], order[rank > 0]])  # one of each class first
        num_train = max(round(train_share * len(nodes)), len(classes))
        ends = num_train, num_train + round(val_share * len(nodes))
        parts = np.digitize(np.arange(len(nodes)), ends)
    else:
        raise InputError(
            f"unknown protocol {protocol!r}; use per-class:K, per-class:K/VAL, ratio:TRAIN, "
            "ratio:TRAIN/VAL, folds:K or published, as in per-class:20 or inductive-ratio:0.5/0.25"
        )
    if blocks is not None:
        parts = pd.Series(parts).groupby(blocks[order]).transform("min").to_numpy()
    train, val, test = (np.sort(nodes[order[parts == part]]) for part in range(3))
    if not len(test):
        hint = "" if blocks is None else f"; {RANDOM}{rule} parts those that belong together"
        raise InputError(
            f"{protocol} leaves none of the {len(nodes)} labelled nodes for testing{hint}"
        )
    return Split(train=train, val=val, test=test)


def stratified_folds(
    nodes: Positions,
    labels: NDArray[Any],
    folds: int,
    seed: int,
    blocks: NDArray[np.intp] | None = None,
) -> list[Positions]:
    """Every fold's training part has every class, so a class's only label always trains.

    There may be no fold. ``blocks`` are as for :func:`draw_split`.
    """
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if blocks is None:
        order = _shuffled(len(nodes), None, seed)
        order = order[np.argsort(codes[order], kind="stable")]
        dealt = nodes[order][sizes[codes[order]] > 1]
        return [np.sort(dealt[fold::folds]) for fold in range(min(folds, len(dealt)))]

    # A block goes by its rarest class, and each class is cut into parts of about equal size.
    order = _shuffled(len(nodes), blocks, seed)
    own = pd.factorize(blocks[order])[0]
    strata = pd.Series(codes[order]).iloc[np.argsort(sizes[codes[order]], kind="stable")]
    strata = strata.groupby(own[strata.index]).first()
    counts = pd.Series(np.bincount(own))
    middles = (counts.groupby(strata).cumsum() - counts / 2) / counts.groupby(strata).transform(
        "sum"
    )
    numbers = np.empty(len(nodes), np.intp)
    numbers[order] = ((folds * middles).astype(int) + strata).to_numpy()[own] % folds
    found = []
    for is_held in (numbers == fold for fold in range(folds)):
        is_last = (np.bincount(codes, is_held) == sizes)[codes]
        found.append(np.sort(nodes[is_held & ~np.isin(blocks, blocks[is_last])]))
    return [fold for fold in found if len(fold)]


def _shuffled(count: int, blocks: NDArray[np.intp] | None, seed: int) -> NDArray[np.intp]:
    """Places in a random order, in which those of a block follow each other."""
    rng = np.random.default_rng(seed)
    if blocks is None:
        return rng.permutation(count)
    distinct, own = np.unique(blocks, return_inverse=True)
    return np.argsort(rng.permutation(len(distinct))[own], kind="stable")
