"""How each member stands among the others of its hyperedge."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.core import Hypergraph
from hgzoo.data.profiles import node_statistics, summary

Array = NDArray[Any]

_MOST_COMPARED = 4  # columns of the memberships' own features


def membership_statistics(hg: Hypergraph) -> Array:
    """``(memberships, d)``: the hyperedge's size, and the node's statistics with its standing."""
    nodes, ids, sizes = hg.members.columns.numpy(), hg.members.rows.numpy(), hg.hyperedge_sizes
    alone = summary(sizes.numpy()[ids] == 1.0, nodes, hg.num_nodes)[:, :1]
    own = np.hstack([node_statistics(hg), alone])[nodes]
    compared = [own[:, [0, 1, 5, 9]]]
    if (features := hg.membership_features) is not None and features.shape[1] <= _MOST_COMPARED:
        compared.append(features.to_dense().numpy())
    parts = sizes.log().numpy()[ids, None], own, standing(np.hstack(compared), ids)
    return np.hstack(parts).astype(np.float32).round(4)


def standing(values: Array, ids: Array) -> Array:
    """``(rows, 4 d)``: for each of the ``(rows, d)`` values, its rank among those with the same
    id, and how far it lies above the mean, the least and the largest of the others."""
    groups, sizes = pd.DataFrame(values).groupby(ids), np.bincount(ids)[ids, None]
    ranks = (groups.rank().to_numpy() - 0.5) / sizes
    others = [(groups.transform("sum").to_numpy() - values) / (sizes - 1).clip(min=1)]
    others += [sign * _largest_other(sign * values, ids) for sign in (-1, 1)]
    return np.hstack([ranks, *(np.where(sizes > 1, values - own, 0) for own in others)])


def _largest_other(values: Array, ids: Array) -> Array:
    def largest(own: Array) -> Array:
        return pd.DataFrame(own).groupby(ids).transform("max").to_numpy()

    is_top = values == (top := largest(values))
    is_alone = is_top & (pd.DataFrame(is_top).groupby(ids).transform("sum").to_numpy() == 1)
    return np.where(is_alone, largest(np.where(is_top, -np.inf, values)), top)
