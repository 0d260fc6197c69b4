"""Tells hyperedges whose members are alike from those that look drawn at random."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor

from hgzoo.core import Hypergraph
from hgzoo.estimators import Solved

Array = NDArray[Any]

_STEPS = 50
_BEYOND_CHANCE = 3.0  # standard errors
_SURE = 6.0  # standard errors by which hyperedges as a whole must be alike, for any to be doubted


class Coherence(Solved):
    """A mixture of two normal laws for the mean cosine between the members of a hyperedge.

    By chance that has the mean 0, and a variance that falls with the number of pairs. In a
    meaningful hyperedge it has a mean above 0, and more variance. EM fits both without any label.
    """

    centre: Tensor  #: The mean row.
    offset: Tensor  #: The mean of the centred rows of unit length.
    #: The share of meaningful hyperedges, their mean and further variance, the variance of one
    #: pair, and the largest posterior.
    mixture: Tensor

    def fit(self, hg: Hypergraph, u: Tensor) -> bool:
        """Returns whether members are more alike in their rows of ``u`` than by chance."""
        self.keep(centre=u.mean(0), offset=u.new_zeros(u.shape[1]))
        self.keep_arrays(offset=self._unit_rows(u).mean(0))
        rows = self._unit_rows(u)
        cosines, pairs = _mean_cosines(hg, rows)
        counts = hg.weights.cpu().numpy() * (hg.hyperedge_sizes.cpu().numpy() > 1)
        noise = np.square(rows.T @ rows / len(rows)).sum(dtype=float) + 1e-12
        total, error = counts @ cosines, np.sqrt(noise * counts**2 @ (1 / pairs))
        if total <= _SURE * error:
            return bool(total > _BEYOND_CHANCE * error)

        share, mean = 0.5, 1.5 * np.average(cosines, weights=counts)
        variance = np.average((cosines - mean / 1.5) ** 2, weights=counts)
        for _ in range(_STEPS):
            own = _posterior(cosines, pairs, share, mean, variance, noise) * counts
            share = np.clip(own.sum() / counts.sum(), 0.01, 0.99)
            mean = np.average(cosines, weights=own)
            variance = max(np.average((cosines - mean) ** 2 - noise / pairs, weights=own), 1e-6)
        largest = _posterior(cosines, pairs, share, mean, variance, noise)[counts > 0].max()
        self.keep_arrays(mixture=np.array([share, mean, variance, noise, largest]))
        return True

    def forward(self, hg: Hypergraph, u: Tensor) -> Hypergraph:
        """With each weight multiplied by the chance that its hyperedge is a meaningful one."""
        if not hasattr(self, "mixture"):  # not fitted, or the rows could not tell
            return hg
        *mixture, largest = self.mixture.cpu().tolist()
        chances = _posterior(*_mean_cosines(hg, self._unit_rows(u)), *mixture) / largest
        return hg.reweighted(hg.weights.cpu().numpy() * chances.clip(max=1))

    def _unit_rows(self, u: Tensor) -> Array:
        centred = u - self.centre
        rows = centred / centred.norm(dim=1, keepdim=True).clamp(min=1e-4) - self.offset
        return rows.cpu().numpy()


def _mean_cosines(hg: Hypergraph, rows: Array) -> tuple[Array, Array]:
    """For each hyperedge, the mean product over its pairs of members, and their number."""
    members, sizes = hg.incidence().T, hg.hyperedge_sizes.cpu().double().numpy()
    pairs = (sizes * (sizes - 1) / 2).clip(min=1)
    return (np.square(members @ rows).sum(1) - members @ np.square(rows).sum(1)) / 2 / pairs, pairs


def _posterior(
    cosines: Array, pairs: Array, share: float, mean: float, variance: float, noise: float
) -> Array:
    """Below 0 a cosine counts as 0, or the wider law would claim the most unlike members too."""
    cosines, narrow = cosines.clip(min=0), noise / pairs
    wide = narrow + variance
    evidence = cosines**2 / narrow - (cosines - mean) ** 2 / wide + np.log(narrow / wide)
    return expit(np.log(share / (1 - share)) + evidence / 2).clip(min=1e-6)
