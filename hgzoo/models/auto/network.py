"""The experts of ``auto``, and their pooled answer."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import Solved
from hgzoo.estimators.base import HeldOut
from hgzoo.models.auto.expert import Expert
from hgzoo.models.auto.gaussian import Gaussian, Settings
from hgzoo.models.auto.inputs import Inputs, Reader
from hgzoo.models.auto.linear import Linear
from hgzoo.models.auto.spreading import Counting, Propagation
from hgzoo.models.auto.trees import Trees


class Member(NamedTuple):
    """An expert's place in the pool."""

    title: str  #: Its name for users.
    prior: float  #: How much it is trusted before any label is seen.
    serves_strangers: bool = False  #: It needs no node or hyperedge of the fit.
    is_local: bool = False  #: It knows nothing of a node that shares no hyperedge with a label.


#: In the order of the saved weights, and of fitting: the last two depend on how the others did.
MEMBERS = {
    "features": Member("Gaussian process on the features", 1.5, serves_strangers=True),
    "linear": Member("logistic regression on the features", 1.0, serves_strangers=True),
    "selected": Member("logistic regression on selected features", 0.3, serves_strangers=True),
    "hyperedges": Member("logistic regression on the hyperedges, by rarity", 1.5, is_local=True),
    "plain": Member("logistic regression on the hyperedges", 1.0, is_local=True),
    "both": Member("logistic regression on both", 0.7),
    "additive": Member("logistic regression on both, with hyperedges by size", 0.5),
    "propagation": Member("label propagation", 0.1),
    "counting": Member("labels in the same hyperedges", 0.2, is_local=True),
    "balancing": Member("labels that the hyperedges lack", 0.03),
    "structure": Member("Gaussian process on the hyperedges", 1.0),
    "trees": Member("boosted trees", 1.2, serves_strangers=True),
}


def priors(coverage: float) -> dict[str, float]:
    """Of each member, where that share of the nodes is in a hyperedge with a labelled node.

    Only label propagation reaches the others, so the local members' trust for them passes to it.
    """
    lost = {name: m.prior * (1 - coverage) for name, m in MEMBERS.items() if m.is_local}
    found = {name: m.prior - lost.get(name, 0) for name, m in MEMBERS.items()}
    found["propagation"] += sum(lost.values())
    return found


class AutoNetwork(Solved):
    """The first row of each tensor is for nodes linked to the fit, the second for strangers."""

    weights: Tensor  #: ``(2, experts)``. An expert without any is not run.
    biases: Tensor  #: ``(2, classes)``.
    shares: Tensor  #: ``(2, experts)``: the weights, had all scores one size. They sum to 1.

    def __init__(self, settings: Settings, seed: int) -> None:
        super().__init__()
        self.settings, self.seed, self.reader = settings, seed, Reader()
        self.experts = nn.ModuleDict(self.new_experts())
        self.held_out: list[HeldOut] = []  # from the fit; they are not saved

    def new_experts(self) -> dict[str, Expert]:
        """An unfitted one for each of ``MEMBERS``."""
        return {
            "features": Gaussian(self.settings, on_features=True),
            "linear": Linear(features=True, hyperedges=None),
            "selected": Linear(features=True, hyperedges=None, selects=True),
            "hyperedges": Linear(features=False, hyperedges="by rarity"),
            "plain": Linear(features=False, hyperedges="plain"),
            "both": Linear(features=True, hyperedges="by rarity", selects=True),
            "additive": Linear(features=True, hyperedges="by size"),
            "propagation": Propagation(),
            "counting": Counting(+1),
            "balancing": Counting(-1, fewest_labels=100),  # with few, any hyperedge seems to lack
            "structure": Gaussian(self.settings, on_features=False),
            "trees": Trees(self.seed),
        }

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        inputs = self.reader(hg, x)
        nodes, rows = torch.arange(hg.num_nodes), inputs.strangers.long()
        logits = self.biases[rows]
        for expert, weights in zip(self.experts.values(), self.weights[rows].T, strict=True):
            if weights.any():
                logits += weights[:, None] * expert(inputs, nodes)
        return logits

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        """The first view of each Gaussian process, side by side and scaled by its share."""
        inputs = self.reader(hg, x)
        shares = dict(zip(self.experts.values(), self.shares[0] + 1e-3, strict=True))
        fitted = [e for e in shares if isinstance(e, Gaussian) and hasattr(e, "trust")]
        total = sum(shares[expert] for expert in fitted)
        views = [(shares[e] / total).sqrt() * e.scene(inputs).views[0].rows for e in fitted]
        return torch.cat(views, dim=1) if views else torch.zeros(hg.num_nodes, 1)

    def label_effects(self, inputs: Inputs, node: int, label: int) -> Tensor:
        """``(nodes,)``: what each one's label adds to the lead of a class over the others' mean."""
        effects, weights = torch.zeros(inputs.hg.num_nodes), self.weights[self.row(inputs, node)]
        for expert, weight in zip(self.experts.values(), weights, strict=True):
            if weight and len(inputs.labels.nodes):
                assert isinstance(expert, Expert)
                own = expert.label_effects(inputs, node)
                others = (own.sum(1) - own[:, label]) / (own.shape[1] - 1)
                effects[inputs.labels.nodes] += weight * (own[:, label] - others)
        return effects

    @staticmethod
    def row(inputs: Inputs, node: int) -> int:
        """The row of the weights that applies to a node."""
        return int(inputs.strangers[node])
