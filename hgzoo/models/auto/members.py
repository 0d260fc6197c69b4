"""The members of the pool, and how much each is trusted before any label is read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from hgzoo.models.auto.reader import Inputs

_LEAST_COVERAGE, _LEAST_SHARE = 0.02, 0.1  # so that no expert is ruled out


class Member(NamedTuple):
    """An expert's place in the pool."""

    title: str  #: Its name for users.
    prior: float
    rests_on: Literal["features", "hyperedges", "either"]
    serves_strangers: bool = False  #: It needs no node or hyperedge of the fit.
    is_local: bool = False  #: It knows nothing of a node that shares no hyperedge with a label.

    @property
    def serves_both(self) -> bool:
        """It reads the fit's hyperedges where it can, and so answers strangers otherwise."""
        return self.serves_strangers and self.rests_on == "either"


#: In the order of the saved weights, and of fitting: "structure" and "trees" go by the others.
MEMBERS = {
    "features": Member("Gaussian process on the features", 1.5, "features", serves_strangers=True),
    "linear": Member("logistic regression on the features", 1.0, "features", serves_strangers=True),
    "selected": Member(
        "logistic regression on selected features", 0.5, "features", serves_strangers=True
    ),
    "hyperedges": Member(
        "logistic regression on the hyperedges, by rarity", 1.5, "hyperedges", is_local=True
    ),
    "plain": Member("logistic regression on the hyperedges", 1.0, "hyperedges", is_local=True),
    "both": Member("logistic regression on both", 0.4, "either"),
    "additive": Member("logistic regression on both, with hyperedges by size", 0.5, "features"),
    "centroids": Member("nearest centroid", 1.0, "features"),
    "propagation": Member("label propagation", 0.1, "hyperedges"),
    "counting": Member("labels in the same hyperedges", 0.2, "hyperedges", is_local=True),
    "balancing": Member("labels that the hyperedges lack", 0.03, "hyperedges"),
    "structure": Member("Gaussian process on the hyperedges", 1.0, "hyperedges"),
    "trees": Member("boosted trees", 2.0, "either", serves_strangers=True),
    "nearby": Member("boosted trees on nearby labels", 4.0, "either", serves_strangers=True),
    "network": Member("neural network on the members", 2.0, "hyperedges"),
    "kernel": Member("kernel ridge regression", 3.0, "features", serves_strangers=True),
    "forest": Member("extremely randomised trees", 4.0, "features", serves_strangers=True),
}
FOR_NODES = tuple(MEMBERS)[: [*MEMBERS].index("trees") + 1]  #: The others are for other levels.


def priors(inputs: Inputs) -> dict[str, float]:
    """Each member's prior, adjusted to what the data gives it to go on."""
    # Label propagation reaches the nodes that the local members cannot, and inherits their trust.
    uncovered = 1 - max(_coverage(inputs), _LEAST_COVERAGE)
    lost = {name: m.prior * uncovered for name, m in MEMBERS.items() if m.is_local}
    found = {name: m.prior - lost.get(name, 0) for name, m in MEMBERS.items()}
    found["propagation"] += sum(lost.values())

    share = np.clip(_share_of_features(inputs), _LEAST_SHARE, 1 - _LEAST_SHARE)
    factors = {"features": 2 * share, "hyperedges": 2 * (1 - share), "either": 1}
    return {name: prior * factors[MEMBERS[name].rests_on] for name, prior in found.items()}


def _coverage(inputs: Inputs) -> float:
    """The share of the nodes that are in a hyperedge with a labelled node."""
    has_label = inputs.memberships[inputs.labels.nodes.cpu().numpy()].sum(axis=0) > 0
    return float(np.mean(inputs.memberships @ has_label > 0))


def _share_of_features(inputs: Inputs) -> float:
    """Among all that is known of the nodes: each filled cell counts, and each membership."""
    dense, words = inputs.features
    if not inputs.features.width:
        return 0.5  # there is nothing to shift
    cells = float((dense != 0).sum(0).float() @ inputs.relevance) + words.pattern.nnz
    return cells / max(cells + inputs.memberships.nnz, 1)
