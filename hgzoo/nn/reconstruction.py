"""How well masked autoencoders rebuild features."""

import torch.nn.functional as F
from torch import Tensor

from hgzoo.core import Features, divisor, row_norms

_OFFSET = 80  # about ten times the length of a new decoder's output, on word counts


def reconstruction_cosines(
    x: Features, h: Tensor, theta: Tensor, nodes: Tensor, starts_at_mean: bool = True
) -> Tensor:
    """``cos(x_v, x̂_v)`` at the nodes, for ``x̂_v = Θ (h_v, 1) + c``; 0 where either is zero.

    With ``starts_at_mean``, c is a multiple of the mean of the unit rows of X, and else zero. It
    only moves the bias's start. From zero, the encoder spends most of a short training on that
    mean. But c also shrinks the encoder's gradient, so that a weight decay can outweigh it.

    X̂ has the size of dense features, so it is never formed: the cosines need only X Θ and Θᵀ Θ.
    """
    lengths = divisor(row_norms(x))
    if starts_at_mean:
        theta = theta + F.pad((x.T @ (_OFFSET / len(h) / lengths))[:, None], (h.shape[1], 0))
    h = F.pad(h.index_select(0, nodes), (0, 1), value=1)
    dots = ((x @ theta).index_select(0, nodes) * h).sum(1)
    squares = (h @ (theta.T @ theta) * h).sum(1).clamp(min=0)
    return dots * divisor(squares).rsqrt() / lengths[nodes]
