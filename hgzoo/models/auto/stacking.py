"""``auto`` for regression and several labels: least-squares experts, stacked."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.special import expit, logit, softmax
from torch import Tensor

from hgzoo.core import Features, Hypergraph
from hgzoo.models.auto.expert import Expert, HeldOut
from hgzoo.models.auto.fitting import draw_folds
from hgzoo.models.auto.forest import Forest
from hgzoo.models.auto.kernel_ridge import KernelRidge
from hgzoo.models.auto.least_squares import Array, GaussianRegressor, RegressionTrees, RidgeExpert
from hgzoo.models.auto.members import MEMBERS
from hgzoo.models.auto.nearby import NearbyLabels
from hgzoo.models.auto.network import Pool
from hgzoo.models.auto.reader import Inputs

_PRIOR_LABELS = 30  # as many held-out labels as the prior of the weights is worth
_MOST_LABELS = 60  # that count in an expert's own likelihood, which sets that prior
_MOST_PAIRS = 500_000  # of a held-out node and a target, that weights are fitted to
_LEAST_SHARE = 0.03  # of the weights; an expert with less is not worth its time in predicting


class Stacked(Pool):
    """A non-negative sum of the experts' estimates, with weights that held-out labels choose."""

    mean: Tensor  #: ``(targets,)``, of the training labels.

    def new_experts(self) -> dict[str, Expert]:
        settings = replace(self.settings, rounds=0)
        return {
            "features": GaussianRegressor(settings, on_features=True),
            "linear": RidgeExpert(features=True, hyperedges=None),
            "hyperedges": RidgeExpert(features=False, hyperedges="by rarity"),
            "both": RidgeExpert(features=True, hyperedges="by rarity"),
            "additive": RidgeExpert(features=True, hyperedges="by size"),
            "structure": GaussianRegressor(settings, on_features=False),
            "trees": RegressionTrees(self.seed),
            "nearby": NearbyLabels(RegressionTrees(self.seed)),
            "kernel": KernelRidge(for_classes=False),
            "forest": Forest(self.seed, for_classes=False),
        }

    def fit(self, hg: Hypergraph, x: Features, task: Any) -> None:
        mean = task.targets.mean(0)
        inputs = self.read_for_fit(hg, x, task, task.targets - mean)
        self.keep(mean=mean, biases=torch.zeros(2, len(mean)))
        labels, nodes = inputs.labels, inputs.labels.nodes.cpu().numpy()
        folds = draw_folds(inputs, np.zeros(len(nodes)), self.seed)
        held = np.concatenate([nodes[:0], *folds])
        y, scores = labels.one_hot.cpu().numpy()[held], self._cross_validate(inputs, folds)

        weights = np.stack([stack(own, y) for own in scores])
        sizes = weights * np.sqrt(np.square(scores).sum((2, 3)) / max(y.size, 1))
        self.keep_arrays(weights=weights, shares=sizes / sizes.sum(1, keepdims=True).clip(1e-9))
        # Each fold is answered under the weights that the other folds chose.
        numbers = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
        parts, estimates = [numbers == k for k in range(len(folds))], np.zeros((2, *y.shape), "f4")
        for rows in parts:
            for own, found in zip(scores, estimates, strict=True):
                found[rows] = np.tensordot(stack(own[:, ~rows], y[~rows]), own[:, rows], 1)
        self.calibrate(estimates, y, inputs.memberships[nodes[held]])
        outputs = self.outputs(torch.tensor(estimates[0])).cpu().numpy()
        self.held_out = [HeldOut(nodes[held][rows], outputs[rows]) for rows in parts]

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.outputs(super().forward(hg, x))

    def outputs(self, estimates: Tensor) -> Tensor:
        """The task's, from the pooled ``(nodes, targets)`` estimates."""
        raise NotImplementedError

    def calibrate(self, estimates: Array, y: Array, memberships: Any) -> None:
        """Learns from ``(2, labels, targets)`` held-out estimates; the second are as strangers."""
        raise NotImplementedError

    def _cross_validate(self, inputs: Inputs, folds: list[Array]) -> Array:
        """Fits the experts. Returns ``(2, experts, labels, targets)``; zeros for an idle one."""
        labels, count = inputs.labels, sum(map(len, folds))
        scores = np.zeros((2, len(self.experts), count, labels.one_hot.shape[1]), np.float32)
        for number, (name, expert) in enumerate(self.experts.items()):
            assert isinstance(expert, Expert)
            if not folds or not (learn := expert.learner(inputs)):
                continue
            own, blind, is_both = [], [], MEMBERS[name].serves_both
            for fold in map(torch.tensor, folds):
                is_kept = ~torch.isin(torch.arange(len(labels.nodes)), fold)
                own.append(learn(labels.take(is_kept), asked := labels.nodes[fold]))
                blind.append(expert(inputs.as_strangers(), asked) if is_both else own[-1])
            learn(labels, labels.nodes[:1])
            scores[0, number] = torch.cat(own).cpu().numpy()
            if MEMBERS[name].serves_strangers and inputs.features.width:
                scores[1, number] = torch.cat(blind).cpu().numpy()
        return scores


