"""GCN: ``X' = ReLU(Â X Θ)``."""

from dataclasses import dataclass, field
from functools import partial

from torch import nn

from hgzoo.estimators import MiniBatchEstimator, NonNegative
from hgzoo.nn import Convolution
from hgzoo.registry import Paper, register


@register("gcn", paper=Paper("Kipf and Welling", 2017, arxiv="1609.02907"))
@dataclass(kw_only=True, eq=False)
class GCN(MiniBatchEstimator):
    """Graph convolutional network on the weighted 2-projection."""

    weight_decay: NonNegative = 5e-4  #: On the first layer only, as in the paper.
    self_loops: bool = field(default=False, init=False)  # Â has its own

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        return self.stack(partial(Convolution, bias=False), in_dim, out_dim)

    def decay_of(self, parameter: str) -> float:
        return self.weight_decay if self.in_first_layer(parameter) else 0.0
