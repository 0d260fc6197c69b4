"""The layer of LEGCN (Yang et al., 2022), on the line expansion."""

from torch import Tensor

from hgzoo.core import Features, Hypergraph, derived, memberships_to_nodes, power, sum_to_nodes
from hgzoo.nn.layers import Layer, Linear


@derived
def line_shares(hg: Hypergraph) -> Tensor:
    """``1 / (d_v + |e|)`` for each line node."""
    degrees = hg.members.at_columns(sum_to_nodes(hg, hg.weights.new_ones(hg.num_hyperedges)))
    return power(degrees + hg.members.at_rows(hg.hyperedge_sizes), -1)[:, None]


def line_mean(hg: Hypergraph, z: Tensor) -> Tensor:
    """``N Z`` for ``N = D⁻¹ (P_v P_vᵀ + P_e P_eᵀ)``, in factors: N is quadratic in the sizes."""
    members = hg.members
    same_node = members.at_columns(memberships_to_nodes(hg, z))
    return (same_node + members.at_rows(members.row_sums(z))).mul_(line_shares(hg))


class LEGCNConv(Layer):
    """LEGCN's layer, ``(nodes, in_dim) -> (nodes, out_dim)``. Each membership is a line node::

        Z = N (P_v X Θ + b),   N = D⁻¹ (P_v P_vᵀ + P_e P_eᵀ);   y_v = mean of z_ve over e ∋ v

    P_v and P_e give a line node the row of its node and of its hyperedge. The paper stays on the
    line nodes between its layers, as ``from_nodes`` and then ``from_lines`` do.

    Args:
        in_dim: the width of a node's row before the layer.
        out_dim: the width after it.
    """

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.linear = Linear(in_dim, out_dim)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return memberships_to_nodes(hg, self.from_nodes(hg, x), mean=True)

    def from_nodes(self, hg: Hypergraph, x: Features) -> Tensor:
        """``(nodes, in_dim) -> (memberships, out_dim)``: Z."""
        return line_mean(hg, hg.members.at_columns(self.linear(x)))

    def from_lines(self, hg: Hypergraph, z: Tensor) -> Tensor:
        """``(memberships, in_dim) -> (memberships, out_dim)``: ``N (Z Θ + b)``."""
        return line_mean(hg, self.linear(z))
