"""The expert of kernel ridge regression, with a Gaussian kernel on the dense columns."""

import torch
from torch import Tensor

from hgzoo.models.auto.expert import Expert, Learner, as_logits
from hgzoo.models.auto.reader import Inputs, Labels

_LANDMARKS = 1_500  # with more labels the kernel goes through so many, by Nyström's method
_PENALTY, _SHARPNESS, _LIMIT = 1.5, 2.0, 5.0


class KernelRidge(Expert):
    """``k(a, b) = exp(−2 ‖a − b‖² / their mean)``. With ``for_classes``, scores are logarithms."""

    scale: Tensor  #: The mean squared distance between two rows.
    landmarks: Tensor
    coefficients: Tensor
    mean: Tensor

    def __init__(self, *, for_classes: bool) -> None:
        super().__init__()
        self.for_classes = for_classes

    def learner(self, inputs: Inputs) -> Learner:
        x = self._design(inputs)
        self.keep(scale=2 * x.var(0, correction=0).sum().clamp(min=1e-6))

        def learn(known: Labels, nodes: Tensor) -> Tensor:
            self.keep(landmarks=x[known.nodes[:_LANDMARKS]], mean=known.one_hot.mean(0))
            k = self._kernel(x[known.nodes])
            gram = k.T @ k + _PENALTY * k[:_LANDMARKS] + 1e-6 * torch.eye(k.shape[1])
            targets = k.T @ (known.one_hot - self.mean).double()
            self.keep(coefficients=torch.linalg.solve(gram, targets))
            return self(inputs, nodes)

        return learn

    def forward(self, inputs: Inputs, nodes: Tensor) -> Tensor:
        parts = self._design(inputs)[nodes].split(10_000)
        means = torch.cat([self._kernel(x) @ self.coefficients for x in parts]).float() + self.mean
        return as_logits(means) if self.for_classes else means

    @staticmethod
    def _design(inputs: Inputs) -> Tensor:
        return torch.cat([inputs.features.dense, inputs.ordinals], dim=1).clamp(-_LIMIT, _LIMIT)

    def _kernel(self, x: Tensor) -> Tensor:
        distances = torch.cdist(x.double(), self.landmarks.double())
        return (-_SHARPNESS * distances.square() / self.scale).exp()
