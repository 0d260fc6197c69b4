"""Deep graph infomax: the encoder and the scorer that DGI, GMI, MVGRL and GraphCL build on."""

from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, reordering
from hgzoo.nn.conv.gcn_conv import GCNConv
from hgzoo.nn.convolutions import Convolution
from hgzoo.nn.layers import Linear
from hgzoo.nn.pointwise import PReLU


class InfomaxEncoder(nn.Module):
    """``PReLU(P X Θ + b)`` between the ``widths``, where each ``layer`` gives ``P X Θ + b``."""

    def __init__(
        self, widths: list[int], layer: Callable[[int, int], Convolution] = GCNConv
    ) -> None:
        super().__init__()
        layers = [layer(*dims) for dims in pairwise(widths)]
        self.first, self.rest = layers[0], nn.ModuleList(layers[1:])
        self.activation = PReLU()

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self._finish(hg, self.first(hg, x))

    def project(self, x: Features) -> Tensor:
        """The first layer's X Θ. Shuffling or zeroing its rows is doing so to those of X."""
        return self.first.linear(x)

    def from_projected(self, hg: Hypergraph, x_theta: Tensor) -> Tensor:
        """What ``forward`` gives, from ``x_theta = project(x)``."""
        return self._finish(hg, self.first.propagate(hg, x_theta))

    def with_corrupted(self, hg: Hypergraph, x: Features, order: Tensor) -> tuple[Tensor, Tensor]:
        """The true embeddings, and those of the features in another ``order``."""
        if isinstance(x, Tensor) and self.first.linear.widens:
            return self(hg, x), self(hg, x.index_select(0, order))
        x_theta = self.project(x)
        shuffled = reordering(order)(x_theta)
        return self.from_projected(hg, x_theta), self.from_projected(hg, shuffled)

    def _finish(self, hg: Hypergraph, z: Tensor) -> Tensor:
        for layer in self.rest:
            z = layer(hg, self.activation(z))
        return self.activation(z)


def summarize(z: Tensor) -> Tensor:
    """``s = σ(mean of z)``."""
    return z.mean(0).sigmoid()


class Discriminator(nn.Module):
    """Logistic loss on ``f(z, s) = zᵀ B s + b``, summed over summaries s of width ``dim``."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.form = Linear(dim, dim, bias=False)
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, true: Tensor, corrupted: Tensor, *summaries: Tensor) -> Tensor:
        direction, bias = self.form(torch.stack(summaries).sum(0)), len(summaries) * self.bias
        misses = torch.cat([-(true @ direction + bias), corrupted @ direction + bias])
        return F.softplus(misses).mean()
