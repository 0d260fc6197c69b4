"""A user's hypergraph with its features as numbers, and its place in a fit."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Origin
from hgzoo.core.attributes import selection
from hgzoo.data.groups import Groups


@dataclass(frozen=True)
class Encoded:
    """What a model's hypergraph is built from."""

    groups: Groups
    features: Any  #: A NumPy or SciPy array with a row for each node, or None.
    origin: Origin

    @classmethod
    def of_fit(cls, groups: Groups, features: Any) -> Self:
        """Everything is its own origin."""
        return cls(groups, features, Origin(*map(np.arange, groups.incidence.shape)))

    def memberships(self, count: int) -> sp.csr_array:
        """The incidence matrix, with a column for each of the fit's ``count`` hyperedges."""
        return sp.csr_array(self.groups.incidence @ selection(self.origin.hyperedges, count))

    def among(self, nodes: NDArray[np.intp]) -> Self:
        """Just these nodes, with what they are of each hyperedge."""
        incidence = sp.csc_array(self.groups.incidence.tocsr()[nodes])
        kept = np.flatnonzero(np.diff(incidence.indptr))
        groups = self.groups.rewired(incidence[:, kept], nodes, kept)
        features = None if self.features is None else self.features[nodes]
        origin = Origin(self.origin.nodes[nodes], self.origin.hyperedges[kept])
        return replace(self, groups=groups, features=features, origin=origin)
