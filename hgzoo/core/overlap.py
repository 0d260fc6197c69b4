"""How much hyperedges overlap: CHGNN's homogeneity and overlappness, its Eq. 1 and 2.

Each measure is read off the rows of a product of the incidence matrix with itself, which can be
quadratic. Rows are worked out exactly, cheapest first, within a linear budget. The rest, if any,
are estimated.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core.derivation import derived
from hgzoo.core.hypergraph import Hypergraph
from hgzoo.core.propagation import sum_to_nodes
from hgzoo.core.sampling import inherited

Rows = NDArray[np.int64]

_BUDGET, _BUDGET_PER_MEMBERSHIP = 300_000_000, 32  # multiplications
_BLOCK = 4_000_000  # of them, at a time
_PAIR_DRAWS = 16  # per membership
_RANK_DRAWS = 128  # per node


@inherited("hyperedge")
def homogeneity(hg: Hypergraph) -> Tensor:
    """Eq. 1: the sigmoid of how many hyperedges hold a pair of e's members, on average."""
    size, weight = hg.hyperedge_sizes.double().numpy(), hg.weights.detach().double().numpy()
    incidence, mean = hg.incidence().astype(np.float64), np.zeros(hg.num_hyperedges)
    members = incidence.T.tocsr()
    is_left = size > 1
    for rows, shared in _affordable_rows(members, incidence):
        shared.data *= shared.data - 1  # e and f share |e∩f| (|e∩f| − 1) ordered pairs
        mean[rows] = shared @ weight / np.maximum(size[rows] * (size[rows] - 1), 1)
        is_left[rows] = False
    if len(left := np.flatnonzero(is_left)):
        mean[left] = _sampled_pair_counts(members, incidence, weight, left)
    return torch.where(hg.hyperedge_sizes > 1, torch.from_numpy(mean).float().sigmoid(), 1)


@derived
def overlappness(hg: Hypergraph) -> Tensor:
    """Eq. 2: the sizes of v's hyperedges added up, over the size of their union; 0 if isolated."""
    incidence = hg.incidence()
    members, union = incidence.T.tocsr(), np.full(hg.num_nodes, np.nan)
    for rows, reached in _affordable_rows(incidence, members):
        union[rows] = np.diff(reached.indptr)
    if len(left := np.flatnonzero(np.isnan(union))):
        union[left] = _sketched_unions(incidence[left], members)
    return sum_to_nodes(hg, hg.hyperedge_sizes) / torch.from_numpy(union).float().clamp(min=1)


def _affordable_rows(
    left: sp.csr_array, right: sp.csr_array
) -> Iterator[tuple[Rows, sp.csr_array]]:
    """Blocks of the cheapest rows of ``left @ right``, for matrices of ones."""
    cost = left @ np.diff(right.indptr).astype(np.float64)
    order = cost.argsort(kind="stable")
    spent = cost[order].cumsum()
    spent = spent[spent <= _BUDGET + _BUDGET_PER_MEMBERSHIP * left.nnz]
    for rows in np.split(order[: len(spent)], np.flatnonzero(np.diff(spent // _BLOCK)) + 1):
        yield rows, left[rows] @ right


def _sampled_pair_counts(
    members: sp.csr_array, incidence: sp.csr_array, weight: NDArray[np.float64], rows: Rows
) -> NDArray[np.float64]:
    """Draws members u ≠ v of e and a hyperedge f of u. If f holds v, it counts deg(u) times."""
    rng, chosen = np.random.default_rng(0), members[rows]
    size, degree = np.diff(chosen.indptr), np.diff(incidence.indptr)
    owner = np.repeat(np.arange(len(rows)), size)
    u, start, total = chosen.indices, chosen.indptr[owner], np.zeros(len(rows))
    place = np.arange(len(u)) - start
    for _ in range(_PAIR_DRAWS):
        v = u[start + (place + rng.integers(1, size[owner])) % size[owner]]
        f = incidence.indices[incidence.indptr[u] + rng.integers(degree[u])]
        hits = members[f, v] * (f != rows[owner])  # e itself holds every pair
        total += np.bincount(owner, hits * degree[u] * weight[f], len(rows))
    return weight[rows] + total / (_PAIR_DRAWS * size)


def _sketched_unions(egonets: sp.csr_array, members: sp.csr_array) -> NDArray[np.float64]:
    """The least of m exponential ranks has the mean 1/m, and a union's is that of its parts."""
    rng, used = np.random.default_rng(0), np.unique(egonets.indices)
    egonets, members = egonets[:, used], members[used]

    def least(sets: sp.csr_array, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.minimum.reduceat(values[sets.indices], sets.indptr[:-1])

    ranks = (rng.exponential(size=members.shape[1]) for _ in range(_RANK_DRAWS))
    total = sum(least(egonets, least(members, rank)) for rank in ranks)
    sizes = np.diff(members.indptr).astype(np.float64)
    # Between the largest part, and parts that share the node alone.
    return np.clip((_RANK_DRAWS - 1) / total, -least(egonets, -sizes), egonets @ (sizes - 1) + 1)
