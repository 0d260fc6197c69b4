"""Attention of every row over every row, in linear time and memory (Choromanski et al., 2021)."""

import torch
from torch import Tensor, nn

_FLOOR = 1e-6  # keeps every attention weight above zero


def orthogonal_gaussian(rows: int, dim: int) -> Tensor:
    """``(rows, dim)``, on the CPU: Gaussian rows that are orthogonal within each block of dim."""
    with torch.autocast("cpu", enabled=False):
        blocks = [
            nn.init.orthogonal_(torch.empty(min(dim, rows - start), dim, device="cpu"))
            for start in range(0, rows, dim)
        ]
    return torch.cat(blocks) * torch.randn(rows, dim, device="cpu").norm(dim=1, keepdim=True)


class RandomFeatures(nn.Module):
    """A map φ under which ``φ(q)·φ(k)`` estimates ``exp(q·k / (τ √dim))``, up to a factor for q::

        φ(z) = exp(Ω z' − ‖z'‖² / 2),   z' = z / (τ² dim)^¼

    Ω is drawn anew in each training step, and is fixed in ``eval`` mode.

    Args:
        dim: the width of queries and keys.
        count: the rows of Ω. More give a better estimate.
        tau: the temperature τ.
    """

    directions: Tensor

    def __init__(self, dim: int, count: int, tau: float = 1.0) -> None:
        super().__init__()
        self.scale = (tau**2 * dim) ** -0.25
        self.register_buffer("directions", orthogonal_gaussian(count, dim))

    def forward(self, queries: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        """``(rows, count)`` each: φ of the ``queries`` and of the ``keys``."""
        omega = self.directions
        if self.training:
            omega = orthogonal_gaussian(*omega.shape).to(omega)

        def phi(z: Tensor, over: tuple[int, ...]) -> Tensor:
            along = z @ (self.scale * omega.T)
            # The shift keeps the exponential finite, and cancels when attention is normalised.
            shift = along.amax(over, keepdim=True)
            shift = shift + torch.linalg.vecdot(z, z)[:, None] * (self.scale**2 / 2)
            return (along - shift).clamp(min=-30).exp() + _FLOOR

        return phi(queries, (1,)), phi(keys, (0, 1))


def normalized_queries(queries: Tensor, keys: Tensor) -> Tensor:
    """``(rows, count)``: the ``queries``, scaled so that their dots with the ``keys`` sum to 1."""
    return queries / (queries @ keys.sum(0))[:, None]


def attend(queries: Tensor, keys: Tensor, values: Tensor, weights: Tensor | None = None) -> Tensor:
    """``A V``, where ``A_ij ∝ queries_i·keys_j``. A is never formed.

    ``queries`` and ``keys`` are ``(rows, count)`` results of :class:`RandomFeatures`. ``weights``
    is ``(draws, rows)``; each draw scales the keys, and the result is the mean over the draws.
    """
    if weights is None:
        return normalized_queries(queries, keys) @ (keys.T @ values)
    shares = 1 / (len(weights) * ((weights @ keys) @ queries.T))
    result = torch.zeros_like(values)
    for weight, share in zip(weights[..., None], shares[..., None], strict=True):
        result = result.addmm_(queries * share, (keys * weight).T @ values)
    return result
