"""The experts for regression and several labels. Each estimates the mean of centred targets."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.models.auto.expert import Learner
from hgzoo.models.auto.gaussian import Gaussian
from hgzoo.models.auto.linear import Logistic
from hgzoo.models.auto.process import as_one_hot
from hgzoo.models.auto.reader import Inputs, Labels
from hgzoo.models.auto.trees import MANY_LABELS, Trees, tree_arrays
from hgzoo.models.auto.weighting import dense_array

Array = NDArray[Any]

_PENALTIES = (1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
_TRIED_TARGETS, _ENOUGH_HELD = 8, 1_000  # that choose the penalty
_MOST_BOOSTED = 32  # targets; each needs trees of its own


class RidgeExpert(Logistic):
    """Ridge regression on the same columns. The labels of its first fit choose its penalty."""

    penalty: float | None = None

    def _solve(self, dense: Array, sparse: sp.csr_array, y: Array) -> None:
        present = np.unique(sparse.indices)
        # Many dense columns together count for more than a row of words, but not in proportion.
        scale = max(dense.var(0).sum(), 1) ** -0.25
        x = sp.hstack([sp.csr_array(dense * scale), sparse[:, present]], "csr", dtype=np.float32)
        x = x if len(present) else x.toarray()
        self.penalty = self.penalty or _best_penalty(x, y)
        found, bias = ridge(x, y, self.penalty)
        coefficients = np.zeros((dense.shape[1] + sparse.shape[1], y.shape[1]), np.float32)
        coefficients[: dense.shape[1]] = found[: dense.shape[1]] * scale
        coefficients[dense.shape[1] + present] = found[dense.shape[1] :]
        self.keep_arrays(coefficients=coefficients, bias=bias)


def ridge(x: Any, y: Array, penalty: float, start: Array | None = None) -> tuple[Array, Array]:
    """The B and b with the least ``‖x B + b − y‖² + penalty ‖B‖²``.

    By conjugate gradients on all of y's columns at once; scikit-learn takes one after the other.
    """
    centre, mean = x.mean(0), y.mean(0)

    def normal(b: Array) -> Array:
        rows = x @ b
        return x.T @ (rows - rows.mean(0)) + penalty * b

    residual = x.T @ (y - mean)
    enough = 1e-6 * np.square(residual).sum()
    b = np.zeros_like(residual) if start is None else start.copy()
    residual = residual if start is None else residual - normal(b)
    direction, size = residual.copy(), np.square(residual).sum(0)
    for _ in range(200):
        if size.sum() <= enough:
            break
        image = normal(direction)
        step = size / (direction * image).sum(0).clip(min=1e-30)
        b += step * direction
        residual -= step * image
        before, size = size, np.square(residual).sum(0)
        direction = residual + size / before.clip(min=1e-30) * direction
    return b, mean - centre @ b


def _best_penalty(x: Any, y: Array) -> float:
    """By folds of the rows, which come in random order. It descends until the error rises."""
    y, fifth = y[:, np.argsort(-y.var(0), kind="stable")[:_TRIED_TARGETS]], np.arange(len(y)) % 5
    count = min(5, len(y) - 1, 5 * _ENOUGH_HELD // len(y) + 1)
    folds = [(x[fifth != k], y[fifth != k], x[fifth == k], y[fifth == k]) for k in range(count)]
    errors, starts = dict[float, float](), dict[int, Array]()
    for penalty in _PENALTIES:
        errors[penalty] = 0
        for k, (rows, targets, held_rows, held) in enumerate(folds):
            starts[k], bias = ridge(rows, targets, penalty, starts.get(k))
            errors[penalty] += np.square(held_rows @ starts[k] + bias - held).sum()
        if errors[penalty] > 1.01 * min(errors.values()):
            break
    return min(errors, key=errors.__getitem__)


class GaussianRegressor(Gaussian):
    """The same process, without self-training."""

    unit: Tensor  #: Undoes the scaling of the targets and of the scores.

    def learner(self, inputs: Inputs) -> Learner | None:
        def shifted(known: Labels) -> Labels:
            return Labels(known.nodes, as_one_hot(known.one_hot / self._unit(known)))

        if not (learn := super().learner(replace(inputs, labels=shifted(inputs.labels)))):
            return None

        def regress(known: Labels, nodes: Tensor) -> Tensor:
            scores = learn(shifted(known), nodes)
            self.keep(unit=self._unit(known) * self.classifier.scale)
            return scores * self.unit

        return regress

    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        return super().forward(inputs, nodes) * self.unit

    @staticmethod
    def _unit(known: Labels) -> Tensor:
        return known.one_hot.square().mean().sqrt().clamp(min=1e-6)


class RegressionTrees(Trees):
    """Boosted trees for each target, on the columns that go most with any of them."""

    def has_enough(self, inputs: Inputs) -> bool:
        count, targets = inputs.labels.one_hot.shape
        return count >= (20 if targets == 1 else MANY_LABELS) and targets <= _MOST_BOOSTED

    def grow(self, x: sp.csr_array, y: Array, labels: int) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor  # slow to import

        wide, centred = x.astype(np.float64), y - y.mean(0)
        spread = ((wide * wide).mean(0) - wide.mean(0) ** 2).clip(min=1e-12)
        columns = self._best_columns(x, np.square(wide.T @ centred).sum(1) / spread)
        rounds = int(np.clip(600 // y.shape[1], 30, 200 if labels >= MANY_LABELS else 80))
        settings = {
            "max_iter": rounds,
            "learning_rate": min(2.5 / rounds**0.7, 0.2) if y.shape[1] > 1 else 0.06,
            "max_leaf_nodes": int(np.clip(labels // 80, 8, 31 if y.shape[1] == 1 else 12)),
            "min_samples_leaf": int(np.clip(labels // 60, 3, 15)),
            "max_bins": 255 if y.shape[1] == 1 else 63,
        }
        rows, common = dense_array(x[:, columns]), {"max_features": 0.5, "early_stopping": False}
        boosters = [
            HistGradientBoostingRegressor(**settings, **common, random_state=self.seed).fit(
                rows, own
            )
            for own in y.T
        ]
        joined = SimpleNamespace(  # as one booster with a tree for each target in each round
            _predictors=[[b._predictors[r][0] for b in boosters] for r in range(rounds)],
            _baseline_prediction=np.array([b._baseline_prediction for b in boosters]),
        )
        self.keep_arrays(columns=columns, **tree_arrays(joined))

    def scores(self, x: sp.csr_array) -> Tensor:
        return super().scores(x)[:, -len(self.bias) :]
