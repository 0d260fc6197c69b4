"""HyperGT: a transformer in which every node and hyperedge attends to every other."""

from dataclasses import dataclass, field
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, aggregator, mean_to_hyperedges
from hgzoo.estimators import (
    Choice,
    Count,
    NonNegative,
    Positive,
    Probability,
    Spread,
    SupervisedEstimator,
    Temperature,
)
from hgzoo.nn import Encoder, HyperGTConv, Linear, dropout, elu
from hgzoo.nn.conv.hypergt_conv import structure_loss
from hgzoo.registry import Paper, register
from hgzoo.tasks import Loss, Task

PAPER = Paper(
    "Zexi Liu and Bohan Tang and Ziyuan Ye and Xiaowen Dong and Siheng Chen and Yanfeng Wang",
    2024,
    "Hypergraph Transformer for Semi-Supervised Classification",
    conference="IEEE International Conference on Acoustics, Speech and Signal Processing",
    arxiv="2312.11385",
)


class HypergraphTransformer(Encoder):
    """Tokens start as ``[X; D_e⁻¹ Hᵀ X] Θ + [H Θ_v; Hᵀ Θ_e]``, their features and position."""

    def __init__(self, in_dim: int, out_dim: int, model: "HyperGT") -> None:
        super().__init__()
        dim, self.dropout, self.input_dropout = model.hidden_dim, model.dropout, model.input_dropout
        self.first, self.norm = Linear(in_dim, dim, init="fan_in"), nn.LayerNorm(dim)
        self.node_position = Linear(model.size_of("hyperedges"), dim, init="fan_in")
        self.hyperedge_position = Linear(model.size_of("nodes"), dim, init="fan_in")
        self.layers = nn.ModuleList(
            HyperGTConv(
                dim, random_features=model.random_features, tau=model.tau, draws=model.draws
            )
            for _ in range(model.num_layers)
        )
        self.last = Linear(dim, out_dim, init="fan_in")

    def states(self, hg: Hypergraph, x: Features) -> tuple[Tensor, list[tuple[Tensor, Tensor]]]:
        """The nodes' last tokens, and the two factors of each layer's attention."""
        h = self.first(dropout(x, self.input_dropout, self.training))
        nodes = h + self.node_position(aggregator(hg, "nodes"))
        hyperedges = mean_to_hyperedges(hg, h) + self.hyperedge_position(
            aggregator(hg, "hyperedges")
        )
        z, attentions = elu(self.norm(torch.cat([nodes, hyperedges]))), []
        for layer in self.layers:
            assert isinstance(layer, HyperGTConv)
            z, queries, keys = layer.tokens(dropout(z, self.dropout, self.training))
            attentions.append((queries, keys))
        return dropout(z[: hg.num_nodes], self.dropout, self.training), attentions

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.states(hg, x)[0]

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.last(self.embed(hg, x))


class StructureRegularizer(nn.Module):
    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    def forward(
        self, encoder: HypergraphTransformer, hg: Hypergraph, x: Features, task: Loss
    ) -> Tensor:
        h, attentions = encoder.states(hg, x)
        structure = sum(structure_loss(hg, *factors) for factors in attentions) / len(attentions)
        return task.loss(encoder.last(h)) + self.weight * structure


@register("hypergt", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class HyperGT(SupervisedEstimator):
    """Hypergraph transformer. It keeps to the nodes and hyperedges of its fit.

    As in the authors' code, it has one head, and random features estimate the softmax. Unlike
    there, those features are fixed when predicting.
    """

    is_inductive = False

    self_loops: bool = field(default=False, init=False)  # a token keeps itself by its residual
    epochs: Count = 100
    lr: Positive = 0.005
    dropout: Probability = Spread(0.3)
    random_features: Count = 30  #: How many estimate the softmax.
    tau: Temperature = 0.25  #: Temperature of the attention.
    draws: Annotated[int, Field(ge=0)] = 2  #: Of Gumbel noise on the attention, in each step.
    structure_weight: NonNegative = 1.0  #: Of the loss that draws attention to members.

    search_space = SupervisedEstimator.search_space | {"structure_weight": Choice(0.0, 0.1, 1.0)}

    @classmethod
    def refusal(cls, task: Task) -> str | None:
        if task.hides_hyperedges or task.level == "hypergraph":
            return "it has parameters for each node and hyperedge, and this task tests on new ones"
        return super().refusal(task)

    def prepare(self, hg: Hypergraph) -> Hypergraph:
        """Without any hyperedge, a node's position would be a row of no columns."""
        return hg if hg.num_hyperedges else hg.with_self_loops()

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return HypergraphTransformer(in_dim, out_dim, self)

    def build_objective(self, in_dim: int, out_dim: int) -> nn.Module:
        return StructureRegularizer(self.structure_weight)
