"""HypeBoy: an encoder learns to fill in a hyperedge's missing member."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, aggregator, derived, power
from hgzoo.estimators import (
    Count,
    NonNegative,
    Positive,
    Probability,
    SampleSize,
    SelfSupervisedEstimator,
    Uniform,
)
from hgzoo.nn import (
    InitialResidual,
    mask_entries,
    mean_or_zero,
    mean_to_hyperedges,
    projection_head,
    reconstruction_cosines,
    sample_rows,
    sum_to_hyperedges,
    sum_to_nodes,
)
from hgzoo.nn.layers import glorot
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Sunwoo Kim and Shinhwan Kang and Fanchen Bu and Soo Yong Lee and Jaemin Yoo and Kijung Shin",
    2024,
    "HypeBoy: Generative Self-Supervised Representation Learning on Hypergraphs",
    conference="International Conference on Learning Representations",
    arxiv="2404.00638",
)


def smoother(hg: Hypergraph, drop: float = 0.0) -> Callable[[Tensor], Tensor]:
    """UniGCNII's P with a share of the hyperedges dropped. A node left without any keeps itself."""
    kept = (hg.hyperedge_sizes < 2) | (torch.rand(hg.num_hyperedges) >= drop) if drop else None
    weight = hg.weights.new_ones(hg.num_hyperedges) if kept is None else kept.float()
    degrees = sum_to_nodes(hg, weight)
    spread = aggregator(hg, "nodes", weight * power(mean_to_hyperedges(hg, degrees), -0.5))
    spread = spread.with_values(spread.values * spread.pattern.at_rows(power(degrees, -0.5)))
    alone = (degrees == 0).float()[:, None]
    return lambda h: torch.addcmul(spread @ mean_to_hyperedges(hg, h), alone, h)


class HypeBoyEncoder(InitialResidual):
    """UniGCNII without its last ReLU and linear layer."""

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.from_projected(smoother(hg), self.first(x))


@derived
def fillable(hg: Hypergraph) -> Tensor:
    """The memberships of hyperedges that have another member."""
    return (hg.members.at_rows(hg.hyperedge_sizes) > 1).nonzero()[:, 0]


class TwoStages(nn.Module):
    """Feature reconstruction warms the encoder up, and hyperedge filling follows."""

    def __init__(self, in_dim: int, dim: int, model: "HypeBoy") -> None:
        super().__init__()
        self.model, self.warm_up_left = model, int(model.warm_up * model.epochs)
        if self.warm_up_left:
            # Not zeros, at which a ReLU passes no gradient.
            self.input_token = nn.Parameter(0.01 * torch.randn(1, in_dim))
            self.embedding_token = nn.Parameter(0.01 * torch.randn(1, dim))
            self.decoder = InitialResidual(dim, dim, model.num_layers, model.dropout)
            self.theta = glorot(in_dim, dim + 1)
        self.node_head, self.set_head = (projection_head(dim, dim, dim, nn.ReLU) for _ in range(2))

    def forward(self, encoder: HypeBoyEncoder, hg: Hypergraph, x: Features) -> Tensor:
        m = self.model
        if self.warm_up_left:
            self.warm_up_left -= 1
            masked = torch.randperm(hg.num_nodes)[: -(-hg.num_nodes // 2)]
            return self.reconstruction(encoder, smoother(hg, m.warm_up_drop), x, masked)
        shown = encoder.first(mask_entries(x, m.feature_drop))
        return self.filling(hg, encoder.from_projected(smoother(hg, m.hyperedge_drop), shown))

    def reconstruction(
        self,
        encoder: HypeBoyEncoder,
        smooth: Callable[[Tensor], Tensor],
        x: Features,
        masked: Tensor,
    ) -> Tensor:
        """``1 − cos(x_v, x̂_v)``, where tokens stand for v's features and for its embedding."""
        is_masked = torch.zeros(x.shape[0], 1).index_fill_(0, masked, 1)
        shown = encoder.first(x).lerp(encoder.first(self.input_token), is_masked)
        z = encoder.from_projected(smooth, shown).lerp(self.embedding_token, is_masked)
        h = self.decoder.from_projected(smooth, self.decoder.first(z))
        return 1 - reconstruction_cosines(x, h, self.theta, masked).mean()

    def filling(self, hg: Hypergraph, z: Tensor) -> Tensor:
        """``−log softmax`` over nodes u of ``cos(g₂(Σ_{w∈e} z_w − z_v), g₁(z_u))``, at u = v."""
        asked = fillable(hg)[sample_rows(len(fillable(hg)), self.model.sample_size)]
        missing = z.index_select(0, hg.members.columns[asked])
        others = sum_to_hyperedges(hg, z).index_select(0, hg.members.rows[asked]) - missing
        candidates = z.index_select(0, sample_rows(len(z), self.model.sample_size))
        queries = F.normalize(self.set_head(others))
        true, keys = (F.normalize(self.node_head(rows)) for rows in (missing, candidates))
        return mean_or_zero((queries @ keys.T).exp().sum(1).log() - (queries * true).sum(1))


@register("hypeboy", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class HypeBoy(SelfSupervisedEstimator):
    """Generative self-supervision by hyperedge filling, scored with the encoder frozen.

    Departs from the paper: the decoder is as wide as the encoder and ends in a linear map, where
    the paper's has features × features weights; its bias starts at the mean features; a step
    samples its memberships and candidates; and one optimiser runs through both stages.
    """

    row_length = 10.0  # shorter rows cost a few points on dense features

    epochs: Count = 120
    lr: Positive = 0.005
    weight_decay: NonNegative | None = 1e-6
    hidden_dim: Count = 128
    patience: Count | None = field(default=None, init=False)  # its two stages have unlike losses
    num_layers: Count = 1
    dropout: Probability = 0.1  #: Dropout between layers.
    warm_up: Probability = 0.6  #: Share of the epochs that reconstruct features.
    warm_up_drop: Probability = 0.2  #: Share of the hyperedges dropped in those epochs.
    hyperedge_drop: Probability = 0.9  #: Share of the hyperedges dropped while filling.
    feature_drop: Probability = 0.4  #: Share of the feature entries zeroed while filling.
    sample_size: SampleSize = 1024  #: Memberships filled, and candidates, in each step, at most.

    search_space = SelfSupervisedEstimator.search_space | {
        "warm_up": Uniform(0.0, 0.8),
        "hyperedge_drop": Uniform(0.5, 0.9),
        "feature_drop": Uniform(0.0, 0.5),
    }

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return HypeBoyEncoder(in_dim, out_dim, self.num_layers, self.dropout)

    def build_objective(self, in_dim: int, dim: int) -> nn.Module:
        return TwoStages(in_dim, dim, self)
