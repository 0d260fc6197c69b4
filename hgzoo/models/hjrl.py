"""HJRL: nodes and hyperedges are embedded in one space, from which the memberships are rebuilt."""

from dataclasses import dataclass
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, pair_dots
from hgzoo.estimators import Choice, Count, NonNegative, SupervisedEstimator
from hgzoo.nn import Encoder, HJRLConv, dropout
from hgzoo.registry import Paper, register
from hgzoo.tasks import Loss

PAPER = Paper(
    "Yuguang Yan and Yuanlin Chen and Shibo Wang and Hanrui Wu and Ruichu Cai",
    2024,
    "Hypergraph Joint Representation Learning for Hypervertices and Hyperedges via Cross Expansion",
    conference="AAAI Conference on Artificial Intelligence",
    doi="10.1609/aaai.v38i8.28775",
)


class CrossExpansion(Encoder):
    """Layers that each update the nodes and the hyperedges. The last has no dropout."""

    def __init__(self, widths: list[int], model: "HJRL") -> None:
        super().__init__()
        *hidden, last = pairwise(widths)
        self.input_dropout, self.last = model.input_dropout, HJRLConv(*last)
        self.hidden = nn.ModuleList(HJRLConv(*dims, dropout=model.dropout) for dims in hidden)

    def hidden_states(self, hg: Hypergraph, x: Features) -> tuple[Features, Tensor | None]:
        x, y = dropout(x, self.input_dropout, self.training), None
        for layer in self.hidden:
            assert isinstance(layer, HJRLConv)
            x, y = layer.states(hg, x, y)
        return x, y

    def states(self, hg: Hypergraph, x: Features) -> tuple[Tensor, Tensor]:
        """The outputs of the nodes, and of the hyperedges."""
        return self.last.states(hg, *self.hidden_states(hg, x))

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        h, _ = self.hidden_states(hg, x)
        return h if self.hidden and isinstance(h, Tensor) else self(hg, x)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.states(hg, x)[0]


def reconstruction_loss(
    hg: Hypergraph, x: Tensor, y: Tensor, pairs: tuple[Tensor, Tensor]
) -> Tensor:
    """The mean over all nodes v and hyperedges e, with ``s = sigmoid(x_v·y_e)``, of::

        ρ softplus(−s) if v ∈ e, and else softplus(s);   ρ = (nodes² − memberships) / memberships

    The memberships' part is exact. The rest is estimated from uniform ``pairs`` (v, e).
    """
    if not (count := hg.num_memberships):
        return x.new_zeros(())
    rho, members = (hg.num_nodes**2 - count) / count, hg.members.dots(y, x).sigmoid()
    correction = (rho * F.softplus(-members) - F.softplus(members)).sum()
    everywhere = F.softplus(pair_dots(x, y, *pairs).sigmoid()).mean()
    return everywhere + correction / (hg.num_nodes * hg.num_hyperedges)


class IncidenceReconstruction(nn.Module):
    def __init__(self, gamma: float) -> None:
        super().__init__()
        self.gamma = gamma

    def forward(self, encoder: CrossExpansion, hg: Hypergraph, x: Features, task: Loss) -> Tensor:
        nodes, hyperedges = encoder.states(hg, x)
        size = (hg.num_memberships,)
        pairs = torch.randint(len(nodes), size), torch.randint(max(len(hyperedges), 1), size)
        return task.loss(nodes) + self.gamma * reconstruction_loss(hg, nodes, hyperedges, pairs)


@register("hjrl", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class HJRL(SupervisedEstimator):
    """Joint representation learning of nodes and hyperedges by cross expansion.

    The loss is that of the authors' code, estimated from a sample. Departs from that code: a
    hyperedge starts as the mean of its members' features, and each node has a hyperedge of its own.
    """

    epochs: Count = 100
    gamma: NonNegative = 0.01  #: Weight of the loss that rebuilds the memberships.

    search_space = SupervisedEstimator.search_space | {"gamma": Choice(0.0, 0.01, 1.0)}

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return CrossExpansion(self.widths(in_dim, out_dim), self)

    def build_objective(self, in_dim: int, out_dim: int) -> nn.Module:
        return IncidenceReconstruction(self.gamma)
