"""The propagation of TF-HNN (Tang et al., 2025)."""

import torch
from torch import Tensor

from hgzoo.core import Features, Hypergraph, RoundTrip, densified, derived, power
from hgzoo.nn.convolutions import Restarted
from hgzoo.nn.layers import Layer


@derived
def clique_operator(hg: Hypergraph) -> RoundTrip:
    """``P = D̃^-½ (H W D_e⁻¹ Hᵀ + I) D̃^-½``, with ``D̃ = D_v + I``."""
    scale, shares = (hg.node_degrees + 1).rsqrt(), power(hg.hyperedge_sizes, -1)
    return RoundTrip(hg, before=scale, hyperedge=shares, after=scale, loop=torch.ones_like(scale))


class TFHNNConv(Layer):
    """TF-HNN's message passing, ``(nodes, d) -> (nodes, d)``. It has no parameters to train::

        Y = S X,   S = (1 − α)^L P^L + α Σ_{l<L} (1 − α)^l P^l
        P = D̃^-½ (H W D_e⁻¹ Hᵀ + I) D̃^-½,   D̃ = D_v + I

    Args:
        steps: L.
        alpha: the share of a node's own features in each step.
    """

    def __init__(self, *, steps: int = 4, alpha: float = 0.1) -> None:
        super().__init__()
        self.steps, self.alpha = steps, alpha

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return Restarted(clique_operator(hg), self.alpha, self.steps) @ densified(x)
