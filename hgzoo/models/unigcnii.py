"""UniGCNII: UniGNN's deep variant, which returns to its first layer's output at every step."""

from dataclasses import dataclass

from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import (
    Choice,
    MiniBatchEstimator,
    NonNegative,
    Probability,
    Spread,
    SupervisedEstimator,
)
from hgzoo.nn import InitialResidual, Linear, dropout
from hgzoo.nn.conv.unignn_conv import degree_normalized, unit_length
from hgzoo.registry import Paper, register

PAPER = Paper(
    "Jing Huang and Jie Yang",
    2021,
    "UniGNN: A Unified Framework for Graph and Hypergraph Neural Networks",
    conference="International Joint Conference on Artificial Intelligence",
    arxiv="2105.00956",
)


class UniGCNIIEncoder(InitialResidual):
    """A linear map, layers as in :class:`~hgzoo.nn.UniGCNIIConv`, a ReLU and a linear map."""

    def __init__(
        self,
        in_dim: int,
        out_dim: int,
        model: SupervisedEstimator,
        use_norm: bool,
        alpha: float = 0.1,
    ) -> None:
        super().__init__(in_dim, model.hidden_dim, model.num_layers, model.dropout, alpha)
        self.input_dropout, self.use_norm = model.input_dropout, use_norm
        self.last = Linear(model.hidden_dim, out_dim)

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        def smooth(h: Tensor) -> Tensor:
            y = degree_normalized(hg) @ h
            return unit_length(y) if self.use_norm else y

        x = dropout(x, self.input_dropout, self.training)
        return self.from_projected(smooth, self.first(x)).relu()

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.last(dropout(self.embed(hg, x), self.dropout, self.training))


@register("unigcnii", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class UniGCNII(MiniBatchEstimator):
    """UniGNN with GCNII's initial residual and identity mapping."""

    is_local = True

    dropout: Probability = Spread(0.5)
    alpha: Probability = 0.1  #: Share of the first layer's output in each later one.
    use_norm: bool = False  #: Scale the rows to length 1 after each propagation.
    mixer_decay: NonNegative = 0.01  #: Weight decay of the inner layers.

    search_space = MiniBatchEstimator.search_space | {"alpha": Choice(0.1, 0.3, 0.5)}

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return UniGCNIIEncoder(in_dim, out_dim, self, self.use_norm, self.alpha)

    def decay_of(self, parameter: str) -> float | None:
        return self.mixer_decay if parameter.startswith("encoder.mixers.") else self.weight_decay
