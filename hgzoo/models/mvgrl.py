"""MVGRL: the nodes of the graph agree with the summary of its diffusion, and the other way."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import Count, Probability, SelfSupervisedEstimator, Uniform
from hgzoo.nn import DiffusionConv, Discriminator, InfomaxEncoder, summarize
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Kaveh Hassani and Amir Hosein Khasahmadi",
    2020,
    "Contrastive Multi-View Representation Learning on Graphs",
    conference="International Conference on Machine Learning",
    volume=119,
    pages="4116-4126",
    arxiv="2006.05582",
    url="https://proceedings.mlr.press/v119/hassani20a.html",
)


class DiffusionViews(nn.Module):
    """``PReLU(Â X Θ₁ + b₁) + PReLU(S X Θ₂ + b₂)``."""

    def __init__(self, widths: list[int], *, alpha: float, steps: int) -> None:
        super().__init__()
        self.local = InfomaxEncoder(widths)
        self.diffused = InfomaxEncoder(widths, partial(DiffusionConv, alpha=alpha, steps=steps))

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.local(hg, x) + self.diffused(hg, x)


class CrossViewInfomax(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.discriminator = Discriminator(dim)

    def forward(self, encoder: DiffusionViews, hg: Hypergraph, x: Features) -> Tensor:
        order = torch.randperm(hg.num_nodes)
        (z1, corrupted1), (z2, corrupted2) = (
            view.with_corrupted(hg, x, order) for view in (encoder.local, encoder.diffused)
        )
        return (
            self.discriminator(z1, corrupted1, summarize(z2))
            + self.discriminator(z2, corrupted2, summarize(z1))
        ) / 2


@register("mvgrl", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class MVGRL(SelfSupervisedEstimator):
    """Multi-view contrast between the weighted 2-projection and its PageRank diffusion.

    As in the authors' code, there are no projection heads. Unlike there, every step sees the whole
    graph and not windows of it, and the diffusion is a series that is never formed or thinned.
    """

    row_length = 0.5  # longer rows cost several points on word counts

    epochs: Count = 60
    num_layers: Count = 1
    alpha: Annotated[Probability, Field(gt=0)] = 0.2  #: Restart probability of the diffusion.
    steps: Count = 7  #: Terms of its series; for alpha=0.2 the error is below 2^-steps.

    search_space = SelfSupervisedEstimator.search_space | {"alpha": Uniform(0.1, 0.4)}

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return DiffusionViews(self.widths(in_dim, out_dim), alpha=self.alpha, steps=self.steps)

    def build_objective(self, in_dim: int, dim: int) -> nn.Module:
        return CrossViewInfomax(dim)
