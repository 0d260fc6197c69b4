"""The expert of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006)."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.models.auto.expert import Expert, Learner, as_logits
from hgzoo.models.auto.reader import Inputs, Labels
from hgzoo.models.auto.trees import predict_trees
from hgzoo.models.auto.weighting import dense_array

_TREES, _COLUMNS = 200, 450
_MOST_VALUES = 10_000  # in the leaves of one tree, which bounds the size of a saved model


class Forest(Expert):
    """Many weak and related columns suit it. With ``for_classes``, its scores are logarithms."""

    columns: Tensor  #: The fullest of the features. The others are as in ``Trees``.
    roots: Tensor
    tests: Tensor
    thresholds: Tensor
    branches: Tensor
    values: Tensor

    def __init__(self, seed: int, *, for_classes: bool) -> None:
        super().__init__()
        self.seed, self.for_classes = seed, for_classes

    def learner(self, inputs: Inputs) -> Learner:
        filled = (inputs.raw != 0).sum(axis=0)
        self.keep_arrays(columns=np.argsort(-filled, kind="stable")[:_COLUMNS])
        x = self._design(inputs)

        def learn(known: Labels, nodes: Tensor) -> Tensor:
            self._grow(x[known.nodes.cpu().numpy()], known.one_hot.cpu().numpy())
            return self._scores(x[nodes.cpu().numpy()])

        return learn

    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        return self._scores(self._design(inputs)[nodes.cpu().numpy()])

    def _design(self, inputs: Inputs) -> NDArray[Any]:
        return dense_array(inputs.raw[:, self.columns.cpu().numpy()])

    def _grow(self, x: NDArray[Any], y: NDArray[Any]) -> None:
        from sklearn.ensemble import ExtraTreesRegressor  # slow to import

        # On one-hot targets, the squared error is the Gini impurity.
        forest = ExtraTreesRegressor(
            _TREES,
            min_samples_leaf=2,
            max_features=0.2,
            max_leaf_nodes=max(_MOST_VALUES // y.shape[1], 2),
            random_state=self.seed,
        )
        trees = [own.tree_ for own in forest.fit(x, y if y.shape[1] > 1 else y[:, 0]).estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        left, right, tests, thresholds, values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        roots = sizes.cumsum() - sizes
        self.keep_arrays(
            roots=roots[:, None],
            tests=np.where(left < 0, -1, tests).astype(np.int32),
            thresholds=thresholds,
            branches=(np.stack([left, right], 1) + roots.repeat(sizes)[:, None]).astype(np.int32),
            values=(values[:, :, 0] / _TREES).astype(np.float32),
        )

    def _scores(self, x: NDArray[Any]) -> Tensor:
        own = {
            name: array.cpu().numpy() for name, array in self.named_buffers() if name != "columns"
        }
        means = predict_trees(x, bias=np.zeros(1, np.float32), **own)
        return as_logits(torch.tensor(means)) if self.for_classes else torch.tensor(means)
