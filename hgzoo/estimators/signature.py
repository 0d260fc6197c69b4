"""What a model's weights are sized by, and what any other hypergraph must therefore have."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.core import Hypergraph, structural
from hgzoo.errors import InputError
from hgzoo.registry.names import resolve


@dataclass(frozen=True)
class Columns:
    count: int
    names: tuple[str, ...] | None
    are_hyperedges: bool  #: There were no features, so the incidence matrix served.
    #: Then, hashes of the members of evenly spaced hyperedges, which show if their order changes.
    landmarks: tuple[int, ...] = ()

    @classmethod
    def of(cls, hg: Hypergraph) -> Self:
        count, is_bare = hg.inputs.shape[1], hg.features is None
        landmarks = _hashes(hg)[:: count // 32 + 1].tolist() if is_bare else ()
        return cls(count, hg.feature_names, is_bare, tuple(landmarks))

    def check(self, hg: Hypergraph) -> None:
        other = self.of(hg)
        if other.are_hyperedges and not self.are_hyperedges:
            raise InputError("the model was fitted with features, but this hypergraph has none")
        if self.are_hyperedges and not other.are_hyperedges:
            raise InputError("the model was fitted without features, but this hypergraph has some")
        if other.count != self.count:
            what = "hyperedges in place of features" if self.are_hyperedges else "feature columns"
            raise InputError(
                f"the model was fitted on {self.count} {what}, "
                f"but this hypergraph has {other.count}"
            )
        for fitted, given in zip(self.names or (), other.names or (), strict=False):
            if fitted != given:
                raise InputError(
                    f"the model was fitted with the feature column {fitted!r} where this "
                    f"hypergraph has {given!r}; order the columns as in model.columns_.names"
                )
        if self.landmarks and other.landmarks and self.landmarks != other.landmarks:
            is_changed = np.not_equal(self.landmarks, other.landmarks)
            is_moved = is_changed & np.isin(self.landmarks, _hashes(hg))
            if is_moved.sum() > max(1, len(self.landmarks) / 10):
                raise InputError(
                    "the model was fitted without features, so its columns are the hyperedges, and "
                    "this hypergraph has them in another order; keep the fit's, or use a Predictor"
                )


@dataclass
class Sizes:
    """The numbers of nodes, hyperedges and memberships, for parameters that have a row for each."""

    known: dict[str, int] = field(default_factory=dict)
    used: dict[str, int] = field(default_factory=dict)  #: Those that a model has asked for.

    @classmethod
    def of(cls, hg: Hypergraph) -> Self:
        counts = hg.num_nodes, hg.num_hyperedges, hg.num_memberships
        return cls(dict(zip(("nodes", "hyperedges", "memberships"), counts, strict=True)))

    def use(self, kind: str) -> int:
        if not self.known:
            raise InputError("the sizes are known only in fit and in create_network")
        kind = resolve(kind, self.known, "size")
        return self.used.setdefault(kind, self.known[kind])

    def check(self, hg: Hypergraph) -> None:
        for kind, count in self.used.items():
            if (given := self.of(hg).known[kind]) != count:
                raise InputError(
                    f"the model has parameters for each of {count} {kind}, but this hypergraph "
                    f"gives it {given}"
                )


@structural
def _hashes(hg: Hypergraph) -> NDArray[np.int64]:
    """One for each hyperedge, from the positions of its members."""
    keys = pd.util.hash_array(np.arange(1, hg.num_nodes + 1)) >> 32  # so that sums stay exact
    return hg.incidence().T.astype(np.int64) @ keys.astype(np.int64)
