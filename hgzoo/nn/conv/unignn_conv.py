"""The layers of UniGNN (Huang and Yang, 2021).

Throughout, ``Z = X Θ + b``, and ``E = D_e⁻¹ Hᵀ Z`` holds the mean of each hyperedge.
"""

import torch
from torch import Tensor, nn

from hgzoo.core import (
    Features,
    Hypergraph,
    RoundTrip,
    at_targets,
    densified,
    derived,
    divisor,
    mean_to_hyperedges,
    power,
    softmax_to_nodes,
)
from hgzoo.nn.attention import HeadScores, drop_attention, leaky_relu
from hgzoo.nn.convolutions import initial_residual
from hgzoo.nn.layers import Layer, Linear


@derived
def self_plus_hyperedges(hg: Hypergraph) -> RoundTrip:
    """``I + H W D_e⁻¹ Hᵀ``."""
    return RoundTrip(hg, hyperedge=power(hg.hyperedge_sizes, -1), loop=torch.ones(hg.num_nodes))


@derived
def degree_normalized(hg: Hypergraph) -> RoundTrip:
    """``P = D_v^-½ H W D̃_e^-½ D_e⁻¹ Hᵀ``, where ``d̃_e`` is the mean degree of e's members."""
    mean_degree = mean_to_hyperedges(hg, hg.node_degrees)
    scale = power(mean_degree, -0.5) * power(hg.hyperedge_sizes, -1)
    return RoundTrip(hg, hyperedge=scale, after=power(hg.node_degrees, -0.5))


def unit_length(x: Tensor) -> Tensor:
    """Divides rows by their length, which counts as a constant."""
    return x / divisor(x.detach().norm(dim=1, keepdim=True))


class UniSAGEConv(Layer):
    """UniSAGE's layer, ``(nodes, in_dim) -> (nodes, out_dim)``::

        Z = X Θ + b;   Y = Z + H W D_e⁻¹ Hᵀ Z

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it.
        use_norm: scale the rows of Y to length 1. The lengths count as constants in the gradient.
        bias: whether there is a b.
    """

    takes_blocks = True

    def __init__(
        self, in_dim: int, out_dim: int, *, use_norm: bool = False, bias: bool = False
    ) -> None:
        super().__init__()
        self.use_norm = use_norm
        self.linear = Linear(in_dim, out_dim, bias=bias)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        y = self.aggregate(hg, x)
        return unit_length(y) if self.use_norm else y

    def aggregate(self, hg: Hypergraph, x: Features) -> Tensor:
        """Y, from X. UniGNN's other layers differ in this alone."""
        return self.linear.before(self_plus_hyperedges(hg), x)


class UniGINConv(UniSAGEConv):
    """UniGIN's layer, ``(nodes, in_dim) -> (nodes, out_dim)``, with ε learned from 0::

        Z = X Θ + b;   Y = (1 + ε) Z + H W D_e⁻¹ Hᵀ Z

    It has the arguments of :class:`UniSAGEConv`.
    """

    takes_blocks = True

    def __init__(
        self, in_dim: int, out_dim: int, *, use_norm: bool = False, bias: bool = False
    ) -> None:
        super().__init__(in_dim, out_dim, use_norm=use_norm, bias=bias)
        self.epsilon = nn.Parameter(torch.zeros(1))

    def aggregate(self, hg: Hypergraph, x: Features) -> Tensor:
        z = self.linear(x)
        return self_plus_hyperedges(hg) @ z + self.epsilon * at_targets(hg, z)


class UniGCNConv(UniSAGEConv):
    """UniGCN's layer, ``(nodes, in_dim) -> (nodes, out_dim)``::

        Y = P (X Θ + b),   P = D_v^-½ H W D̃_e^-½ D_e⁻¹ Hᵀ

    D̃_e holds the mean degree of each hyperedge's members. It has the arguments of
    :class:`UniSAGEConv`. The paper runs it on ``hg.with_self_loops()``.
    """

    takes_blocks = True

    def aggregate(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.linear.before(degree_normalized(hg), x)


class UniGATConv(UniSAGEConv):
    """UniGAT's layer, ``(nodes, in_dim) -> (nodes, out_dim)``. For each head::

        z_e = mean of x_v Θ + b over v ∈ e
        y_v = Σ_{e∋v} α_ve z_e,   α_ve = softmax over e ∋ v of LeakyReLU(a·z_e)

    The paper runs it on ``hg.with_self_loops()``.

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it. The heads share it, side by side.
        heads: their number.
        dropout: on α.
        use_norm: scale the rows of Y to length 1. The lengths count as constants in the gradient.
        bias: whether there is a b.
    """

    def __init__(
        self,
        in_dim: int,
        out_dim: int,
        *,
        heads: int = 1,
        dropout: float = 0.0,
        use_norm: bool = False,
        bias: bool = False,
    ) -> None:
        super().__init__(in_dim, out_dim, use_norm=use_norm, bias=bias)
        self.dropout, self.scores = dropout, HeadScores(out_dim, heads)

    def aggregate(self, hg: Hypergraph, x: Features) -> Tensor:
        e = mean_to_hyperedges(hg, self.linear(x))
        attention = softmax_to_nodes(hg, hg.members.at_rows(leaky_relu(self.scores(e))))
        return drop_attention(attention, self.dropout, self.training) @ e


class UniGCNIIConv(Layer):
    """UniGCNII's layer, ``(nodes, dim) -> (nodes, dim)``, with the P of :class:`UniGCNConv`::

        U = (1 − α) P X + α X₀;   Y = (1 − β) U + β U Θ,   β = ln(1 + 0.5 / depth)

    Call it as ``layer(hg, x, initial)``. X₀ is ``initial``, the input of the first such layer, and
    by default x. HypeBoy is made of this layer too.

    Args:
        dim: the width of a node's row.
        depth: the layer's number, from 1.
        alpha: the share of X₀.
    """

    def __init__(self, dim: int, *, depth: int = 1, alpha: float = 0.1) -> None:
        super().__init__()
        self.depth, self.alpha, self.mixer = depth, alpha, Linear(dim, dim, bias=False)

    def forward(self, hg: Hypergraph, x: Features, initial: Tensor | None = None) -> Tensor:
        x = densified(x)
        initial = x if initial is None else initial
        return initial_residual(
            degree_normalized(hg) @ x, initial, self.mixer, self.depth, self.alpha
        )
