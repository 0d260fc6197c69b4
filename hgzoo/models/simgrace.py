"""SimGRACE: the second view comes from noise on the encoder's weights, not on the data."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.func import functional_call

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import (
    Count,
    LogUniform,
    NonNegative,
    SampleSize,
    SelfSupervisedEstimator,
    Temperature,
    Uniform,
)
from hgzoo.nn import GCNConv, Stack, negative_sums, projection_head, sample_rows, unit_rows
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Jun Xia and Lirong Wu and Jintao Chen and Bozhen Hu and Stan Z. Li",
    2022,
    "SimGRACE: A Simple Framework for Graph Contrastive Learning without Data Augmentation",
    conference="The Web Conference",
    pages="1070-1079",
    arxiv="2202.03104",
    doi="10.1145/3485447.3512156",
)


def perturbed(encoder: nn.Module, eta: float) -> dict[str, Tensor]:
    """``θ + η · std(θ) · ε`` for each tensor θ; a single number has no spread and stays."""
    return {
        name: theta + eta * theta.std() * torch.randn_like(theta)
        for name, theta in encoder.named_parameters()
        if theta.numel() > 1
    }


def twin_loss(twin: Tensor, z: Tensor, tau: float) -> Tensor:
    """``−mean_i log[exp(cos(twin_i, z_i)/τ) / Σ_{j≠i} exp(cos(twin_i, z_j)/τ)]``."""
    twin, z = unit_rows(twin, tau), unit_rows(z, tau)
    return (negative_sums(twin, z, tau)[0].log() - (twin * z).sum(1) / tau).mean()


class TwinContrast(nn.Module):
    def __init__(self, dim: int, *, eta: float, tau: float, sample_size: int) -> None:
        super().__init__()
        self.eta, self.tau, self.sample_size = eta, tau, sample_size
        self.head = projection_head(dim, dim, dim, nn.ReLU)

    def forward(self, encoder: nn.Module, hg: Hypergraph, x: Features) -> Tensor:
        nodes = sample_rows(hg.num_nodes, self.sample_size)
        with torch.no_grad():
            twin = self.head(functional_call(encoder, perturbed(encoder, self.eta), (hg, x))[nodes])
        return twin_loss(twin, self.head(encoder(hg, x).index_select(0, nodes)), self.tau)


@register("simgrace", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class SimGRACE(SelfSupervisedEstimator):
    """Contrast with a perturbed encoder, on the weighted 2-projection.

    Departs from the paper, which contrasts whole graphs: here nodes are contrasted, under a GCN.
    """

    row_length = 0.5  # longer rows cost several points on word counts

    epochs: Count = 50
    eta: NonNegative = 1.0  #: Noise on the twin's weights, in standard deviations.
    tau: Temperature = 0.2  #: Temperature.
    sample_size: SampleSize = 1024  #: Nodes contrasted in each step, at most.

    search_space = SelfSupervisedEstimator.search_space | {
        "eta": LogUniform(0.1, 2.0),
        "tau": Uniform(0.2, 1.0),
    }

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return Stack(GCNConv, self.widths(in_dim, out_dim))

    def build_objective(self, in_dim: int, dim: int) -> nn.Module:
        return TwinContrast(dim, eta=self.eta, tau=self.tau, sample_size=self.sample_size)
