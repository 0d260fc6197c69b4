"""Node-to-node operators of a hypergraph, at a cost linear in its memberships."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from hgzoo.core.devices import CPU
from hgzoo.core.hypergraph import Hypergraph
from hgzoo.core.propagation import aggregator
from hgzoo.core.sparse import SparseMatrix

#: A round trip is multiplied out if that gives at most this many entries per membership.
_MERGE_RATIO = 4


def power(values: Tensor, exponent: float) -> Tensor:
    """``values ** exponent`` for degrees and sizes, where any power of zero is zero."""
    is_positive = values > 0
    # Zeros are replaced beforehand too, or their gradient would be NaN.
    return torch.where(is_positive, torch.where(is_positive, values, 1) ** exponent, 0)


class RoundTrip:
    """The operator ``diag(after) (H W diag(hyperedge) Hᵀ + diag(loop)) diag(before)``.

    ``hyperedge`` has a value for each hyperedge, and the others one for each node. Any of them may
    need a gradient, and so may the weights W of ``hg``.

    Small hyperedges make a fixed product sparse, and it is applied in one step. Otherwise it stays
    in two factors and is never formed.
    """

    def __init__(
        self,
        hg: Hypergraph,
        *,
        before: Tensor | None = None,
        hyperedge: Tensor | None = None,
        after: Tensor | None = None,
        loop: Tensor | None = None,
    ) -> None:
        given = [values for values in (before, hyperedge, after, loop) if values is not None]
        self._loop: Tensor | None = None
        if hg.device == CPU and not any(own.requires_grad for own in (hg.weights, *given)):
            self._factors = _fixed_factors(hg, before, hyperedge, after, loop)
            return
        collect, spread = aggregator(hg, "hyperedges", before), aggregator(hg, "nodes", hyperedge)
        if after is not None:
            spread = spread.with_values(spread.values * spread.pattern.at_rows(after))
        if loop is not None:
            self._loop = loop * (1 if before is None else before) * (1 if after is None else after)
        self._factors = [collect, spread]

    def __matmul__(self, x: Tensor) -> Tensor:
        y = x
        for factor in self._factors:
            y = factor @ y
        if self._loop is None:
            return y
        return y + self._loop.view(-1, *[1] * (y.dim() - 1)) * x.to_dense()


def _fixed_factors(
    hg: Hypergraph,
    before: Tensor | None,
    hyperedge: Tensor | None,
    after: Tensor | None,
    loop: Tensor | None,
) -> list[SparseMatrix]:
    """With the loops as further hyperedges."""
    incidence = hg.incidence()
    spread = incidence @ _diagonal(hg.weights if hyperedge is None else hg.weights * hyperedge)
    collect = incidence.T
    if loop is not None:
        spread = sp.hstack([spread, _diagonal(loop)])
        collect = sp.vstack([collect, _diagonal(torch.ones_like(loop))])
    if after is not None:
        spread = _diagonal(after) @ spread
    if before is not None:
        collect = collect @ _diagonal(before)
    merge = hg.hyperedge_sizes.square().sum() <= _MERGE_RATIO * hg.num_memberships
    factors = [spread @ collect] if merge else [collect, spread]
    return [SparseMatrix.from_scipy(factor) for factor in factors]


def _diagonal(values: Tensor) -> sp.csr_array:
    size = len(values)
    return sp.csr_array((values.numpy(), np.arange(size), np.arange(size + 1)), shape=(size, size))
