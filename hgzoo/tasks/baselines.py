"""Simple classifiers that a model should beat, and the parts that other baselines share."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Hypergraph, RoundTrip, derived, power, sum_to_nodes
from hgzoo.core.attributes import selection
from hgzoo.core.inputs import tensor_to_scipy
from hgzoo.data import Dataset, Split
from hgzoo.nn import Restarted
from hgzoo.tasks.labelled import Baseline

_STEPS, _RESTART = 20, 0.2
_DAMPING = 4


@dataclass
class LogisticRegression(Baseline):
    """On the features, beside the TF-IDF of the incidence matrix."""

    name = "logistic regression"

    penalty: float = 1 / 3  #: scikit-learn's ``alpha``.

    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        from sklearn import exceptions, linear_model  # slow to import

        x = design_matrix(hg)
        solver = linear_model.LogisticRegression(alpha=self.penalty, solver="lbfgs", max_iter=300)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")  # few labels each
            solver.fit(x[labels.nodes.numpy()], labels.targets.numpy())
        return np.log(solver.predict_proba(x).astype(float).clip(min=1e-45))


class LabelPropagation(Baseline):
    """``F ← 0.8 Â F + 0.2 Y`` (Zhou et al., 2004), where Â joins the members of a hyperedge."""

    name = "label propagation"

    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        seeds = torch.zeros(hg.num_nodes, labels.task.num_outputs)
        seeds[labels.nodes] = labels.one_hot()
        # A node that no label reaches gets the classes' shares.
        scores = propagate(hg, seeds, _STEPS) + 1e-9 * labels.one_hot().mean(0)
        return (scores / scores.sum(1, keepdim=True)).double().log().numpy()


class Commonest(Baseline):
    """Always the commonest class."""

    name = "the commonest label"

    def fit(self, data: Dataset, split: Split, **_: Any) -> Self:
        """Counts the fold too. Of two equal classes, it would else pick the fold's rarer one."""
        return super().fit(data, Split(train=np.union1d(split.train, split.test)))

    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        is_commonest = (
            np.arange(labels.task.num_outputs) == labels.targets.bincount().argmax().item()
        )
        return np.tile(np.where(is_commonest, 0.0, -100.0), (hg.num_nodes, 1))


class Mean(Baseline):
    """What the training nodes have on average, which for these tasks is outputs of zero."""

    name = "mean"

    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        return np.zeros((hg.num_nodes, labels.task.num_outputs), np.float32)


def nearby_means(hg: Hypergraph, nodes: Tensor, values: Tensor) -> Tensor:
    """``(all nodes, d)``: the centred ``values`` of ``nodes``, averaged by label propagation.

    Where little arrives, they are shrunk to zero.
    """
    seeds = torch.zeros(hg.num_nodes, values.shape[1] + 1)
    seeds[nodes] = torch.cat([torch.ones(len(nodes), 1), values], dim=1)
    arrived = Restarted(_symmetric(hg), _RESTART, _STEPS) @ seeds
    return arrived[:, 1:] / (arrived[:, :1].clamp(min=0) + 0.05 * arrived[:, 0].mean())


def additive_effects(sides: NDArray[Any], y: NDArray[Any], count: int) -> NDArray[np.float32]:
    """``(count, d)``: the e with the least ``‖e[sides[0]] + e[sides[1]] − y‖² + 4 ‖e‖²``.

    The two rows of ``sides`` share no number, and y is centred. It takes turns between them.
    """
    effects = np.zeros((count, y.shape[1]), np.float32)
    sums = [selection(own, count).T.tocsr() for own in sides]
    damped = np.bincount(sides.ravel(), minlength=count)[:, None] + _DAMPING
    for _ in range(10):
        for own, other, add in zip(sides, sides[::-1], sums, strict=True):
            effects[own] = (add @ (y - effects[other]) / damped)[own]
    return effects


def propagate(hg: Hypergraph, seeds: Tensor, steps: int) -> Tensor:
    """Steps of ``F ← 0.8 Â F + 0.2 Y`` from F = Y, the ``(nodes, classes)`` seeds."""
    return (Restarted(_symmetric(hg), _RESTART, steps) @ seeds).clamp(min=0)


@derived
def _symmetric(hg: Hypergraph) -> RoundTrip:
    shares = power(hg.hyperedge_sizes - 1, -1)
    scale = power(sum_to_nodes(hg, (hg.hyperedge_sizes > 1).float()), -0.5)
    own = sum_to_nodes(hg, shares)
    return RoundTrip(hg, before=scale, hyperedge=shares, after=scale, loop=-own)


def design_matrix(hg: Hypergraph) -> sp.csr_array:
    """The features, with those beyond ±1 scaled to unit variance, and then the hyperedges."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler

    blocks = [sp.csr_array((hg.num_nodes, 1), dtype=np.float32)]  # so that there is a column
    if hg.features is not None:
        x = tensor_to_scipy(hg.features)
        spread = StandardScaler(with_mean=False).fit(x).scale_
        blocks.append(x * np.where(abs(x).max(0).toarray().ravel() > 1, 1 / spread, 1))
    if hg.num_hyperedges:
        blocks.append(TfidfTransformer().fit_transform(hg.incidence()))
    whole = sp.hstack(blocks, "csr")
    places = whole.indices.astype(np.int32), whole.indptr.astype(np.int32)  # as scikit-learn needs
    return sp.csr_array((whole.data, *places), whole.shape)
