"""GraphMAE: the features of masked nodes are reconstructed from their neighbours' embeddings."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import (
    Choice,
    Count,
    Positive,
    Probability,
    Real,
    SelfSupervisedEstimator,
    Uniform,
)
from hgzoo.nn import (
    GATConv,
    Linear,
    PReLU,
    check_heads,
    drop_attention,
    dropout,
    neighbour_attention,
    project,
    reconstruction_cosines,
)
from hgzoo.nn.layers import glorot
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Zhenyu Hou and Xiao Liu and Yukuo Cen and Yuxiao Dong and Hongxia Yang and Chunjie Wang and "
    "Jie Tang",
    2022,
    "GraphMAE: Self-Supervised Masked Graph Autoencoders",
    conference="ACM SIGKDD Conference on Knowledge Discovery and Data Mining",
    pages="594-604",
    arxiv="2205.10803",
)


class GATEncoder(nn.Module):
    """Layers of dropout, graph attention and PReLU."""

    def __init__(self, widths: list[int], model: "GraphMAE") -> None:
        super().__init__()
        self.p = model.dropout
        convs = [
            GATConv(
                *dims, heads=model.heads, dropout=model.attention_dropout, max_pairs=model.max_pairs
            )
            for dims in pairwise(widths)
        ]
        self.first, self.rest = convs[0], nn.ModuleList(convs[1:])
        self.activation = PReLU()

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.from_projected(hg, self.project(x))

    def project(self, x: Features) -> Tensor:
        """The first layer's X Θ. Replacing its rows is replacing those of X, which stays sparse."""
        return self.first.linear(dropout(x, self.p, self.training))

    def from_projected(self, hg: Hypergraph, x_theta: Tensor) -> Tensor:
        z = self.activation(self.first.propagate(hg, x_theta))
        for layer in self.rest:
            z = self.activation(layer(hg, dropout(z, self.p, self.training)))
        return z


class Decoder(nn.Module):
    """A GAT layer with one head, ``x̂_v = (Σ_u α_vu u_u, 1) Θ``, where Θ's last row is the bias."""

    def __init__(self, dim: int, out_dim: int, model: "GraphMAE") -> None:
        super().__init__()
        self.model = model
        self.theta = glorot(out_dim, dim + 1)  # transposed, as sparse features need it
        nn.init.zeros_(self.theta[:, -1])  # a random bias would dwarf the rest on small features
        self.vectors = glorot(2, out_dim)  # of the target and the source

    def forward(self, hg: Hypergraph, u: Tensor, x: Features, nodes: Tensor) -> Tensor:
        """``cos(x_v, x̂_v)`` for the given nodes."""
        target, source = project(u, (self.vectors @ self.theta)[:, :-1].T).split(1, dim=1)
        attention = neighbour_attention(hg, target, source, self.model.max_pairs)
        h = drop_attention(attention, self.model.attention_dropout, self.training) @ u
        return reconstruction_cosines(x, h, self.theta, nodes, self.model.starts_at_mean)


class MaskedReconstruction(nn.Module):
    """``mean of (1 − cos(x_v, x̂_v))^γ`` over the masked nodes."""

    def __init__(self, in_dim: int, dim: int, model: "GraphMAE") -> None:
        super().__init__()
        self.model = model
        self.token = nn.Parameter(torch.zeros(1, in_dim))
        self.to_decoder = Linear(dim, dim, bias=False)
        self.decoder = Decoder(dim, in_dim, model)

    def draw(self, n: int) -> tuple[Tensor, Tensor]:
        """The masked nodes, and whose features each node shows; n stands for the token."""
        masked = torch.randperm(n)[: max(int(self.model.mask_rate * n), 1)]
        replaced = masked[: int(self.model.replace_rate * len(masked))]
        shown = torch.arange(n).index_fill(0, masked, n)
        return masked, shown.index_copy(0, replaced, torch.randperm(n)[: len(replaced)])

    def forward(self, encoder: GATEncoder, hg: Hypergraph, x: Features) -> Tensor:
        masked, shown = self.draw(hg.num_nodes)
        rows = torch.cat([encoder.project(x), encoder.project(self.token)])
        z = encoder.from_projected(hg, rows.index_select(0, shown))
        u = self.to_decoder(z).index_fill_(0, masked, 0)
        cosines = self.decoder(hg, dropout(u, self.model.dropout, self.training), x, masked)
        return (1 - cosines).clamp(min=0).pow(self.model.gamma).mean()


@register("graphmae", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class GraphMAE(SelfSupervisedEstimator):
    """Masked graph autoencoder on the weighted 2-projection.

    Departs from the paper: a neighbour counts once for each shared hyperedge, the layers share one
    PReLU slope, and the token has one dropout mask for all nodes. ``starts_at_mean`` is ours, and
    shortens the training; turn it off under a weight decay.
    """

    epochs: Count = 100
    lr: Positive = 0.005
    heads: Count = 4  #: Attention heads of the encoder.
    dropout: Probability = 0.2  #: Dropout on the input of each layer.
    attention_dropout: Probability = 0.1  #: Dropout on the attention.
    mask_rate: Probability = 0.5  #: Share of the nodes that are masked in a step.
    replace_rate: Probability = 0.05  #: Share of those that show a random node, not the token.
    gamma: Annotated[Real, Field(ge=1)] = 3.0  #: Exponent of the cosine error.
    starts_at_mean: bool = True  #: Start the decoder's bias at the mean features, and not at zero.
    max_pairs: Count = 200_000  #: Neighbours are sampled if hyperedges hold more ordered pairs.

    search_space = SelfSupervisedEstimator.search_space | {
        "num_layers": Choice(1, 2),
        "mask_rate": Uniform(0.3, 0.8),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        check_heads(self.name, self.hidden_dim, self.heads)

    def lr_at(self, epoch: int) -> float:
        return self.lr * (1 + math.cos(math.pi * epoch / self.epochs)) / 2

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return GATEncoder(self.widths(in_dim, out_dim), self)

    def build_objective(self, in_dim: int, dim: int) -> nn.Module:
        return MaskedReconstruction(in_dim, dim, self)
