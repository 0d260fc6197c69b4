"""The layer of EHNN-MLP (Kim et al., 2022)."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from hgzoo.core import (
    Features,
    Hypergraph,
    SparseMatrix,
    densified,
    divisor,
    mean_to_hyperedges,
    mean_to_nodes,
    structural,
)
from hgzoo.nn.layers import Layer, Linear
from hgzoo.nn.pointwise import relu_dropout


def sinusoids(orders: Tensor, dim: int) -> Tensor:
    """``(orders, dim)``: the columns 2i and 2i + 1 are sin and cos of ``k / 10000^(2i/dim)``."""
    columns = torch.arange(dim)
    angles = orders[:, None] / 10_000 ** (2 * (columns // 2) / dim)
    return torch.where(columns % 2 == 0, angles.sin(), angles.cos())


class Orders(NamedTuple):
    """A whole number k for each row. Few of them differ, so what depends on k is computed once."""

    codes: Tensor  #: ``(distinct numbers, dim)``: their sinusoids.
    which: SparseMatrix | None = None  #: Picks each row's; None if there is one for all.

    def for_rows(self, table: Tensor) -> Tensor:
        return table if self.which is None else self.which @ table


class Residual(nn.Module):
    """``z + f([LN(z) ‖ pe(k)])``, where f is an MLP; without ``takes_orders``, ``z + f(LN(z))``."""

    def __init__(self, dim: int, depth: int, dropout: float, takes_orders: bool = True) -> None:
        super().__init__()
        self.dropout, self.norm = dropout, nn.LayerNorm(dim)
        self.first, *rest = (Linear(dim, dim, init="fan_in") for _ in range(depth))
        self.rest = nn.ModuleList(rest)
        self.order = Linear(dim, dim, bias=False, init="fan_in") if takes_orders else None

    def forward(self, z: Tensor, orders: Orders | None = None) -> Tensor:
        h = self.first(self.norm(z))
        if self.order and orders:
            h = h + orders.for_rows(self.order(orders.codes))
        for linear in self.rest:
            h = linear(relu_dropout(h, self.dropout, self.training))
        return z + h


class EHNNConv(Layer):
    """EHNN-MLP's two halves, ``(nodes, dim) -> (nodes, dim)``. Each R is a residual MLP::

        z_v = R₁(x_v)
        h_e = ReLU(R₃(R₂(mean of all z, 0) + R₂(mean of z over e, 1), |e|) + b(|e|))
        u_e = R₄(h_e, |e|)
        y_v = R₆(R₅(mean of all u, 0) + R₅(mean of u over e ∋ v, 1)) + b'

    An R reads its second argument as sinusoids, and b is an MLP on those. In a batch, "all" is a
    row's own hypergraph. The paper gives every node a hyperedge of its own beforehand.

    Args:
        dim: the width of a node's row.
        depth: of each MLP.
        dropout: on h.
        inner_dropout: within the MLPs.
    """

    def __init__(
        self, dim: int, *, depth: int = 2, dropout: float = 0.0, inner_dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.dim, self.dropout = dim, dropout
        self.r1, self.r2, self.r3, self.r4, self.r5, self.r6 = (
            Residual(dim, depth, inner_dropout, takes_orders=1 < k < 6) for k in range(1, 7)
        )
        self.size_bias = nn.Sequential(Linear(dim, dim, init="fan_in"))
        for _ in range(depth - 1):
            self.size_bias.extend([nn.ReLU(), Linear(dim, dim, init="fan_in")])
        self.bias = nn.Parameter(torch.zeros(dim))

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        distinct, which = _sizes(hg)
        sizes = Orders(sinusoids(distinct, self.dim).to(self.bias.dtype), which)
        zero, one = map(Orders, sinusoids(torch.arange(2), self.dim).to(self.bias.dtype).split(1))
        nodes, hyperedges = _hypergraph_ids(hg)

        z = self.r1(densified(x))
        overall = self.r2(_means(nodes, z, z.new_ones(len(z))), zero)
        h = self.r3(hyperedges @ overall + self.r2(mean_to_hyperedges(hg, z), one), sizes)
        h = h + sizes.for_rows(self.size_bias(sizes.codes))
        u = self.r4(relu_dropout(h, self.dropout, self.training), sizes)
        overall = self.r5(_means(hyperedges, u, hg.weights * (hg.hyperedge_sizes > 0)), zero)
        return self.r6(nodes @ overall + self.r5(mean_to_nodes(hg, u), one)) + self.bias


def _means(ids: SparseMatrix, rows: Tensor, weights: Tensor) -> Tensor:
    """``(hypergraphs, dim)``: the weighted mean of each one's ``rows``."""
    weights = weights.to(rows.dtype)[:, None]
    return (ids.T @ (weights * rows)) / divisor(ids.T @ weights)


def _one_hot(ids: np.ndarray, count: int) -> SparseMatrix:
    entries = np.ones(len(ids)), ids, np.arange(len(ids) + 1)
    return SparseMatrix.from_scipy(sp.csr_array(entries, shape=(len(ids), count)))


@structural
def _sizes(hg: Hypergraph) -> tuple[Tensor, SparseMatrix]:
    distinct, ids = hg.hyperedge_sizes.unique(return_inverse=True)
    return distinct, _one_hot(ids.numpy(), len(distinct))


@structural
def _hypergraph_ids(hg: Hypergraph) -> list[SparseMatrix]:
    """One-hot rows for the nodes, and for the hyperedges."""
    ids = hg.boundaries or (np.zeros(count, int) for count in (hg.num_nodes, hg.num_hyperedges))
    return [_one_hot(own, hg.num_hypergraphs) for own in ids]
