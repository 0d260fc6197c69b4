"""TriCL: two views agree on their nodes, their hyperedges and their memberships."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import (
    Count,
    LogUniform,
    NonNegative,
    Positive,
    Probability,
    SampleSize,
    SelfSupervisedEstimator,
    Temperature,
    Uniform,
)
from hgzoo.nn import (
    MembershipContrast,
    PReLU,
    TriCLConv,
    info_nce,
    mask_columns,
    projection_head,
    sample_rows,
)
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Dongjin Lee and Kijung Shin",
    2023,
    "I'm Me, We're Us, and I'm Us: Tri-directional Contrastive Learning on Hypergraphs",
    conference="AAAI Conference on Artificial Intelligence",
    arxiv="2206.04739",
)


class TriCLEncoder(nn.Module):
    """Layers that share one PReLU, with a hyperedge {v} added for every node."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.activation = PReLU()
        # As a method and not a module, so that its slope is saved once.
        layer = partial(TriCLConv, activation=self.activation.forward)
        self.layers = nn.ModuleList(layer(*dims) for dims in pairwise(widths))

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.states(hg, x)[0]

    def states(
        self, hg: Hypergraph, x: Features, kept: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Nodes and hyperedges of the view with the ``kept`` memberships and every added one."""
        looped = hg.with_self_loops(every_node=True)
        kept = None if kept is None else F.pad(kept, (0, hg.num_nodes), value=1)
        for layer in self.layers:
            assert isinstance(layer, TriCLConv)
            p, q = layer.states(looped, x, kept)
            x = p
        return p, q[: hg.num_hyperedges]


class TriDirectionalContrast(nn.Module):
    """``L = L_node + ω_g L_group + ω_m L_membership``."""

    def __init__(self, dim: int, model: "TriCL") -> None:
        super().__init__()
        self.model, width = model, model.projection_dim
        self.node_head = projection_head(dim, width, width)
        self.hyperedge_head = projection_head(dim, width, width)
        self.membership = MembershipContrast(
            width, width, tau=model.tau_membership, max_pairs=model.max_pairs
        )

    def view(self, encoder: TriCLEncoder, hg: Hypergraph, x: Features) -> tuple[Tensor, ...]:
        """Projected nodes, projected hyperedges, and which hyperedges still have a member."""
        kept = (torch.rand(hg.num_memberships) >= self.model.membership_drop).float()
        p, q = encoder.states(hg, mask_columns(x, self.model.feature_drop), kept)
        return self.node_head(p), self.hyperedge_head(q), hg.members.row_sums(kept) > 0

    def forward(self, encoder: TriCLEncoder, hg: Hypergraph, x: Features) -> Tensor:
        m = self.model
        (z1, y1, alive1), (z2, y2, alive2) = self.view(encoder, hg, x), self.view(encoder, hg, x)

        def contrast(a: Tensor, b: Tensor, rows: Tensor, tau: float) -> Tensor:
            rows = rows[sample_rows(len(rows), m.sample_size)]
            return info_nce(a.index_select(0, rows), b.index_select(0, rows), tau)

        node = contrast(z1, z2, torch.arange(hg.num_nodes), m.tau_node)
        group = contrast(y1, y2, (alive1 & alive2).nonzero()[:, 0], m.tau_group)
        membership = self.membership(hg.members, y2, z1, alive2)
        membership = (membership + self.membership(hg.members, y1, z2, alive1)) / 2
        return node + m.omega_group * group + m.omega_membership * membership


@register("tricl", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class TriCL(SelfSupervisedEstimator):
    """Tri-directional contrastive learning.

    Departs from the paper: at most ``sample_size`` nodes and hyperedges are contrasted in a step,
    and the heads have a width of their own.
    """

    decoupled_decay = True
    renamed_weights = r"encoder\.(to_hyperedge|to_node)\.(\d+)\.", r"encoder.layers.\2.\1."

    epochs: Count = 100
    weight_decay: NonNegative | None = 1e-5  #: AdamW's weight decay.
    lr: Positive = 2e-3
    hidden_dim: Count = 512
    num_layers: Count = 1
    projection_dim: Count = 128  #: Width of the projection heads.
    feature_drop: Probability = 0.4  #: Share of feature columns that a view zeroes.
    membership_drop: Probability = 0.4  #: Share of memberships that a view drops.
    tau_node: Temperature = 0.5  #: Temperature of the node contrast.
    tau_group: Temperature = 0.5  #: Temperature of the hyperedge contrast.
    tau_membership: Temperature = 1.0  #: Temperature of the membership contrast.
    omega_group: NonNegative = 4.0  #: Weight of the hyperedge contrast.
    omega_membership: NonNegative = 1.0  #: Weight of the membership contrast.
    sample_size: SampleSize = 512  #: Nodes, and hyperedges, contrasted in each step, at most.
    max_pairs: Count = 100_000  #: The membership contrast samples if there are more memberships.

    search_space = SelfSupervisedEstimator.search_space | {
        "lr": LogUniform(2e-4, 4e-3),
        "feature_drop": Uniform(0.0, 0.5),
        "membership_drop": Uniform(0.1, 0.5),
        "tau_node": Uniform(0.3, 1.5),
        "omega_group": LogUniform(0.25, 4.0),
    }

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return TriCLEncoder(self.widths(in_dim, out_dim))

    def build_objective(self, in_dim: int, dim: int) -> nn.Module:
        return TriDirectionalContrast(dim, self)
