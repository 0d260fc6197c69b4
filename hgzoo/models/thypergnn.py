"""T-HyperGNN: a node hears the product of its hyperedges' other members, not their sum."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated

from pydantic import Field
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import Choice, Count, SupervisedEstimator
from hgzoo.nn import Encoder, Linear, TMPHNConv, dropout
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Fuli Wang and Karelia Pena-Pena and Wei Qian and Gonzalo R. Arce",
    2024,
    "T-HyperGNNs: Hypergraph Neural Networks via Tensor Representations",
    journal="IEEE Transactions on Neural Networks and Learning Systems",
)


class TensorMessagePassing(Encoder):
    """Layers with a ReLU after each, and then a linear map."""

    def __init__(self, in_dim: int, out_dim: int, model: "THyperGNN") -> None:
        super().__init__()
        self.dropout = model.dropout
        self.layers = nn.ModuleList(
            TMPHNConv(*dims, order=model.order, dropout=model.dropout if k else model.input_dropout)
            for k, dims in enumerate(pairwise(model.widths(in_dim, model.hidden_dim)))
        )
        self.last = Linear(model.hidden_dim, out_dim)

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        for layer in self.layers:
            x = h = layer(hg, x).relu()
        return h

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.last(dropout(self.embed(hg, x), self.dropout, self.training))


@register("t-hypergnn", paper=PAPER, title="T-HyperGNN")
@dataclass(kw_only=True, eq=False)
class THyperGNN(SupervisedEstimator):
    """Tensor hypergraph neural network, in its message-passing variant T-MPHN.

    Departs from the authors' code: a hyperedge with more than ``order`` members sends the mean
    over all samples of them, not one sample; and dropout is applied.
    """

    is_local = True

    self_loops: bool = field(default=False, init=False)  # a node's own row has weights of its own
    num_layers: Count = 1
    order: Annotated[int, Field(ge=2)] = 3  #: Of the adjacency tensor; 2 is a mean of neighbours.

    search_space = SupervisedEstimator.search_space | {"order": Choice(2, 3, 4)}

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return TensorMessagePassing(in_dim, out_dim, self)
