"""The propagation of PhenomNN (Wang et al., 2023)."""

import torch
from torch import Tensor

from hgzoo.core import Features, Hypergraph, RoundTrip, densified, derived, power, sum_to_nodes
from hgzoo.nn.layers import Layer


@derived
def expansion(hg: Hypergraph, exponent: int, weight: float) -> RoundTrip:
    """``weight · sym(H W D_e^exponent Hᵀ + I)``: 0 gives the clique's A_C, −1 the star's A_S."""
    shares = power(hg.hyperedge_sizes, exponent)
    scale = (sum_to_nodes(hg, shares * hg.hyperedge_sizes) + 1).rsqrt()
    loop = torch.ones_like(scale)
    return RoundTrip(hg, before=scale, hyperedge=shares, after=weight * scale, loop=loop)


class PhenomNNConv(Layer):
    """PhenomNN-simple's descent, ``(nodes, d) -> (nodes, d)``. From Y = X, each step is::

        Y ← (1 − α) Y + α (D + I)⁻¹ (A Y + X),   A = λ₀ A_C + λ₁ A_S

    A_C and A_S are the normalised clique and star expansions, and D holds the row sums of A.
    It has no parameters to train.

    Args:
        lambda0: the weight of the clique expansion.
        lambda1: the weight of the star expansion.
        alpha: the step size.
        steps: their number.
    """

    def __init__(
        self, *, lambda0: float = 0.0, lambda1: float = 20.0, alpha: float = 1.0, steps: int = 8
    ) -> None:
        super().__init__()
        self.lambdas, self.alpha, self.steps = {0: lambda0, -1: lambda1}, alpha, steps

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        terms = [expansion(hg, *term) for term in self.lambdas.items() if term[1]]

        def times_a(y: Tensor, plus: Tensor) -> Tensor:
            for term in terms:
                plus = (term @ y).add_(plus)
            return plus

        y = initial = densified(x)
        ones = y.new_ones(len(y), 1)
        shrink = times_a(ones, ones).reciprocal()
        for _ in range(self.steps):
            step = times_a(y, initial) * shrink
            y = step if self.alpha == 1 else y.lerp(step, self.alpha)
        return y
