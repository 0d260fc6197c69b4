"""Numbers that describe each hypergraph of a batch, however its nodes are numbered."""

from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Hypergraph, derived
from hgzoo.core.colours import Keys, refinement
from hgzoo.data.levels import boundaries_of
from hgzoo.data.profiles import node_statistics, summary

Array = NDArray[Any]

_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_MOST_PAIRED = 64  # a hyperedge or node with more memberships adds no pairs, so cost stays linear


@derived
def statistics(hg: Hypergraph) -> NDArray[np.float32]:
    """``(hypergraphs, d)``: counts, and the distributions of degrees, sizes and overlaps."""
    incidence, (of_node, of_edge), count = hg.incidence(), boundaries_of(hg), hg.num_hypergraphs
    degrees, sizes = incidence.sum(axis=1), incidence.sum(axis=0)
    shared, overlaps = shared_columns(incidence), shared_columns(incidence.T.tocsr())
    nodes, edges = (np.bincount(ids, minlength=count) for ids in (of_node, of_edge))
    neighbours, touching = (np.diff(own.indptr) for own in (shared, overlaps))
    shared, overlaps = shared.tocoo(), overlaps.tocoo()
    is_inside = overlaps.data == sizes[overlaps.row]
    supersets = np.bincount(overlaps.row, is_inside, len(sizes))
    totals = [
        nodes,
        edges,
        np.bincount(of_node, degrees, count),
        np.bincount(of_node, neighbours, count),
        np.bincount(of_edge, touching, count),
        np.bincount(of_edge, supersets == 0, count),
    ]
    logs = np.log1p(np.column_stack(totals))
    profile = node_statistics(hg)
    distributions = [
        (np.log1p(degrees), of_node),
        (degrees / edges[of_node].clip(min=1), of_node),
        (np.log1p(neighbours), of_node),
        (neighbours / nodes[of_node], of_node),
        (profile[:, 1], of_node),
        (profile[:, 5], of_node),
        (np.log1p(sizes), of_edge),
        (sizes / nodes[of_edge], of_edge),
        (touching / edges[of_edge], of_edge),
        (np.log1p(supersets), of_edge),
        (incidence.T @ np.log1p(degrees) / sizes.clip(min=1), of_edge),
        (np.log(shared.data), of_node[shared.row]),
        (_jaccard(shared, degrees), of_node[shared.row]),
        (_jaccard(overlaps, sizes), of_edge[overlaps.row]),
    ]
    parts = [logs, logs[:, 1:] - logs[:, :1], logs[:, 2:] - logs[:, 1:2]]
    parts += [_described(values, ids, count) for values, ids in distributions]
    for values, ids, total in ((degrees, of_node, nodes), (sizes, of_edge, edges)):
        parts += [
            (np.bincount(ids, values == k, count) / total.clip(min=1))[:, None] for k in range(1, 7)
        ]
    return np.hstack(parts).astype(np.float32).round(4)


def shared_columns(incidence: sp.csr_array) -> sp.csr_array:
    """For each two different rows, how many columns they share."""
    narrow = incidence[:, incidence.sum(axis=0) <= _MOST_PAIRED]
    pairs = narrow @ narrow.T
    return sp.csr_array(pairs - sp.diags_array(pairs.diagonal()))


def _jaccard(pairs: sp.coo_array, sizes: Array) -> Array:
    return pairs.data / (sizes[pairs.row] + sizes[pairs.col] - pairs.data)


def _described(values: Array, ids: Array, count: int) -> Array:
    """``summary``, and quantiles."""
    sizes = np.bincount(ids, minlength=count)
    ordered = np.pad(values[np.lexsort([values, ids])], (0, 1))
    places = (sizes.cumsum() - sizes)[:, None] + (sizes[:, None] * _QUANTILES).astype(np.intp)
    return np.hstack([summary(values, ids, count), ordered[places] * (sizes[:, None] > 0)])


def colours_by_hypergraph(hg: Hypergraph, start: Keys, rounds: int) -> tuple[Keys, Array]:
    """The colours of the nodes and hyperedges in each round, and the hypergraph of each."""
    found = [*islice(refinement(hg.incidence(), start), rounds)]
    keys = [own for pair in found for own in pair]
    return np.concatenate(keys), np.concatenate([*boundaries_of(hg)] * rounds)
