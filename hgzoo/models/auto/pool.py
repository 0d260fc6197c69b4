"""Weighs the experts by what held-out labels say of them: ``softmax(Σ_k w_k z_k + b)``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

Array = NDArray[Any]

_SHARPNESS = 1.3  # the usual sum of the weights, for scores of unit size
_CONCENTRATION = 5.0  # how firmly the weights keep to their prior
_TEMPERING = 0.4  # the power of an expert's own likelihood in its prior
_MOST_LABELS = 40  # that count in that likelihood; more would leave one expert the whole prior
_BIAS_PENALTY = 20.0
_FACTORS = (0, 0.25, 0.5, 1, 1.5, 2, 3, 5)


def fit_pool(scores: Array, one_hot: Array, shares: Array, priors: Array) -> tuple[Array, Array]:
    """The weights w and the bias b that are likeliest for some held-out labels.

    Each weight has a gamma prior, whose mean grows with the expert's own likelihood. So a few
    labels choose among the experts, and many also find how they complement each other.

    Args:
        scores: ``(experts, labels, classes)``, each from a fit without that label.
        one_hot: ``(labels, classes)``.
        shares: of the classes among all labels. The bias starts at their logarithms.
        priors: how much each expert is trusted before any label is seen.
    """
    from scipy.optimize import minimize  # slow to import

    count, start = len(scores), np.log(shares)
    if not count or not len(one_hot):
        return _SHARPNESS * priors / max(priors.sum(), 1e-9), start
    z, offsets, sizes = _standardised(scores, start)
    losses = np.array([_least_loss(own, one_hot, start) for own in z])
    expected = softmax(np.log(priors) - _TEMPERING * min(_MOST_LABELS / len(one_hot), 1) * losses)
    shapes, rate, flat = (
        _CONCENTRATION * expected,
        _CONCENTRATION / _SHARPNESS,
        z.reshape(count, -1),
    )

    def objective(point: Array) -> tuple[float, Array]:
        w, b = np.exp(point[:count]), point[count:]
        logs = log_softmax((w @ flat).reshape(one_hot.shape) + start + b, axis=1)
        errors = np.exp(logs) - one_hot
        penalty = rate * w.sum() - shapes @ point[:count] + _BIAS_PENALTY * b @ b
        slopes = (flat @ errors.ravel() + rate) * w - shapes, errors.sum(0) + 2 * _BIAS_PENALTY * b
        return penalty - (logs * one_hot).sum(), np.concatenate(slopes)

    first = np.concatenate([np.log(_SHARPNESS * expected + 0.1), np.zeros_like(start)])
    bounds = [(-10, 3)] * count + [(None, None)] * len(start)
    best = minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds).x
    w = np.exp(best[:count])
    w = np.where(w >= 0.01 * w.sum(), w / sizes, 0)  # the rest need not be fitted or run
    return w, start + best[count:] - w @ offsets


def own_loss(scores: Array, one_hot: Array, shares: Array) -> float:
    """The log loss of one expert's ``(labels, classes)`` scores, at their best sharpness."""
    return _least_loss(_standardised(scores[None], np.log(shares))[0][0], one_hot, np.log(shares))


def spreads(scores: Array, shares: Array) -> Array:
    """The size of each expert's scores. Times its weight, that is its say in the pool."""
    return _standardised(scores, np.log(shares))[2]


def towards_population(logits: Array, shares: Array) -> Array:
    """What to add to the bias, since the labels may not show how common each class is.

    It is one step of Saerens, Latinne and Decaestecker (2002), from the logits of all nodes.
    """
    return np.log(softmax(logits, axis=1).mean(0).clip(min=1e-6) / shares)


def _standardised(scores: Array, log_shares: Array) -> tuple[Array, Array, Array]:
    """Scores of unit size without the classes' shares, which the bias has; and what was undone."""
    scores, prior = scores - scores.mean(2, keepdims=True), log_shares - log_shares.mean()
    offsets = np.outer(scores.mean(1) @ prior / (prior @ prior + 1e-3), prior)
    scores = scores - offsets[:, None]
    sizes = np.sqrt(np.square(scores).mean((1, 2))).clip(min=1e-2)
    return scores / sizes[:, None, None], offsets, sizes


def _least_loss(z: Array, one_hot: Array, start: Array) -> float:
    return min(-(log_softmax(f * z + start, axis=1) * one_hot).sum() for f in _FACTORS)
