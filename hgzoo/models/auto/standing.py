"""How each member stands among the others of its hyperedge."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.core import Hypergraph
from hgzoo.data.profiles import node_statistics, summary

Array = NDArray[Any]

_MOST_COMPARED = 4  # columns of the memberships' own features


def node_rows(hg: Hypergraph) -> Array:
    """``(nodes, 10)``: their statistics, and the share of their hyperedges that hold no other."""
    is_alone = hg.hyperedge_sizes.numpy()[hg.members.rows.numpy()] == 1
    shares = summary(is_alone, hg.members.columns.numpy(), hg.num_nodes)[:, :1]
    return np.hstack([node_statistics(hg), shares])


def membership_statistics(hg: Hypergraph, rows: Array, sizes: Array, counts: Array) -> Array:
    """``(memberships, d)``: the hyperedge's size, and the node's row with its ``standing``."""
    own, ids = rows[hg.members.columns.numpy()], hg.members.rows.numpy()
    compared = [own[:, [0, 1, 5, 9]]]  # the degree, the means, and the share
    if (features := hg.membership_features) is not None and features.shape[1] <= _MOST_COMPARED:
        compared.append(features.to_dense().numpy())
    parts = np.log(sizes[ids, None].clip(min=1)), own, standing(np.hstack(compared), ids, counts)
    return np.hstack(parts).astype(np.float32).round(4)


def standing(values: Array, ids: Array, counts: Array) -> Array:
    """``(rows, 4 d)``: each value's rank among the others with the same id, and how far it lies
    above their mean, their least and their largest.

    Args:
        values: ``(rows, d)``.
        counts: whether each row counts as one of the others.
    """
    own, ids = counts[:, None], np.unique(ids, return_inverse=True)[1]
    others = np.bincount(ids, counts)[ids, None] - own
    below = np.column_stack([_below(column, ids, counts) for column in values.T])
    total = pd.DataFrame(values * own).groupby(ids).transform("sum").to_numpy()
    marks = [(total - values * own) / others.clip(min=1)]
    marks += [sign * _largest_other(np.where(own, sign * values, -np.inf), ids) for sign in (-1, 1)]
    gaps = (np.where(others > 0, values - mark, 0) for mark in marks)
    return np.hstack([(below + 0.5 * ~own) / (others + 1), *gaps])


def _below(values: Array, ids: Array, counts: Array) -> Array:
    """How many rows with the same id count and have a smaller value. An equal one is a half."""
    distinct, codes = np.unique(values, return_inverse=True)
    keys = ids * len(distinct) + codes
    known = np.sort(keys[counts])
    middle = (known.searchsorted(keys) + known.searchsorted(keys, "right")) / 2
    return middle - known.searchsorted(ids * len(distinct))


def _largest_other(values: Array, ids: Array) -> Array:
    def largest(own: Array) -> Array:
        return pd.DataFrame(own).groupby(ids).transform("max").to_numpy()

    is_top = values == (top := largest(values))
    is_alone = is_top & (pd.DataFrame(is_top).groupby(ids).transform("sum").to_numpy() == 1)
    return np.where(is_alone, largest(np.where(is_top, -np.inf, values)), top)
