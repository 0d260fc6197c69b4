"""Finds which nodes and hyperedges of later files are the fit's, and doubts ids that mislead."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Origin
from hgzoo.core.attributes import find_entries, selection
from hgzoo.data.fitted.encoded import Encoded
from hgzoo.data.groups import Groups
from hgzoo.data.io.cells import shorten
from hgzoo.data.item_ids import hypergraphs_of
from hgzoo.data.positional import agreement
from hgzoo.errors import InputError

_FEWEST = 10  # memberships or nodes that can cast doubt on the ids of hyperedges
_OVERRULE = "Pass `join=True` if the ids do mean the same."

#: Whether later ids mean what the fit's did. With "members", only those of the nodes do. With
#: None, they do unless the data speaks against it.
type Join = bool | Literal["members"] | None


def match(
    fit: Encoded,
    groups: Groups,
    features: Any,
    is_described: NDArray[np.bool_],
    notes: list[str],
    join: Join,
) -> Origin | None:
    """The origin of later ``groups``, or None if they are another hypergraph under the same ids.

    ``is_described`` marks the nodes that have a row of their own among the ``features``.
    """
    nodes = fit.groups.nodes.get_indexer(groups.nodes)
    by_id = fit.groups.are_named and groups.are_named and join != "members"
    if by_id:
        hyperedges = fit.groups.hyperedges.get_indexer(groups.hyperedges)
    else:
        hyperedges = _by_members(fit.groups, groups, nodes)
    if join is not None:
        return Origin(nodes, hyperedges)

    joins = sp.csr_array(groups.incidence @ selection(hyperedges, len(fit.groups.hyperedges)))
    listed = selection(nodes, len(fit.groups.nodes)).T @ joins  # known nodes in known hyperedges
    repeated = (listed * fit.groups.incidence).sum()
    is_confirmed = 2 * repeated > (joins.nnz if by_id else groups.incidence.nnz)
    shared = np.flatnonzero((nodes >= 0) & is_described)
    if len(shared) and not is_confirmed and _are_other_rows(fit, features[shared], nodes[shared]):
        notes.append(
            "The nodes have the ids of the fit's but other features, so the files count as an "
            f"unrelated hypergraph. {_OVERRULE}"
        )
        return None
    if is_confirmed and len(shared) and len(moved := _moved_rows(fit, features, shared, nodes)):
        raise InputError(
            f"{len(moved):,} nodes, such as {shorten(groups.nodes[moved[0]])}, have the features "
            f"that others had at the fit, as when a column is sorted without the rest. {_OVERRULE}"
        )
    if not is_confirmed and _is_renamed(fit.groups, groups, nodes):
        raise InputError(
            "the hyperedges have the very shape of the fit's, but its nodes are in other places, "
            f"as when ids count from 1 instead of 0. Give each node the id that it had. {_OVERRULE}"
        )
    has_other_members = by_id and listed.sum() - repeated >= max(joins.nnz / 2, _FEWEST)
    # Without features, nothing tells whether the nodes or the hyperedges have new ids.
    if has_other_members and fit.features is None:
        first = shorten(groups.hyperedges[np.argmax(hyperedges >= 0)])
        raise InputError(
            f"the hyperedges, such as {first}, have the ids of the fit's but other members. Pass "
            f"`join='members'` if only the hyperedges are numbered anew. {_OVERRULE}"
        )
    if has_other_members or (
        by_id and _are_misfits(fit, features, joins, (nodes < 0) & is_described)
    ):
        notes.append(
            "The hyperedges have the ids of the fit's but other members, so they are known by "
            f"their members and not by those ids. {_OVERRULE}"
        )
        hyperedges = _by_members(fit.groups, groups, nodes)
    return Origin(nodes, hyperedges)


def match_rows(fit: Encoded, groups: Groups, features: Any) -> Origin:
    """For a table without ids. Its rows are the fit's only if it starts with all of those."""
    count, nodes = len(fit.groups.nodes), np.arange(len(groups.nodes))
    is_same = len(nodes) >= count and (
        features is None or abs(features[:count] - fit.features).max() < 1e-5
    )
    hyperedges = fit.groups.hyperedges.get_indexer(groups.hyperedges)
    return Origin(np.where(is_same & (nodes < count), nodes, -1), hyperedges)


def _is_renamed(fit: Groups, later: Groups, nodes: NDArray[np.intp]) -> bool:
    """Whether ``later`` is the fit's hypergraph with its ids given to other nodes."""
    if later.incidence.nnz != fit.incidence.nnz or later.incidence.nnz < 2 * _FEWEST:
        return False

    def shape(groups: Groups) -> list[list[int]]:
        counts = (groups.incidence.sum(axis=axis).astype(int) for axis in (0, 1))
        return [np.bincount(own)[1:].tolist() for own in counts]

    if (nodes >= 0).mean() < 0.5 or shape(fit) != shape(later):
        return False
    return bool((_by_members(fit, later, nodes) >= 0).mean() < 0.5)


