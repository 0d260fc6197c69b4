"""Generated data with a plain rule on each level."""

import numpy as np

from hgzoo import Dataset, Hypergraph

LEVELS = ("hyperedge", "membership", "hypergraph")


def as_kind(classes, task):
    """The same rule as a class, a number or several labels."""
    if task == "regression":
        return [3.0 * own + 10 for own in classes]
    return [["a", "b"][: own + 1] if task == "multi-label" else "ab"[own] for own in classes]


def ordered(members, shuffle):
    return np.random.default_rng(shuffle).permutation(members).tolist() if shuffle else members


def example(level, task="classification", shuffle=0, count=120, seed=0):
    """With ``shuffle``, the members of each hyperedge are listed in another order."""
    rng = np.random.default_rng(seed)
    classes = rng.permutation(np.arange(count) % 2)
    if level == "hypergraph":  # of pairs, or of fours
        parts = []
        for own in classes:
            n = rng.integers(6, 10)
            edges = [rng.choice(n, 2 + 2 * own, replace=False) for _ in range(rng.integers(4, 9))]
            parts.append(Hypergraph([ordered(e, shuffle) for e in edges], int(n)))
        return Dataset(Hypergraph.batch(parts), as_kind(classes, task), level=level, task=task)
    if level == "hyperedge":  # from the first fifteen nodes, or from the others
        edges = [(15 * own + rng.choice(15, 4, replace=False)).tolist() for own in classes]
        labels = as_kind(classes, task)
    else:  # one of the first five nodes leads, and is listed first
        edges = [
            [int(rng.integers(5)), *rng.choice(range(5, 30), 2, False).tolist()] for _ in classes
        ]
        pairs = [(e, v) for e, members in enumerate(edges) for v in members]
        labels = dict(zip(pairs, as_kind([int(v < 5) for _, v in pairs], task), strict=True))
    hg = Hypergraph([ordered(e, shuffle + k * bool(shuffle)) for k, e in enumerate(edges)], 30)
    return Dataset(hg, labels, level=level, task=task)
