"""What hyperedges and memberships carry, as arrays that can be taken apart and put together."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import inputs
from hgzoo.errors import InputError

Places = NDArray[np.integer[Any]]


class Attributes(NamedTuple):
    """Each is a NumPy or SciPy array with a row for each hyperedge or membership, or None."""

    hyperedge_features: Any = None
    membership_features: Any = None
    membership_weights: Any = None

    @property
    def given(self) -> list[str]:
        """The names of those that are not None."""
        return [name for name, values in self._asdict().items() if values is not None]

    def checked(self, num_hyperedges: int, num_memberships: int) -> Self:
        """Float32 copies of what a user passed."""
        own, each, weights = self
        return type(self)(
            _checked(own, num_hyperedges, "hyperedge"),
            _checked(each, num_memberships, "membership"),
            None
            if weights is None
            else inputs.read_weights(weights, num_memberships, "membership").numpy(),
        )

    def taken(self, hyperedges: Places, memberships: Places) -> Self:
        """The rows at these places. At −1, features are zeros and a weight is 1."""
        own, each, weights = self
        return type(self)(
            None if own is None else selection(hyperedges, own.shape[0]) @ own,
            None if each is None else selection(memberships, each.shape[0]) @ each,
            None if weights is None else np.pad(weights, (0, 1), constant_values=1)[memberships],
        )

    def moved(self, before: sp.csc_array, after: Any, nodes: Places, hyperedges: Places) -> Self:
        """From one incidence matrix to another, of these ``nodes`` and ``hyperedges`` of it."""
        if not self.given:
            return self
        entries = sp.csc_array(after).sorted_indices().tocoo()
        places = find_entries(before, nodes[entries.row], hyperedges[entries.col])
        return self.taken(hyperedges, places)

    def merged(self, places: Places, count: int) -> Self:
        """With each membership's row moved to its place. Weights add up there; features average."""
        (own, each, weights), sums = self, selection(places, count).T
        means = sp.diags_array(1 / sums.sum(axis=1).clip(min=1)) @ sums
        return type(self)(
            own,
            None if each is None else means @ each,
            None if weights is None else sums @ weights,
        )

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Those of several hypergraphs, one after the other."""
        columns = zip(cls._fields, zip(*parts, strict=True), strict=True)
        return cls(*(stack(own, name) for name, own in columns))


def stack(parts: Sequence[Any], name: str) -> Any:
    """The rows of some arrays that are called ``name``; None if all of them are."""
    shapes = [None if part is None else part.shape[1:] for part in parts]
    if odd := next((place for place, shape in enumerate(shapes) if shape != shapes[0]), 0):
        raise InputError(
            f"the hypergraphs 0 and {odd} differ in their {name}; all need the same columns, "
            "or none"
        )
    if parts[0] is None:
        return None
    if any(map(sp.issparse, parts)):
        return sp.vstack([sp.csr_array(part) for part in parts], "csr")
    return np.concatenate(parts)


def side_by_side(parts: list[Any]) -> Any:
    """The columns of those NumPy or SciPy ``parts`` that are not None; None if all are."""
    if not (parts := [part.astype(np.float32) for part in parts if part is not None]):
        return None
    if any(map(sp.issparse, parts)):
        return sp.hstack([sp.csr_array(part) for part in parts], "csr")
    return np.hstack(parts)


def selection(places: Places, count: int) -> sp.csr_array:
    """``(places, count)``: a one in each row at its place, unless that is −1."""
    known = np.flatnonzero(places >= 0)
    entries = np.ones(len(known), np.float32), (known, places[known])
    return sp.csr_array(entries, shape=(len(places), count))


def find_entries(incidence: sp.csc_array, nodes: Places, hyperedges: Places) -> NDArray[np.intp]:
    """The place of each pair among the entries of a sorted ``incidence`` matrix, or −1."""
    rows, columns = incidence.shape
    keys = np.repeat(np.arange(columns), np.diff(incidence.indptr)) * rows + incidence.indices
    asked = hyperedges.astype(np.int64) * rows + nodes
    places = np.searchsorted(keys, asked)
    is_valid = (nodes >= 0) & (nodes < rows) & (hyperedges >= 0)
    return np.where(is_valid & (np.append(keys, -1)[places] == asked), places, -1)


def _checked(features: Any, count: int, kind: str) -> Any:
    if features is None:
        return None
    if np.ndim(features) == 1:  # one number each, such as a rating
        features = inputs.to_numpy(features)[:, None]
    matrix = inputs.read_matrix(features, kind)
    if matrix.shape[0] != count:
        raise InputError(
            f"{kind}_features have {matrix.shape[0]} rows, but there are {count} {kind}s"
        )
    return matrix
