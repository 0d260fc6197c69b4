"""UniGNN: five graph networks carried over to hypergraphs by one two-stage scheme."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from torch import nn

from hgzoo.core import Hypergraph
from hgzoo.errors import InputError
from hgzoo.estimators import Choice, Count, MiniBatchEstimator, NonNegative, Probability, Spread
from hgzoo.estimators.base import Network
from hgzoo.models.unigcnii import PAPER, UniGCNIIEncoder
from hgzoo.nn import (
    UniGATConv,
    UniGCNConv,
    UniGINConv,
    UniSAGEConv,
    check_heads,
)
from hgzoo.nn.training import OnEpoch
from hgzoo.registry import register
from hgzoo.tasks import ClassTargets, Supervision, Targets


@register("unignn", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class UniGNN(MiniBatchEstimator):
    """UniSAGE, UniGIN, UniGCN, UniGAT or UniGCNII.

    As in the authors' code, UniGIN has no inner MLP and UniGAT scores the hyperedge alone.
    Their ``use_norm`` is off by default, and else scales the rows of every layer to length 1. Here
    the hidden layers are scaled, which helps with few labels; class scores of length 1 could not
    tell dozens of classes apart.
    """

    is_local = True

    dropout: Probability = Spread(0.6)
    self_loops: bool = True  #: For gcn, gat and gcnii, which have no self term.
    variant: Literal["sage", "gin", "gcn", "gat", "gcnii"] = "sage"  #: sage, gin, gcn, gat, gcnii.
    use_norm: bool | Literal["hidden"] = "hidden"  #: Rows of length 1: true, false or hidden.
    heads: Count = 8  #: For gat, heads of the hidden layers.
    attention_dropout: Probability = 0.6  #: For gat, dropout on the attention.
    mixer_decay: NonNegative = 0.01  #: For gcnii, weight decay of the inner layers.

    search_space = MiniBatchEstimator.search_space | {"use_norm": Choice(False, "hidden", True)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.variant == "gat":
            check_heads(self.name, self.hidden_dim, self.heads)

    def prepare(self, hg: Hypergraph) -> Hypergraph:
        return hg if self.variant in {"sage", "gin"} else super().prepare(hg)

    def _learn(self, network: Network, task: Supervision, on_epoch: OnEpoch | None) -> None:
        """Class scores of length 1 cannot outweigh a common class, so the classes are balanced."""
        if self.use_norm is True and self.variant != "gcnii" and isinstance(task, Targets):
            if not isinstance(task, ClassTargets):
                raise InputError("outputs of length 1 suit classes alone; pass use_norm='hidden'")
            task = task.balanced()
        super()._learn(network, task, on_epoch)

    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        if self.variant == "gcnii":
            return UniGCNIIEncoder(in_dim, out_dim, self, bool(self.use_norm))
        conv: Callable[..., nn.Module]
        last: Callable[..., nn.Module]
        if self.variant == "gat":
            last = partial(UniGATConv, dropout=self.attention_dropout, heads=1)
            conv = partial(last, heads=self.heads)
        else:
            conv = last = {"sage": UniSAGEConv, "gin": UniGINConv, "gcn": UniGCNConv}[self.variant]
        return self.stack(
            partial(conv, use_norm=bool(self.use_norm)),
            in_dim,
            out_dim,
            last_layer=partial(last, use_norm=self.use_norm is True),
        )

    def decay_of(self, parameter: str) -> float | None:
        return self.mixer_decay if parameter.startswith("encoder.mixers.") else self.weight_decay
