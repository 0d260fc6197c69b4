"""WHATsNet: members attend to each other within a hyperedge, knowing how central each one is."""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, derived
from hgzoo.estimators import Count, Positive, Probability, Spread, SupervisedEstimator
from hgzoo.models.whatsnet.centrality import within_order
from hgzoo.models.whatsnet.set_blocks import ISAB, MAB, Sets
from hgzoo.nn import AttributeScaler, Encoder, Linear, check_heads, dropout
from hgzoo.nn.layers import glorot
from hgzoo.nn.readouts import Widths
from hgzoo.registry import Paper, register
from hgzoo.tasks import SupervisedTask, Task

PAPER = Paper(
    "Minyoung Choe and Sunwoo Kim and Jaemin Yoo and Kijung Shin",
    2023,
    "Classification of Edge-Dependent Labels of Nodes in Hypergraphs",
    conference="ACM SIGKDD Conference on Knowledge Discovery and Data Mining",
    arxiv="2306.03032",
)


class WithinAttention(nn.Module):
    """Half a layer: ``s ← Lin(MAB(s, ISAB(ISAB(V + Lin(P)))))`` for each set's state s."""

    def __init__(self, encoding_dim: int, model: "WHATsNet") -> None:
        super().__init__()
        dim, self.dropout = model.hidden_dim, model.dropout
        self.position = Linear(encoding_dim, dim)
        self.blocks = nn.ModuleList(ISAB(dim, model.heads, model.points) for _ in range(2))
        self.pooling, self.last = MAB(dim, model.heads), Linear(dim, dim)

    def forward(self, sets: Sets, states: Tensor, members: Tensor, encoding: Tensor) -> Tensor:
        members = members + self.position(encoding)
        for block in self.blocks:
            members = block(sets, members)
        pooled = self.pooling.pool(sets, states, dropout(members, self.dropout, self.training))
        return self.last(dropout(pooled, self.dropout, self.training))


class WHATsNetEncoder(Encoder):
    """Layers of nodes to hyperedges and back. Hyperedges start alike, but for their features."""

    def __init__(self, in_dim: int, out_dim: int, model: "WHATsNet", task: Task | None) -> None:
        super().__init__()
        dim, self.input_dropout = model.hidden_dim, model.input_dropout
        self.shape = model.heads, model.points
        self.attributes = AttributeScaler(getattr(task, "widths", Widths()))
        own, each = self.attributes.dims
        self.first, self.start = Linear(in_dim, dim), Linear(own, dim) if own else None
        self.seed = glorot(1, dim)  # from zeros, the first query would have nothing to learn
        self.to_hyperedges, self.to_nodes = (
            nn.ModuleList(WithinAttention(4 + each, model) for _ in range(model.num_layers))
            for _ in range(2)
        )
        #: A readout takes the hyperedges' states, too. Else the nodes' give the outputs.
        self.last = (
            None if isinstance(task, SupervisedTask) and task.needs_head else Linear(dim, out_dim)
        )

    def states(self, hg: Hypergraph, x: Features) -> tuple[Tensor, Tensor]:
        """``(nodes, d)`` and ``(hyperedges, d)``."""
        h, encoding = self.first(dropout(x, self.input_dropout, self.training)), within_order(hg)
        y = self.seed.expand(hg.num_hyperedges, -1)
        if any(self.attributes.widths):
            own, each = self.attributes(hg)
            y, encoding = (
                y + self.start(own) if self.start else y,
                torch.cat([encoding, each], dim=1),
            )
        (hyperedges, nodes), by_node = _sets(hg, *self.shape), hg.members.transpose_values
        for gather, spread in zip(self.to_hyperedges, self.to_nodes, strict=True):
            y = gather(hyperedges, y, hg.members.at_columns(h), encoding)
            h = spread(nodes, h, by_node(hg.members.at_rows(y)), by_node(encoding))
        return h, y

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.states(hg, x)[0]

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.last(self.embed(hg, x)) if self.last else torch.cat(self.states(hg, x))


@derived
def _sets(hg: Hypergraph, heads: int, points: int) -> list[Sets]:
    """The memberships of each hyperedge, and of each node."""
    return [Sets.of(side, heads, points) for side in (hg.members, hg.members.transposed[0])]


@register("whatsnet", paper=PAPER)
@dataclass(kw_only=True, eq=False)
class WHATsNet(SupervisedEstimator):
    """Within-hyperedge transformer, for labels on memberships.

    As in the authors' code, it has no layer norm, and a rank counts distinct values. Departs from
    the paper: nodes start from their features or ids, not from random walks; each step sees the
    whole hypergraph; and the classifier is the readout that all models share. The features of
    memberships join the positional encoding.
    """

    uses_weights = False
    uses_attributes = True

    self_loops: bool = field(default=False, init=False)  # a node's own state is its query
    lr: Positive = 0.003
    epochs: Count = 100
    dropout: Probability = Spread(0.2, layers=1)
    num_layers: Count = 1
    heads: Count = 4  #: Attention heads.
    points: Count = 4  #: Inducing points, through which the members of a set see each other.

    def __post_init__(self) -> None:
        super().__post_init__()
        check_heads(self.name, self.hidden_dim, self.heads)

    def build_encoder(self, in_dim: int, out_dim: int, task: Task | None = None) -> nn.Module:
        return WHATsNetEncoder(in_dim, out_dim, self, task)

    def _encoder_for(self, in_dim: int, task: Task) -> nn.Module:
        return self.build_encoder(in_dim, self._out_dim, task)
