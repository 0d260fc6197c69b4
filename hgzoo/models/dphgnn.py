"""DPHGNN: three graphs' views of a hypergraph attend to each other, beside a spectral view."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor, nn

from hgzoo.core import (
    Features,
    Hypergraph,
    RoundTrip,
    adjacency,
    derived,
    mean_to_hyperedges,
    mean_to_nodes,
    neighbour_degrees,
    power,
)
from hgzoo.estimators import Count, Positive, SupervisedEstimator
from hgzoo.nn import DPHGNNConv, Encoder, Linear, dropout, relu_dropout
from hgzoo.nn.conv.dphgnn_conv import output_operator
from hgzoo.nn.conv.hypergcn_conv import reduction_of_features
from hgzoo.nn.conv.tfhnn_conv import clique_operator
from hgzoo.nn.kernel_attention import RandomFeatures, attend
from hgzoo.registry import Paper, register
from hgzoo.tasks import Task

PAPER = Paper(
    "Siddhant Saxena and Shounak Ghatak and Raghu Kolla and Debashis Mukherjee and "
    "Tanmoy Chakraborty",
    2024,
    "DPHGNN: A Dual Perspective Hypergraph Neural Networks",
    conference="ACM SIGKDD Conference on Knowledge Discovery and Data Mining",
    arxiv="2405.16616",
)

Walk = Callable[[Tensor], Tensor]


@derived
def clique_walk(hg: Hypergraph) -> RoundTrip:
    """``D⁻¹ (A + I)``, for the 2-projection A."""
    return adjacency(hg, after=1 / (neighbour_degrees(hg) + 1), loop=1)


@derived
def mean_walk(hg: Hypergraph) -> RoundTrip:
    """``(D_v + I)⁻¹ (H W D_e⁻¹ Hᵀ + I)``."""
    shares, degrees = power(hg.hyperedge_sizes, -1), hg.node_degrees + 1
    return RoundTrip(hg, hyperedge=shares, after=1 / degrees, loop=torch.ones_like(degrees))


def star_walk(hg: Hypergraph, z: Tensor) -> Tensor:
    """The mean over neighbours in the star graph, whose rows are nodes and then hyperedges."""
    nodes, hyperedges = z.split([hg.num_nodes, hg.num_hyperedges])
    return torch.cat([mean_to_nodes(hg, hyperedges), mean_to_hyperedges(hg, nodes)])


class GraphView(nn.Module):
    """A GCN of two layers with the operator ``I + P``, where ``walk`` applies P."""

    def __init__(self, in_dim: int, dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.first, self.second = dropout, Linear(in_dim, dim), Linear(dim, dim)

    def forward(self, walk: Walk, x: Features, extra_rows: int = 0) -> Tensor:
        """The graph may have ``extra_rows`` after the nodes, whose features are zero."""
        z = x @ self.first.weight
        z = torch.cat([z, z.new_zeros(extra_rows, z.shape[1])]) if extra_rows else z
        h = relu_dropout(self.first.add_bias(z + walk(z)), self.dropout, self.training)
        return self.second(h + walk(h))


class CrossAttention(nn.Module):
    """Attention over all nodes, with queries, keys and values each from a view of its own."""

    def __init__(self, dim: int, random_features: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (Linear(dim, dim, init="fan_in") for _ in range(3))
        self.phi = RandomFeatures(dim, random_features)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        queries, keys = self.phi(self.query(queries), self.key(keys))
        return attend(queries, keys, self.value(values))


class DualPerspective(Encoder):
    def __init__(self, in_dim: int, out_dim: int, model: "DPHGNN") -> None:
        super().__init__()
        dim, self.dropout, self.input_dropout = model.hidden_dim, model.dropout, model.input_dropout
        self.mediators, self.clique, self.star = (
            GraphView(in_dim, dim, model.dropout) for _ in range(3)
        )
        self.spatial, self.spectral = (CrossAttention(dim, model.random_features) for _ in range(2))
        self.smooth, self.rough = Linear(in_dim, dim), Linear(in_dim, dim, bias=False)
        self.mix, self.fusion = Linear(3 * dim, dim), DPHGNNConv(dim, dropout=model.dropout)
        self.last = Linear(dim, out_dim)

    def topology_attention(self, hg: Hypergraph, x: Features) -> tuple[Tensor, Tensor, Tensor]:
        """Attention between the three views, and between their Laplacians ``(I − P) G``.

        Last come the hyperedges' rows in the star graph.
        """
        walks: list[Walk] = [
            reduction_of_features(hg, True).__matmul__,
            clique_walk(hg).__matmul__,
            partial(star_walk, hg),
        ]
        views = [self.mediators(walks[0], x), self.clique(walks[1], x)]
        views.append(self.star(walks[2], x, hg.num_hyperedges))
        laplacians = [view - walk(view) for view, walk in zip(views, walks, strict=True)]
        n = hg.num_nodes
        spatial = self.spatial(*(view[:n] for view in views))
        return spatial, self.spectral(*(own[:n] for own in laplacians)), views[2][n:]

    def spectral_bias(self, hg: Hypergraph, x: Features) -> Tensor:
        """``ReLU([P X ‖ X − (P + P') X / 2] Θ + b)``, for the symmetric P and the mean P'."""
        symmetric, z = clique_operator(hg), self.rough(x)
        rough = z - (symmetric @ z + mean_walk(hg) @ z) / 2
        smooth = self.smooth.after(symmetric.__matmul__, x)
        return relu_dropout(smooth + rough, self.dropout, self.training)

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        x = dropout(x, self.input_dropout, self.training)
        spatial, spectral, hyperedges = self.topology_attention(hg, x)
        z = self.mix(torch.cat([spatial, spectral, self.spectral_bias(hg, x)], dim=1))
        return self.fusion(hg, z, hyperedges)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return output_operator(hg) @ self.last(self.embed(hg, x))


@register("dphgnn", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class DPHGNN(SupervisedEstimator):
    """Dual perspective hypergraph neural network.

    It follows DHG-Bench, since the authors' code adds the labels to the features. Departs from
    it: the star graph is undirected, the clique graph is weighted, the Laplacians are normalised,
    all layers have one width and dropout, and random features estimate the attention.
    """

    num_layers: int = field(default=2, init=False)
    epochs: Count = 100
    lr: Positive = 0.003
    random_features: Count = 30  #: How many estimate the softmax of the attention.

    @classmethod
    def refusal(cls, task: Task) -> str | None:
        if task.level == "hypergraph":
            return "its attention would reach from one hypergraph of a batch into the others"
        return super().refusal(task)

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return DualPerspective(in_dim, out_dim, self)
