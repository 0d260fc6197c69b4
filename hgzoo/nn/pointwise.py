"""Activations and dropout, in fewer passes over memory than torch's own take on a CPU."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from hgzoo.core import Features, SparseMatrix, as_features

#: ``(values, gate, level)``: the values where ``gate > level`` and else 0, in one pass.
_where_above = torch.ops.aten.threshold_backward.default


def dropout[X: Features](x: X, p: float, training: bool) -> X:
    """Dropout on a tensor, or on the non-zeros of sparse features; ``p`` moves in steps of 1/256.

    Drawing one random byte per value is more than ten times faster than ``F.dropout`` on a CPU.
    """
    if not training or not (dropped := _in_256ths(p)):
        return x
    if isinstance(own := as_features(x), SparseMatrix):
        return own.with_values(dropout(own.values, p, training))  # type: ignore[return-value]
    return own * _mask(own, dropped)  # type: ignore[return-value]


def relu_dropout(x: Tensor, p: float, training: bool) -> Tensor:
    """``dropout(relu(x), p, training)``, keeping one tensor for the backward pass, not three."""
    if not training or not (dropped := _in_256ths(p)):
        return x.relu()
    return _ReLUDropout.apply(x, dropped)


def _in_256ths(p: float) -> int:
    return min(round(p * 256), 255)


def _mask(like: Tensor, dropped: int) -> Tensor:
    """0 for ``dropped`` values in 256, and else what keeps the mean."""
    words = like.new_empty(-(-like.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    noise = words.view(torch.uint8)[: like.numel()].view(like.shape).to(like.dtype)
    return noise.ge_(dropped).mul_(256 / (256 - dropped))


class _ReLUDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, dropped: int) -> Tensor:
        y, ctx.scale = _mask(x, dropped).mul_(x).relu_(), 256 / (256 - dropped)
        ctx.save_for_backward(y)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _where_above(grad, *ctx.saved_tensors, 0).mul_(ctx.scale), None


def elu(x: Tensor) -> Tensor:
    """``F.elu``, at twice its speed: ``exp2`` is faster than the ``expm1`` that it uses."""
    return _ELUDropout.apply(x, 0)


def elu_dropout(x: Tensor, p: float, training: bool) -> Tensor:
    """``dropout(elu(x))``, with a backward pass of one product."""
    return _ELUDropout.apply(x, _in_256ths(p) if training else 0)


class ELU(nn.Module):
    """:func:`elu` as a module."""

    def forward(self, x: Tensor) -> Tensor:
        return elu(x)


class _ELUDropout(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, dropped: int) -> Tensor:
        slopes = x.clamp(max=0).mul_(1 / math.log(2)).exp2_()
        y, ctx.dropped = (slopes - 1).clamp_(min=x), dropped  # exp(x) − 1 ≥ x
        if dropped:
            mask = _mask(x, dropped)
            y, slopes = y.mul_(mask), slopes.mul_(mask)
        ctx.save_for_backward(slopes if dropped else y)  # the next layer keeps y anyway
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        [kept] = ctx.saved_tensors
        return grad * kept if ctx.dropped else kept.clamp(max=0).add_(1).mul_(grad), None


class PReLU(nn.Module):
    """``nn.PReLU`` with one slope, and a backward pass that is ten times faster on a CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.full((1,), 0.25))

    def forward(self, x: Tensor) -> Tensor:
        return _PReLU.apply(x, self.slope)


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, slope: Tensor) -> Tensor:
        y, ctx.slope = torch.prelu(x, slope), slope.item()
        # The next layer keeps y anyway, and under a positive slope y tells x.
        kept, ctx.stretch = (y, ctx.slope) if ctx.slope > 1e-3 else (x, 1)
        ctx.save_for_backward(kept)
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        negative = ctx.saved_tensors[0].clamp(max=0)
        for_slope = (negative.flatten() @ grad.flatten())[None] / ctx.stretch
        signs = negative.sign_()
        return torch.addcmul(grad, grad, signs, value=1 - ctx.slope, out=signs), for_slope
