"""Sparse matrices with differentiable values, on the fastest kernels that torch has.

``F.embedding_bag`` multiplies a CSR matrix by a dense one several times faster than torch's sparse
product, DGL's, or a gather and scatter. A pattern keeps its transpose, so the backward pass is
that same kernel.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor


def divisor(norms: Tensor) -> Tensor:
    """``norms`` with ones for zeros, so that a row of zeros stays zero when divided by it.

    Divided by an epsilon, that row would get a gradient so large that Adam hardly moved the weights
    behind it again.
    """
    return norms.masked_fill(norms == 0, 1)


def padded(x: Tensor) -> Tensor:
    """With zero columns up to whole SIMD vectors, on which ``dots`` is several times faster."""
    return F.pad(x, (0, missing)) if (missing := -x.shape[1] % 8) else x


class Pattern:
    """Where the entries of a sparse matrix are, in CSR order."""

    def __init__(self, offsets: Tensor, columns: Tensor, num_columns: int) -> None:
        self.offsets, self.columns = offsets, columns
        self.shape = (len(offsets) - 1, num_columns)
        self._with_heads: dict[int, tuple[Pattern, Tensor]] = {}
        self._copies: dict[torch.device, Pattern] = {}

    @property
    def nnz(self) -> int:
        return len(self.columns)

    @cached_property
    def rows(self) -> Tensor:
        """The row of each entry."""
        return torch.repeat_interleave(self.offsets.diff())

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        """The transposed pattern, and the position here of each of its entries."""
        positions = (np.arange(self.nnz), self.columns.cpu().numpy(), self.offsets.cpu().numpy())
        flipped = sp.csr_array(positions, shape=self.shape).tocsc()  # a counting sort
        offsets, columns, order = (
            _indices(part, self.columns.device)
            for part in (flipped.indptr, flipped.indices, flipped.data)
        )
        return Pattern(offsets, columns, self.shape[0]), order

    def with_heads(self, heads: int) -> tuple[Pattern, Tensor]:
        """A copy per head, in which entry (r, c) becomes (r·heads + h, c·heads + h).

        With it comes the position of each new entry among flattened ``(entries, heads)`` values.
        """
        if heads not in self._with_heads:
            head = torch.arange(heads, device=self.columns.device)
            sizes = self.offsets.diff()
            starts = self.offsets[:-1, None] * heads + sizes[:, None] * head
            offsets = F.pad(starts.flatten(), (0, 1), value=self.nnz * heads)
            row = torch.repeat_interleave(offsets.diff())
            entry = _count(len(row), row) - offsets[row] + self.offsets[row // heads]
            pattern = Pattern(
                offsets, self.columns[entry] * heads + row % heads, self.shape[1] * heads
            )
            self._with_heads[heads] = pattern, entry * heads + row % heads
        return self._with_heads[heads]

    def to(self, device: torch.device) -> Pattern:
        """A copy that is kept, so that matrices on one pattern share it on the device too."""
        if device not in self._copies:
            self._copies[device] = Pattern(
                self.offsets.to(device), self.columns.to(device), self.shape[1]
            )
        return self._copies[device]

    def row_sums(self, values: Tensor) -> Tensor:
        """From a value (or vector) per entry to one per row."""
        if values.dim() == 1:
            return values.new_zeros(self.shape[0]).scatter_add(0, self.rows, values)
        return self._row_adder @ values

    @cached_property
    def _row_adder(self) -> SparseMatrix:
        return SparseMatrix.ones(Pattern(self.offsets, _count(self.nnz, self.columns), self.nnz))

    @cached_property
    def _column_picker(self) -> SparseMatrix:
        return SparseMatrix.ones(
            Pattern(_count(self.nnz + 1, self.columns), self.columns, self.shape[1])
        )

    def row_maxima(self, values: Tensor) -> Tensor:
        """The largest value of each row, or 0 for an empty row."""
        zeros = values.new_zeros(self.shape[0], *values.shape[1:])
        rows = _like(self.rows, values).expand_as(values)
        return zeros.scatter_reduce(0, rows, values, "amax", include_self=False)

    # On vectors, gather has the fastest backward pass; on matrices, a product has.
    def at_rows(self, values: Tensor) -> Tensor:
        """From a value (or vector) per row to one per entry."""
        return (
            values.gather(0, self.rows) if values.dim() == 1 else self._row_adder._adjoint @ values
        )

    def at_columns(self, values: Tensor) -> Tensor:
        """From a value (or vector) per column to one per entry."""
        return values.gather(0, self.columns) if values.dim() == 1 else self._column_picker @ values

    def normalize(self, values: Tensor) -> Tensor:
        """Non-negative values scaled so that each row sums to 1; a row of zeros stays zero."""
        return _Shares.apply(self, values)

    def softmax(self, scores: Tensor, weight: Tensor | None = None) -> Tensor:
        """``weight · exp(score)`` normalised within each row, from one or more scores an entry."""
        weight = None if weight is None else _like(weight, scores)
        if self.nnz and max(map(abs, map(float, scores.detach().aminmax()))) > _MAX_EXPONENT:
            present = scores.detach()
            if weight is not None:
                # An absent entry must not set the shift, or all the others could underflow.
                present = present.masked_fill(weight == 0, -1e30)
            scores = (scores - self.at_rows(self.row_maxima(present))).clamp(max=_MAX_EXPONENT)
        return self.normalize(scores.exp() if weight is None else weight * scores.exp())

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """``left[row] · right[column]`` for each entry, without a vector per entry."""
        return _Dots.apply(self, left, right)


class SparseMatrix:
    """A pattern with a value per entry. ``matrix @ dense`` is differentiable in both."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values, self.shape = pattern, values, pattern.shape

    @classmethod
    def from_scipy(cls, matrix: sp.sparray) -> SparseMatrix:
        csr = sp.csr_array(matrix)
        pattern = Pattern(_indices(csr.indptr), _indices(csr.indices), csr.shape[1])
        return cls(pattern, torch.tensor(csr.data, dtype=torch.float32))

    @classmethod
    def ones(cls, pattern: Pattern) -> SparseMatrix:
        return cls(pattern, torch.ones_like(pattern.columns, dtype=torch.float32))

    def to(self, device: torch.device) -> SparseMatrix:
        return SparseMatrix(self.pattern.to(device), self.values.to(device))

    def take_rows(self, rows: Tensor) -> SparseMatrix:
        starts, ends = self.pattern.offsets[rows], self.pattern.offsets[rows + 1]
        offsets = F.pad((ends - starts).cumsum(0), (1, 0))
        entries = torch.repeat_interleave(starts - offsets[:-1], ends - starts)
        entries += _count(len(entries), entries)
        pattern = Pattern(offsets, self.pattern.columns.index_select(0, entries), self.shape[1])
        return SparseMatrix(pattern, self.values.index_select(0, entries))

    def with_values(self, values: Tensor) -> SparseMatrix:
        return SparseMatrix(self.pattern, values)

    def to_dense(self) -> Tensor:
        places = (self.pattern.rows, self.pattern.columns)
        return self.values.new_zeros(self.shape).index_put(places, self.values, accumulate=True)

    def abs(self) -> SparseMatrix:
        return self.with_values(self.values.abs())

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.dim() == 1:
            return self.pattern.row_sums(self.values * self.pattern.at_columns(dense))
        return _Product.apply(self, self.values, dense)

    @cached_property
    def _adjoint(self) -> SparseMatrix:
        """The transpose, outside autograd: for backward passes."""
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.detach().index_select(0, order))

    @classmethod
    def __torch_function__(
        cls,
        func: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        """Lets torch's own ``Linear`` and ``Dropout`` take sparse features."""
        x, *rest = args
        if func is F.dropout:
            return x.with_values(F.dropout(x.values, *rest, **kwargs or {}))
        if func is F.linear:
            return _linear(x, *rest, **kwargs or {})
        raise TypeError(
            f"{func.__name__} cannot take sparse features; "
            "apply a linear layer first, or call .to_dense()"
        )


Features = Tensor | SparseMatrix

_MAX_EXPONENT = 30.0  # scores within it need no shift, and 0 · exp(score) stays 0


def _linear(x: SparseMatrix, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return x @ weight.T if bias is None else x @ weight.T + bias


def _indices(array: Any, device: torch.device | None = None) -> Tensor:
    return torch.tensor(array, dtype=torch.int64, device=device)


def _count(size: int, beside: Tensor) -> Tensor:
    return torch.arange(size, device=beside.device)


def _like(per_entry: Tensor, values: Tensor) -> Tensor:
    return per_entry if values.dim() == 1 else per_entry[:, None]


def _multiply(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    pattern, values = matrix.pattern, matrix.values
    if values.requires_grad or values.dtype != dense.dtype:
        values = values.detach().to(dense.dtype)
    # F.embedding_bag without its checks, which take as long as a small product.
    return torch.embedding_bag(
        dense.detach().contiguous(),
        pattern.columns,
        pattern.offsets,
        per_sample_weights=values.contiguous(),
        include_last_offset=True,
    )[0]


def _sample_dots(pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
    zeros = left.new_zeros(pattern.nnz)
    if not pattern.nnz:
        return zeros
    left, right = padded(left), padded(right)
    _spend_csr_warnings()
    places = torch.sparse_csr_tensor(pattern.offsets, pattern.columns, zeros, pattern.shape)
    return torch.sparse.sampled_addmm(places, left.contiguous(), right.contiguous().T).values()


@cache
def _spend_csr_warnings() -> None:
    """torch warns once in a process that CSR is in beta. A filter around each call is slow."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
        torch.sparse_csr_tensor(torch.arange(2), torch.arange(1), torch.ones(1), (1, 1))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense if ctx.needs_input_grad[1] else None)
        return _multiply(matrix, dense)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        _, for_values, for_dense = ctx.needs_input_grad
        return (
            None,
            _sample_dots(ctx.matrix.pattern, grad, *ctx.saved_tensors) if for_values else None,
            _multiply(ctx.matrix._adjoint, grad) if for_dense else None,
        )


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        return _sample_dots(pattern, left, right).clone()  # not a view of the sparse result

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        left, right = ctx.saved_tensors
        matrix = SparseMatrix(ctx.pattern, grad.contiguous())
        return None, _multiply(matrix, right), _multiply(matrix._adjoint, left)


class _Shares(torch.autograd.Function):
    """Keeps the shares alone, where autograd would keep three values per entry."""

    @staticmethod
    def forward(ctx: Any, pattern: Pattern, values: Tensor) -> Tensor:
        totals = divisor(pattern.row_sums(values))
        shares = values / pattern.at_rows(totals)
        ctx.pattern = pattern
        ctx.save_for_backward(shares, totals)
        return shares

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        pattern, (shares, totals) = ctx.pattern, ctx.saved_tensors
        centred = grad - pattern.at_rows(pattern.row_sums(grad * shares))
        return None, centred.div_(pattern.at_rows(totals))
