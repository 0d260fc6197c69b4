"""Step 8: scores become probabilities, for classes whose shares the labels may not show."""

import torch
from torch import Tensor

_USUAL_SHARPNESS, _SPREAD = 1.5, 0.3  # a log-normal prior, since there may be few labels


def calibrate(scores: Tensor, held: Tensor, truth: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
    """The factor and the bias for the ``scores`` of all nodes.

    Args:
        held: the scores of some labelled nodes, each from a fit without it.
        truth: their labels, one-hot.
        shares: of the classes among the labels. The bias starts as a multiple of their logarithms,
            and takes one step towards the shares among all nodes (Saerens et al., 2002).
    """
    deviations, tilts = torch.linspace(-6, 6, 97)[:, None], torch.linspace(-1, 2, 13)
    factors, biases = _USUAL_SHARPNESS * (_SPREAD * deviations).exp(), tilts[:, None] * shares.log()
    fits = [((factors[:, None] * held + b).log_softmax(2) * truth).sum((1, 2)) for b in biases]
    posterior = torch.stack(fits, dim=1) - (deviations**2 + (tilts - 0.5) ** 2) / 2
    row, column = divmod(int(posterior.argmax()), len(tilts))
    factor, bias = factors[row, 0], biases[column]
    found = (factor * scores + bias).softmax(1).mean(0).clamp(min=1e-6)
    return factor, bias + (found / shares).log()
