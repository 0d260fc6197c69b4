"""MLP: the features alone, to show what the hyperedges add."""

from dataclasses import dataclass, field

from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import MiniBatchEstimator
from hgzoo.nn import Linear
from hgzoo.registry import register


class Dense(nn.Module):
    """``X Θ + b``, whatever the hypergraph."""

    def __init__(self, in_dim: int, out_dim: int) -> None:
        super().__init__()
        self.linear = Linear(in_dim, out_dim)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.linear(x)


@register("mlp")
@dataclass(kw_only=True, eq=False)
class MLP(MiniBatchEstimator):
    """Multilayer perceptron on the features alone."""

    uses_weights = False

    self_loops: bool = field(default=False, init=False)
    fanout: int = field(default=1, init=False)

    def hops(self) -> int:
        return 0

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return self.stack(Dense, in_dim, out_dim)
