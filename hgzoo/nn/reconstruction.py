"""How well masked autoencoders rebuild features."""

import torch.nn.functional as F
from torch import Tensor

from hgzoo.core import Features, divisor, row_norms


def reconstruction_cosines(x: Features, h: Tensor, theta: Tensor, nodes: Tensor) -> Tensor:
    """``cos(x_v, x̂_v)`` at the nodes, for ``x̂_v = Θ (h_v, 1)``; 0 where either is zero.

    X̂ has the size of dense features, so it is never formed: the cosines need only X Θ and Θᵀ Θ.
    """
    h = F.pad(h.index_select(0, nodes), (0, 1), value=1)
    dots = ((x @ theta).index_select(0, nodes) * h).sum(1)
    squares = (h @ (theta.T @ theta) * h).sum(1).clamp(min=0)
    return dots * divisor(squares).rsqrt() / divisor(row_norms(x)[nodes])
