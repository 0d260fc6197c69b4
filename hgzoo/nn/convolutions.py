"""Layers that several models are built from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, RoundTrip, derived, normalized_adjacency, power
from hgzoo.nn.layers import Layer, Linear
from hgzoo.nn.pointwise import relu_dropout


class Operator(Protocol):
    """A fixed linear map from nodes to nodes."""

    def __matmul__(self, x: Tensor, /) -> Tensor: ...


OperatorOf = Callable[[Hypergraph], Operator]


class Convolution(Layer):
    """``P X Θ + b``, from ``in_dim`` to ``out_dim`` columns. There is no b without ``bias``.

    ``operator(hg)`` gives the fixed nodes × nodes P; by default GCN's Â.
    """

    def __init__(
        self,
        in_dim: int,
        out_dim: int,
        *,
        operator: OperatorOf = normalized_adjacency,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.operator = operator
        self.linear = Linear(in_dim, out_dim, bias=False)
        self.bias = nn.Parameter(torch.zeros(out_dim)) if bias else None

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        if isinstance(operator := self.operator(hg), RoundTrip):
            return self._add_bias(self.linear.before(operator, x))
        return self._add_bias(self.linear.after(lambda z: operator @ z, x))

    def at(self, hg: Hypergraph, x: Features, nodes: Tensor) -> Tensor:
        """The rows of ``forward`` for some ``nodes``. Θ need not be applied to the others."""

        def smooth(z: Tensor) -> Tensor:
            return (self.operator(hg) @ z).index_select(0, nodes)

        return self._add_bias(self.linear.after(smooth, x, len(nodes)))

    def propagate(self, hg: Hypergraph, z: Tensor) -> Tensor:
        """``P z + b``, for a z that is already ``X Θ``."""
        return self._add_bias(self.operator(hg) @ z)

    def _add_bias(self, y: Tensor) -> Tensor:
        return y if self.bias is None else y.add_(self.bias)


class InitialResidual(nn.Module):
    """GCNII's layers. From ``X₀ = ReLU(X Θ + b)``, for l = 1, 2, … and ``β = ln(1 + 0.5 / l)``::

    U = (1 − α) P X + α X₀;   X' = (1 − β) U + β U Θ_l,   with a ReLU between the layers
    """

    def __init__(
        self, in_dim: int, dim: int, num_layers: int, dropout: float, alpha: float = 0.1
    ) -> None:
        super().__init__()
        self.dropout, self.alpha = dropout, alpha
        self.first = Linear(in_dim, dim)
        self.mixers = nn.ModuleList(Linear(dim, dim, bias=False) for _ in range(num_layers))

    def from_projected(self, smooth: Callable[[Tensor], Tensor], z: Tensor) -> Tensor:
        """``smooth`` applies P, and z is ``first(x)``."""
        initial = z.relu()
        for depth, mixer in enumerate(self.mixers, start=1):
            smoothed = smooth(relu_dropout(z, self.dropout, self.training))
            z = initial_residual(smoothed, initial, mixer, depth, self.alpha)
        return z


def initial_residual(
    smoothed: Tensor, initial: Tensor, mixer: nn.Module, depth: int, alpha: float
) -> Tensor:
    """The layer number ``depth`` of :class:`InitialResidual`, from P X, X₀ and Θ."""
    u = smoothed.lerp(initial.to(smoothed.dtype), alpha)
    return u.lerp(mixer(u).to(u.dtype), math.log1p(0.5 / depth))


@dataclass(frozen=True)
class Restarted:
    """The operator of ``steps`` times ``Y ← (1 − restart) P Y + restart X``, from Y = X."""

    operator: Operator
    restart: float
    steps: int

    def __matmul__(self, x: Tensor) -> Tensor:
        y = x
        for _ in range(self.steps):
            y = (self.operator @ y).lerp_(x, self.restart)
        return y


def chebyshev_sum(
    operator: Operator, terms: Sequence[Tensor], weights: Sequence[float] | None = None
) -> Tensor:
    """``Σ_k weights[k] · T_k(operator) terms[k]`` by Clenshaw's rule; the T_k would fill in."""
    weights = weights or [1.0] * len(terms)
    # b_k = w_k t_k + 2 P b_(k+1) − b_(k+2), where the last step has P for 2 P.
    current, previous = weights[-1] * terms[-1], None
    for k in reversed(range(len(terms) - 1)):
        step = operator @ current
        if previous is None:
            step = step.mul_(2) if k else step
        else:  # with the weight −1, lerp gives 2 step − previous in one pass
            step = step.lerp_(previous.to(step.dtype), -1.0) if k else step.sub_(previous)
        current, previous = step.add_(terms[k], alpha=weights[k]), current
    return current


@derived
def random_walk(hg: Hypergraph) -> RoundTrip:
    """HyperConv's ``D_v⁻¹ H W D_e⁻¹ Hᵀ``."""
    return RoundTrip(hg, hyperedge=power(hg.hyperedge_sizes, -1), after=power(hg.node_degrees, -1))
