"""Section 4.3: the homogeneity-aware encoder, H-HyperGNN."""

from functools import partial
from itertools import pairwise
from typing import cast

from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.nn import CHGNNConv, Encoder, dropout, projection_head, relu_dropout


class HHyperGNN(Encoder):
    """Eq. 5, in every layer::

        h_e = mean of h_v over v ∈ e;   h_v' = W (h_v + Σ_{e∋v} homo(e) h_e)

    With ``mean``, a node's weights homo(e) are divided by their sum. The class scores come from the
    last such layer, or from an MLP if ``classifier_dim`` is given.
    """

    def __init__(
        self,
        widths: list[int],
        out_dim: int,
        *,
        classifier_dim: int | None,
        weighted: bool,
        mean: bool,
        dropout: float,
        input_dropout: float,
    ) -> None:
        super().__init__()
        layer = partial(CHGNNConv, weighted=weighted, mean=mean)
        self.dropout, self.input_dropout = dropout, input_dropout
        self.hidden = nn.ModuleList(layer(*dims) for dims in pairwise(widths))
        self.has_mlp = classifier_dim is not None
        self.last: nn.Module = (
            layer(widths[-1], out_dim)
            if classifier_dim is None
            else projection_head(widths[-1], classifier_dim, out_dim, nn.ReLU)
        )

    def encode(
        self, hg: Hypergraph, x: Features, view: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Node embeddings, hyperedge embeddings and class scores of a view, or of the whole."""
        layers = cast(list[CHGNNConv], self.hidden)
        gather, spread = layers[0].operators(hg, view)
        x = dropout(x, self.input_dropout, self.training)
        for layer in layers:
            x = h = relu_dropout(layer.propagate(gather, spread, x), self.dropout, self.training)
        if isinstance(self.last, CHGNNConv):
            return h, gather @ h, self.last.propagate(gather, spread, h)
        return h, gather @ h, self.last(h)

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.encode(hg, x)[0]

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.encode(hg, x)[2]
