"""Node-to-node operators of a hypergraph, at a cost linear in its memberships."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from hgzoo.core.hypergraph import Hypergraph
from hgzoo.core.sparse import SparseMatrix

#: A round trip is multiplied out if that gives at most this many entries per membership.
_MERGE_RATIO = 4


def power(values: Tensor, exponent: float) -> Tensor:
    """``values ** exponent`` for degrees and sizes, where any power of zero is zero."""
    return torch.where(values > 0, values**exponent, 0)


class RoundTrip:
    """The fixed operator ``diag(after) (H W diag(hyperedge) Hᵀ + diag(loop)) diag(before)``.

    Small hyperedges make the product sparse, and it is applied in one step. Otherwise it stays in
    two factors and is never formed.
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
        self._factors = [SparseMatrix.from_scipy(factor) for factor in factors]

    def __matmul__(self, x: Tensor) -> Tensor:
        for factor in self._factors:
            x = factor @ x
        return x


def _diagonal(values: Tensor) -> sp.csr_array:
    size = len(values)
    return sp.csr_array((values.numpy(), np.arange(size), np.arange(size + 1)), shape=(size, size))
