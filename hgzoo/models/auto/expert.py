"""What every member of the pool does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.estimators import Solved
from hgzoo.models.auto.reader import Inputs, Labels

#: Fits an expert to some labels, in place, and returns its scores for some nodes.
Learner = Callable[[Labels, Tensor], Tensor]


class HeldOut(NamedTuple):
    """A fold of a cross-validation."""

    nodes: NDArray[np.int64]
    outputs: NDArray[Any]  #: ``(nodes, outputs)``, from a fit without their labels.


class Expert(Solved, ABC):
    """A classifier. Its scores are like log-probabilities, on any scale."""

    @abstractmethod
    def learner(self, inputs: Inputs) -> Learner | None:
        """Does what all folds share. Returns None if the expert has nothing to go on."""

    @abstractmethod
    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        """``(nodes, classes)``."""

    def label_effects(self, inputs: Inputs, node: int) -> Tensor:
        """``(labels, classes)``: what each label adds to a node's scores; zeros if unknown."""
        return torch.zeros_like(inputs.labels.one_hot)


def f_statistics(x: Any, one_hot: NDArray[Any]) -> NDArray[np.float64]:
    """For each column of a NumPy or SciPy array, its variance between classes over that within."""
    x, (count, classes) = x.astype(np.float64), one_hot.shape
    sums, sizes = x.T @ one_hot, one_hot.sum(0)
    explained, constant = (sums**2 / sizes).sum(1), sums.sum(1) ** 2 / count
    within = ((x * x).sum(0) - explained).clip(min=0) + 1e-9 * explained + 1e-30
    return (explained - constant) / (classes - 1) / within * max(count - classes, 1)


def as_logits(shares: Tensor) -> Tensor:
    """From least-squares estimates of one-hot labels, which may be zero or less."""
    return (shares.clamp(min=0) + 0.02).log()


def two_columns(scores: NDArray[Any]) -> NDArray[Any]:
    """For two classes scikit-learn gives the second one's column only; the first is zero."""
    return np.concatenate([0 * scores, scores], -1) if scores.shape[-1] == 1 else scores