def stack(scores: Array, y: Array) -> Array:
    """A weight from 0 up for each expert's ``(labels, targets)`` estimates of y.

    It is least squares with a ridge towards the experts that are best alone. So a few labels choose
    among them, and many also find how they complement each other.
    """
    from scipy.optimize import nnls  # slow to import

    weights, is_used = np.zeros(len(scores), np.float32), scores.any((1, 2))
    if is_used.any():
        step = y.size // _MOST_PAIRS + 1
        z, truth = scores[is_used, ::step].reshape(is_used.sum(), -1).T, y[::step].ravel()
        errors = np.square(z - truth[:, None]).mean(0, dtype=float) + 1e-12
        prior = softmax(-min(len(y), _MOST_LABELS) * np.log(errors) / 2)
        ridge = math.sqrt(_PRIOR_LABELS * errors.min() * len(truth) / len(y)) * np.eye(len(prior))
        weights[is_used] = nnls(np.vstack([z, ridge]), np.concatenate([truth, ridge @ prior]))[0]
    if (is_slight := (weights > 0) & (weights < _LEAST_SHARE * weights.sum())).any():
        return stack(np.where(is_slight[:, None, None], 0, scores), y)
    return weights


class Regressor(Stacked):
    """Its intervals are cross-conformal, and wider where errors tend to be larger."""

    spread: Tensor  #: ``(2, 3)``: from a node's ``_traits`` to its typical error.
    ratios: Tensor  #: ``(2, labels)``: the held-out errors over the typical ones, sorted.

    def outputs(self, estimates: Tensor) -> Tensor:
        return estimates + self.mean

    def calibrate(self, estimates: Array, y: Array, memberships: Any) -> None:
        spreads, ratios = [], []
        for found, members in zip(estimates, (memberships, 0 * memberships), strict=True):
            errors, traits = np.abs(found - y)[:, 0], _traits(found, members)
            centred = traits[:, 1:] - traits[:, 1:].mean(0)
            # A ridge, so that a few labels give every node the same width.
            gram = centred.T @ centred * (1 + 100 / len(y)) + 1e-3 * np.eye(2)
            slopes = np.linalg.solve(gram, centred.T @ errors)
            typical = errors.mean() + 1e-9
            spreads.append([1 - traits[:, 1:].mean(0) @ slopes / typical, *slopes / typical])
            ratios.append(np.sort(errors / _widths(traits, np.array(spreads[-1]))))
        self.keep_arrays(spread=np.array(spreads, "f4"), ratios=np.array(ratios, "f4"))

    def interval(self, hg: Hypergraph, x: Features, share: float) -> Tensor:
        """``(nodes, 2)``: the outputs between which that ``share`` of the true ones lie."""
        inputs, rank = self.reader(hg, x), math.ceil(share * (self.ratios.shape[1] + 1) - 1e-9) - 1
        estimates, rows = self.pooled(inputs), inputs.strangers.long()
        traits = _traits(estimates.cpu().numpy(), inputs.memberships)
        widths = torch.tensor(_widths(traits, self.spread[rows].cpu().numpy()), dtype=torch.float32)
        half = (self.ratios[rows, rank] * widths)[:, None]
        return self.outputs(torch.cat([estimates - half, estimates + half], dim=1))


def _traits(estimates: Array, memberships: Any) -> Array:
    """Errors often grow with the value, and fall with the number of a node's hyperedges."""
    degrees = memberships.sum(axis=1)
    return np.stack([np.ones(len(degrees)), estimates[:, 0], (degrees + 1) ** -0.5], axis=1)


def _widths(traits: Array, spread: Array) -> Array:
    return (traits * spread).sum(1).clip(min=0.25)


class Tagger(Stacked):
    """One logistic regression, shared by all labels, turns the estimates into log odds."""

    coefficients: Tensor

    _USUAL, _FIRMNESS = np.array([1.7, 0.5, 0.2, 0.0]), 30.0  # the prior of the coefficients

    def outputs(self, estimates: Tensor) -> Tensor:
        terms = zip(self.coefficients, self._terms(estimates), strict=True)
        return sum((weight * term for weight, term in terms), torch.zeros_like(estimates))

    def calibrate(self, estimates: Array, y: Array, memberships: Any) -> None:
        from scipy.optimize import minimize  # slow to import

        step, shares = y.size // _MOST_PAIRS + 1, self.mean.cpu().numpy()
        terms = torch.stack(
            torch.broadcast_tensors(*self._terms(torch.tensor(estimates[0, ::step])))
        )
        z, truth = terms.flatten(1).cpu().double().numpy(), (y[::step] + shares).ravel()
        offsets = np.tile(logit(self._shares().cpu().numpy()), len(y[::step]))

        def objective(point: Array) -> tuple[float, Array]:
            logits, away = offsets + point @ z, point - self._USUAL
            loss = np.logaddexp(0, logits).sum() - truth @ logits + self._FIRMNESS * away @ away
            return loss, z @ (expit(logits) - truth) + 2 * self._FIRMNESS * away

        best = minimize(objective, self._USUAL, jac=True, method="L-BFGS-B").x
        self.keep_arrays(coefficients=best.astype(np.float32))

    def _shares(self) -> Tensor:
        return self.mean * len(self.reader.labelled) / (len(self.reader.labelled) + 0.5)

    def _terms(self, estimates: Tensor) -> list[Tensor]:
        """For a rare label, the second term is the logarithm of how much likelier it has become."""
        variances = self._shares() * (1 - self._shares())
        relative = (estimates / variances.sqrt()).clamp(-5, 5), (estimates / variances).asinh()
        return [*relative, self._shares().logit(), torch.ones(1)]
