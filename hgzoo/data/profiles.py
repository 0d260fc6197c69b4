"""Features for nodes that have none: their ids, or profiles that suit any hypergraph."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Hypergraph, derived
from hgzoo.core.attributes import selection, side_by_side

_EXACT, _BUCKETS = 16, 32  # counts up to the first have a column each; then two a doubling


def degree_indicators(hg: Hypergraph) -> sp.csr_array:
    """``(nodes, 64)``: one-hot degrees, and the share of a node's hyperedges of each size."""
    incidence = hg.incidence()
    degrees = incidence.sum(axis=1)
    sizes = sp.diags_array(1 / degrees.clip(min=1)) @ incidence @ one_hot(incidence.sum(axis=0))
    return sp.hstack([one_hot(degrees), sizes], "csr", dtype=np.float32)


@derived
def with_profiles(hg: Hypergraph) -> Hypergraph:
    """With :func:`degree_indicators` and :func:`node_statistics` as its features."""
    return hg.with_features(side_by_side([degree_indicators(hg), node_statistics(hg)]))


@derived
def with_ids(hg: Hypergraph, count: int | None) -> Hypergraph:
    """A column for each of the fit's ``count`` nodes. They are known by id, or else by position."""
    places = np.arange(hg.num_nodes) if hg.origin is None else hg.origin.nodes
    count = count or hg.num_nodes
    return hg.with_features(selection(np.where(places < count, places, -1), count))


def node_statistics(hg: Hypergraph) -> NDArray[np.float32]:
    """``(nodes, 9)``: a node's degree, and summaries of its hyperedges' sizes and other members."""
    incidence, nodes = hg.incidence(), hg.members.columns.numpy()
    degrees, sizes, rows = np.log1p(incidence.sum(axis=1)), incidence.sum(axis=0), hg.members.rows
    others = ((incidence.T @ degrees)[rows] - degrees[nodes]) / (sizes[rows] - 1).clip(min=1)
    summaries = (summary(own, nodes, hg.num_nodes) for own in (np.log(sizes[rows]), others))
    return np.column_stack([degrees, *summaries]).astype(np.float32).round(4)


def one_hot(counts: NDArray[Any]) -> sp.csr_array:
    """``(counts, 32)``. Large counts share a column."""
    steps = _EXACT + 2 * np.log2(counts.clip(min=_EXACT) / _EXACT)
    return selection(np.minimum(counts, steps).clip(max=_BUCKETS - 1).astype(np.intp), _BUCKETS)


def summary(values: NDArray[Any], ids: NDArray[Any], count: int) -> NDArray[np.float64]:
    """``(count, 4)``: the mean, deviation, minimum and maximum of the ``values`` with each id."""
    values = values.astype(np.float64)
    sizes, ends = np.bincount(ids, minlength=count), np.full((2, count), np.inf)
    mean = np.bincount(ids, values, count) / sizes.clip(min=1)
    variance = np.bincount(ids, np.square(values - mean[ids]), count) / sizes.clip(min=1)
    for end, signed in zip(ends, (values, -values), strict=True):
        np.minimum.at(end, ids, signed)
    return np.column_stack([mean, np.sqrt(variance), *np.where(sizes, ends, 0) * [[1], [-1]]])