def _by_members(fit: Groups, later: Groups, nodes: NDArray[np.intp]) -> NDArray[np.intp]:
    """A hyperedge is the fit's if it has the same of the fit's nodes. Copies pair off in turn."""
    keys = np.random.default_rng(0).integers(2**63, size=len(fit.nodes), dtype=np.uint64)

    def numbered(groups: Groups, own: NDArray[np.uint64]) -> pd.MultiIndex:
        frame = pd.DataFrame({"key": groups.incidence.T.astype(np.uint64) @ own})
        # One that has gained no member comes first.
        order = np.argsort(np.diff(groups.incidence.indptr), kind="stable")
        return pd.MultiIndex.from_frame(
            frame.assign(turn=frame.iloc[order].groupby("key").cumcount())
        )

    return numbered(fit, keys).get_indexer(numbered(later, keys[nodes] * (nodes >= 0)))


def _are_other_rows(fit: Encoded, rows: Any, places: NDArray[np.intp]) -> bool:
    """Whether rows are nearly as far from the fit's of the same id as from any of its rows."""

    def mean_square(x: Any) -> float:
        return float((x * x).sum()) / x.shape[0]

    rows, known = rows.astype(np.float64), fit.features.astype(np.float64)
    to_any = mean_square(rows) + mean_square(known) - 2 * rows.mean(0) @ known.mean(0)
    return mean_square(rows - known[places]) > 0.4 * to_any + 1e-9


def _moved_rows(
    fit: Encoded, features: Any, shared: NDArray[np.intp], nodes: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Those of the ``shared`` nodes that have changed, if many have and no column's sum has."""
    change = features[shared].astype(np.float64) - fit.features[nodes[shared]]
    changed = shared[abs(change).sum(axis=1) > 1e-3]
    is_shuffled = (
        len(changed) >= max(_FEWEST, len(shared) / 4) and abs(change.sum(axis=0)).max() < 1e-3
    )
    return changed if is_shuffled else changed[:0]


def _are_misfits(fit: Encoded, features: Any, joins: Any, is_new: NDArray[np.bool_]) -> bool:
    """Whether new nodes are unlike the hyperedges that they join, where the fit's were alike."""
    rows = np.flatnonzero(is_new & (joins.sum(axis=1) > 0))
    if len(rows) < 3 * _FEWEST:
        return False
    from sklearn.preprocessing import normalize  # slow to import
    from sklearn.utils.extmath import randomized_svd

    def scale(z: NDArray[Any]) -> NDArray[Any]:
        return (z - z.mean(0)) / z.std(0).clip(1e-9)

    axes = randomized_svd(fit.features, 16, random_state=0)[2].T
    before = fit.features @ axes
    usual = agreement(fit.groups.incidence, before)
    if (is_telling := usual > 0.3).sum() < 2:  # one alone may be a date, which moves on
        return False
    before, now = scale(before[:, is_telling]), scale(features[rows] @ axes[:, is_telling])
    means = normalize(fit.groups.incidence.T.astype(float), "l1") @ before
    found = (now * (normalize(joins[rows], "l1") @ means)).mean(1)
    return bool(found.mean() + 3 * found.std() / len(rows) ** 0.5 < usual[is_telling].mean() / 2)


def match_hypergraphs(fit: Groups, later: Groups, join: Join) -> Origin:
    """For files of several hypergraphs. One is the fit's if its name and memberships are."""
    nodes, hyperedges = (
        fit.nodes.get_indexer(later.nodes),
        fit.hyperedges.get_indexer(later.hyperedges),
    )
    (names, own), (known, before) = hypergraphs_of(later), hypergraphs_of(fit)
    entries = later.incidence.tocoo()
    is_repeated = find_entries(fit.incidence, nodes[entries.row], hyperedges[entries.col]) >= 0
    sizes = np.bincount(before.nodes[fit.incidence.indices], minlength=len(known) + 1)
    counts = (np.bincount(own.nodes[entries.row], w, len(names)) for w in (is_repeated, None))
    is_same = np.all([count == sizes[known.get_indexer(names)] for count in counts], axis=0)
    is_same = is_same if join is None else np.full(len(names), join is True)
    return Origin(
        np.where(is_same[own.nodes], nodes, -1), np.where(is_same[own.hyperedges], hyperedges, -1)
    )


def without_namesakes(fit: Groups, later: Groups, origin: Origin) -> Origin:
    """Where hyperedges have the labels, one with a known id but mostly other members is new."""
    entries = later.incidence.tocoo()
    places = find_entries(fit.incidence, origin.nodes[entries.row], origin.hyperedges[entries.col])
    repeated = np.bincount(entries.col, places >= 0, len(later.hyperedges))
    sizes = np.diff(later.incidence.indptr), np.diff(fit.incidence.indptr)[origin.hyperedges]
    return Origin(origin.nodes, np.where(2 * repeated > np.maximum(*sizes), origin.hyperedges, -1))
