"""Joins later files to the hypergraph of the fit, so that no answer rests on one file alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Attributes, Origin
from hgzoo.core.attributes import find_entries
from hgzoo.data.fitted.encoded import Encoded
from hgzoo.data.groups import Groups

#: Files that repeat more than this share of the fit's memberships are a newer version of them.
NEWER_VERSION = 0.75


def joined(
    fit: Encoded, later: Encoded, is_described: NDArray[np.bool_], has_columns: bool = True
) -> tuple[Encoded, NDArray[np.intp]]:
    """The fit's nodes and hyperedges and then the new ones; and the place of each later node.

    Memberships add up, but a newer version replaces those of the nodes that it lists. A later
    weight wins, and so does the row of features of a node that ``is_described``. So does what a
    hyperedge or a membership carries, if the later files have all the columns for that.
    """
    old, new = fit.groups, later.groups
    (node_places, node_origin), (hyperedge_places, hyperedge_origin) = (
        _places(own, count) for own, count in zip(later.origin, old.incidence.shape, strict=True)
    )
    shape = len(node_origin), len(hyperedge_origin)
    before, entries = old.incidence.tocoo(), new.incidence.tocoo()
    members, hyperedge_ids = node_places[entries.row], hyperedge_places[entries.col]
    pairs = before.row.astype(np.int64) * shape[1] + before.col
    is_newer = np.isin(pairs, members * shape[1] + hyperedge_ids).sum() > NEWER_VERSION * before.nnz
    kept = ~(is_newer & np.isin(before.row, node_places))

    weights = None
    if old.weights is not None or new.weights is not None:
        weights = np.ones(shape[1])
        weights[: len(old.hyperedges)] = 1 if old.weights is None else old.weights
        if new.weights is not None:
            weights[hyperedge_places] = new.weights
    ids = np.empty(shape[1], object)
    ids[: len(old.hyperedges)] = _set_apart(old.hyperedges, new.hyperedges)
    ids[hyperedge_places] = new.hyperedges  # a line of a .txt goes by its present number
    added = new.nodes[later.origin.nodes < 0]
    groups = Groups.of(
        _set_apart(old.nodes, added).append(added),
        ids,
        np.concatenate([before.row[kept], members]),
        np.concatenate([before.col[kept], hyperedge_ids]),
        weights,
    )
    if old.attributes.given:
        whole = groups.incidence.tocoo()
        in_later = (
            _inverse(*own) for own in zip((node_places, hyperedge_places), shape, strict=True)
        )
        sources = []
        for part, (nodes, hyperedges) in ((old, (node_origin, hyperedge_origin)), (new, in_later)):
            found = find_entries(part.incidence, nodes[whole.row], hyperedges[whole.col])
            sources.append((hyperedges, found))
        rows_of = (
            np.where((now >= 0) & (has_columns | (then < 0)), count + now, then)
            for then, now, count in zip(*sources, (len(old.hyperedges), before.nnz), strict=True)
        )
        both_kinds = Attributes.stacked([old.attributes, new.attributes])
        groups = replace(groups, attributes=both_kinds.taken(*rows_of))

    features = fit.features
    if features is not None and later.features is not None:
        rows, is_taken = np.arange(shape[0]), is_described | (later.origin.nodes < 0)
        rows[node_places[is_taken]] = len(old.nodes) + np.flatnonzero(is_taken)
        both = [features, later.features]
        features = (sp.vstack(both, "csr") if sp.issparse(features) else np.vstack(both))[rows]
    return Encoded(groups, features, Origin(node_origin, hyperedge_origin)), node_places


def _inverse(places: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    found = np.full(count, -1)
    found[places] = np.arange(len(places))
    return found


def _set_apart(old: pd.Index, new: pd.Index) -> pd.Index:
    """The fit's ids, renamed where later files use them for something else."""
    is_reused = old.isin(new)
    return old.where(~is_reused, old.map("{} of the fit".format)) if is_reused.any() else old


def _places(origin: NDArray[np.intp], count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each later item goes, with the new ones after the fit's; and the origin of them all."""
    is_new = origin < 0
    whole = np.concatenate([np.arange(count), origin[is_new]])
    return np.where(is_new, count + is_new.cumsum() - 1, origin), whole
