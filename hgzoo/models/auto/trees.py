"""The expert of boosted trees. scikit-learn grows them; they are kept as arrays, not as pickles."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.models.auto.expert import Expert, Learner, f_statistics, two_columns
from hgzoo.models.auto.reader import Inputs, Labels
from hgzoo.models.auto.weighting import dense_array

MANY_LABELS = 300  #: With fewer, trees are grown only for measurements, and stay small.

_COLUMNS = 128
_FEWEST = 5  # labelled nodes that a column must be filled at
_BLOCK = 200_000  # pairs of a node and a tree that descend at a time


class Trees(Expert):
    """It reads the most telling columns among the features and hyperedges, and a node's degree."""

    columns: Tensor  #: Of the design matrix.
    roots: Tensor  #: ``(rounds, trees of a round)``. The others have a row for each tree node.
    tests: Tensor  #: The place among ``columns`` of the one that is tested; −1 at a leaf.
    thresholds: Tensor
    branches: Tensor  #: The tree nodes for a value up to the threshold, and above it.
    values: Tensor  #: Of the leaves.
    bias: Tensor
    log_sizes: Tensor  #: Of the fit's hyperedges.

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed = seed
        self.is_thorough = False  #: More and larger trees, for data where they are in the lead.

    def has_enough(self, inputs: Inputs) -> bool:
        """Whether there are enough labels for trees to be worth growing."""
        count, classes = inputs.labels.one_hot.shape
        return count >= MANY_LABELS or (len(inputs.sources) > 0 and count >= max(30, 10 * classes))

    def learner(self, inputs: Inputs) -> Learner | None:
        if not self.has_enough(inputs):
            return None
        count = len(inputs.labels.nodes)
        self.keep_arrays(log_sizes=np.log(inputs.memberships.sum(axis=0)))
        x = self._design(inputs)

        def learn(known: Labels, nodes: Tensor) -> Tensor:
            self.grow(x[known.nodes.cpu().numpy()], known.one_hot.cpu().numpy(), count)
            return self.scores(x[nodes.cpu().numpy()])

        return learn

    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        return self.scores(self._design(inputs)[nodes.cpu().numpy()])

    def _design(self, inputs: Inputs) -> sp.csr_array:
        degrees = inputs.memberships.sum(axis=1)
        sizes = inputs.memberships @ self.log_sizes.cpu().numpy().astype(float) / degrees.clip(1)
        parts = np.stack([degrees, sizes.round(3)], 1), inputs.raw, inputs.memberships
        return sp.hstack([sp.csr_array(part) for part in parts], "csr", dtype=np.float32)

    def grow(self, x: sp.csr_array, one_hot: NDArray[Any], labels: int) -> None:
        """On the rows x, at a size that suits the fit's number of ``labels``."""
        from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import

        count, classes = one_hot.shape
        columns = self._best_columns(x, f_statistics(x, one_hot))
        rounds, rate, leaves = self._budget(labels, classes)
        booster = HistGradientBoostingClassifier(
            max_iter=rounds,
            learning_rate=rate,
            max_leaf_nodes=leaves,
            min_samples_leaf=int(np.clip(count // 50, 3, 20)),
            max_bins=255 if self.is_thorough else 63,
            max_features=0.5,
            l2_regularization=1.0,
            early_stopping=False,
            random_state=self.seed,
        )
        booster.fit(dense_array(x[:, columns]), one_hot.argmax(1))
        self.keep_arrays(columns=columns, **tree_arrays(booster))

    @staticmethod
    def _best_columns(x: sp.csr_array, merit: NDArray[Any]) -> NDArray[np.intp]:
        filled = (x != 0).sum(axis=0)
        merit = np.where(filled >= _FEWEST, merit, -np.inf)
        # A full column may matter only beside another, so a few of them are kept in any case.
        if (is_full := 2 * filled > x.shape[0]).sum() <= _COLUMNS // 2:
            merit[is_full] = np.inf
        return np.argsort(-merit, kind="stable")[: np.clip((merit > -np.inf).sum(), 1, _COLUMNS)]

    def _budget(self, labels: int, classes: int) -> tuple[int, float, int]:
        """The rounds, the learning rate and the leaves of a tree. A round has a tree a class."""
        if self.is_thorough:
            return 100, 0.1, int(np.clip(labels // 60, 8, 31))
        trees, leaves = (240, 12) if labels >= MANY_LABELS else (60, 6)
        rounds = int(np.clip(trees // classes, 5, 80))
        return rounds, min(2 / rounds**0.7, 0.3), leaves

    def scores(self, x: sp.csr_array) -> Tensor:
        """``(rows, classes)``."""
        names = ("columns", "roots", "tests", "thresholds", "branches", "values", "bias")
        own = {name: getattr(self, name).cpu().numpy() for name in names}
        found = predict_trees(x[:, own.pop("columns")], **own)
        return torch.tensor(two_columns(found).astype(np.float32))


def tree_arrays(booster: Any) -> dict[str, NDArray[Any]]:
    """A fitted booster, as the arguments of :func:`predict_trees`.

    scikit-learn has no public way to its histogram trees; a test holds this to its own scores.
    """
    trees = [tree.nodes for of_round in booster._predictors for tree in of_round]
    sizes = np.array([len(tree) for tree in trees])
    nodes, roots = np.concatenate(trees), sizes.cumsum() - sizes
    branches = np.stack([nodes["left"], nodes["right"]], 1) + roots.repeat(sizes)[:, None]
    return {
        "roots": roots.reshape(len(booster._predictors), -1),
        "tests": np.where(nodes["is_leaf"], -1, nodes["feature_idx"]),
        "thresholds": nodes["num_threshold"].copy(),
        "branches": branches,
        "values": nodes["value"].copy(),
        "bias": booster._baseline_prediction.ravel(),
    }


def predict_trees(x: Any, roots: NDArray[Any], **trees: NDArray[Any]) -> NDArray[np.float64]:
    """``(rows, trees of a round)``: the sum, over the rounds, of the leaves that a row ends in."""
    step = max(_BLOCK // roots.size, 1)
    parts = (dense_array(x[start : start + step]) for start in range(0, max(x.shape[0], 1), step))
    return np.concatenate([_descend(part, roots, **trees) for part in parts])


def _descend(
    x: NDArray[Any],
    roots: NDArray[Any],
    tests: NDArray[Any],
    thresholds: NDArray[Any],
    branches: NDArray[Any],
    values: NDArray[Any],
    bias: NDArray[Any],
) -> NDArray[np.float64]:
    places = np.tile(roots.ravel(), len(x))
    moving = np.flatnonzero(tests[places] >= 0)
    while len(moving):
        at = places[moving]
        goes_right = x.ravel()[moving // roots.size * x.shape[1] + tests[at]] > thresholds[at]
        places[moving] = at = branches.ravel()[2 * at + goes_right]
        moving = moving[tests[at] >= 0]
    return values[places].reshape(len(x), len(roots), values[roots[0]].size).sum(1) + bias
