"""EHNN: the most general equivariant maps between nodes and hyperedges, with shared weights."""

from dataclasses import dataclass, field

from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import Count, LogUniform, Positive, Probability, SupervisedEstimator
from hgzoo.nn import EHNNConv, Encoder, Linear, dropout
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Jinwoo Kim and Saeyoon Oh and Sungjun Cho and Seunghoon Hong",
    2022,
    "Equivariant Hypergraph Neural Networks",
    conference="European Conference on Computer Vision",
    arxiv="2208.10428",
)


class EHNNEncoder(Encoder):
    """A linear map, one round from nodes to hyperedges and back, and a linear map."""

    def __init__(self, in_dim: int, out_dim: int, model: "EHNN") -> None:
        super().__init__()
        dim, self.input_dropout = model.hidden_dim, model.input_dropout
        self.first = Linear(in_dim, dim, init="fan_in")
        self.layer = EHNNConv(
            dim, depth=model.inner_layers, dropout=model.dropout, inner_dropout=model.inner_dropout
        )
        self.last = Linear(dim, out_dim, init="fan_in")

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.layer(hg, self.first(dropout(x, self.input_dropout, self.training)))

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.last(self.embed(hg, x))


@register("ehnn", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class EHNN(SupervisedEstimator):
    """Equivariant hypergraph neural network, in its variant EHNN-MLP.

    As in DHG-Bench, the inner MLPs have two layers by default; the authors' have three.
    """

    self_loops: bool = field(default=True, init=False)
    num_layers: int = field(default=1, init=False)
    epochs: Count = 100
    lr: Positive = 0.003
    inner_layers: Count = 2  #: Depth of the inner MLPs.
    inner_dropout: Probability = 0.2  #: Dropout within them.

    search_space = SupervisedEstimator.search_space | {"lr": LogUniform(3e-4, 1e-2)}

    def prepare(self, hg: Hypergraph) -> Hypergraph:
        return hg.with_self_loops(every_node=True)

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return EHNNEncoder(in_dim, out_dim, self)
