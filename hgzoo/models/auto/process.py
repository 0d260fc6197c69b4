"""A Gaussian process that weighs several views of the nodes by their evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from hgzoo.estimators import Solved

MAX_ANCHORS = 768  #: With more labels, the kernel is approximated through this many of them.
_UPDATES, _LEAST_NOISE = 8, 0.01
_BLOCK = 512


class View(NamedTuple):
    rows: Tensor
    is_linear: bool = False  #: Its kernel is ``a·b``; otherwise ``exp(a·b − 1)``, on unit rows.

    def kernel(self, nodes: Tensor | slice, anchors: Tensor) -> Tensor:
        dots = self.rows[nodes] @ anchors.T
        return dots if self.is_linear else dots.sub_(1).exp_()


def evidence_weights(kernels: Tensor, y: Tensor) -> Tensor:
    """The w that make the columns of y likeliest under ``1 + Σ_j w_j K_j + w_last I``.

    They come from MacKay's fixed point. The rows of y sum to 0, so a column is not counted.
    """
    kernels = torch.cat([kernels, torch.eye(len(y))[None]]).double()
    weights, y = torch.full((len(kernels),), 0.3).double(), y.double()
    for _ in range(_UPDATES):
        inverse = torch.linalg.cholesky(1 + torch.tensordot(weights, kernels, 1)).cholesky_inverse()
        b, flat = inverse @ y, kernels.flatten(1)
        fit, freedom = flat @ (b @ b.T).flatten(), (y.shape[1] - 1) * flat @ inverse.flatten()
        weights = weights * fit.clamp(min=0) / freedom.clamp(min=1e-9)
        weights[-1].clamp_(min=_LEAST_NOISE)
    return weights.float()


class Process(Solved):
    """Regression on one-hot labels. Its cost is linear in the nodes and in the labels."""

    anchors: Tensor  #: The rows of some labelled nodes, with the views side by side.
    weights: Tensor  #: Of each view, and last of the noise.
    coefficients: Tensor

    def fit(self, views: Sequence[View], nodes: Tensor, one_hot: Tensor) -> "Process":
        """``nodes`` come in random order, so the first are a fair sample."""
        y = (one_hot - 1 / one_hot.shape[1]) * one_hot.shape[1] ** 0.5
        chosen = nodes[:MAX_ANCHORS]
        kernels = torch.stack([view.kernel(chosen, view.rows[chosen]) for view in views])
        self.keep(anchors=torch.cat([view.rows[chosen] for view in views], dim=1))
        self.keep(weights=evidence_weights(kernels, y[:MAX_ANCHORS]))

        # Subset of regressors, which is exact if every labelled node is an anchor.
        inner = self._kernel(views, chosen).double()
        gram = self.weights[-1] * (inner + 1e-3 * torch.eye(len(chosen)))
        moments = 0
        for block, labels in zip(nodes.split(_BLOCK), y.split(_BLOCK), strict=True):
            rows = self._kernel(views, block).double()
            gram, moments = gram.addmm_(rows.T, rows), moments + rows.T @ labels.double()
        self.keep(coefficients=torch.linalg.solve(gram, moments).float())
        return self

    def forward(self, views: Sequence[View]) -> Tensor:
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(views[0].rows), _BLOCK))
        return torch.cat([self._kernel(views, block) @ self.coefficients for block in blocks])

    def _kernel(self, views: Sequence[View], nodes: Tensor | slice) -> Tensor:
        anchors = self.anchors.split([view.rows.shape[1] for view in views], dim=1)
        terms = zip(self.weights, views, anchors, strict=False)
        return sum((view.kernel(nodes, own).mul_(w) for w, view, own in terms), torch.ones(()))
