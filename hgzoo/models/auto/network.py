"""The experts of ``auto``, and their pooled answer."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph
from hgzoo.estimators import Solved
from hgzoo.models.auto.expert import Expert, HeldOut
from hgzoo.models.auto.fitting import fit_experts
from hgzoo.models.auto.forest import Forest
from hgzoo.models.auto.gaussian import Gaussian, GaussianSettings
from hgzoo.models.auto.hidden_layer import HiddenLayer
from hgzoo.models.auto.items import Items
from hgzoo.models.auto.kernel_ridge import KernelRidge
from hgzoo.models.auto.linear import Centroids, Logistic
from hgzoo.models.auto.members import FOR_NODES
from hgzoo.models.auto.nearby import NearbyLabels
from hgzoo.models.auto.reader import Inputs, Labels, Reader
from hgzoo.models.auto.spreading import Counting, Propagation
from hgzoo.models.auto.trees import Trees
from hgzoo.tasks import Targets


class Pool(Solved, ABC):
    """The first row of each tensor is for nodes linked to the fit, the second for strangers."""

    weights: Tensor  #: ``(2, experts)``. An expert without any is not run.
    biases: Tensor  #: ``(2, outputs)``.
    shares: Tensor  #: ``(2, experts)``: the weights, had all scores one size. They sum to 1.

    def __init__(self, settings: GaussianSettings, seed: int, items: Items | None = None) -> None:
        super().__init__()
        self.settings, self.seed, self.reader = settings, seed, Reader(items)
        offered = self.new_experts()
        names = (items and items.experts) or FOR_NODES
        self.experts = nn.ModuleDict({name: own for name, own in offered.items() if name in names})
        self.held_out: list[HeldOut] = []  # from the fit; they are not saved

    @abstractmethod
    def new_experts(self) -> dict[str, Expert]:
        """Unfitted ones, of which a level uses some, in the order of the weights."""

    @abstractmethod
    def fit(self, hg: Hypergraph, x: Features, task: Any) -> None:
        """Fits the experts to the fit's :class:`Targets`, and weighs them."""

    def read_for_fit(self, hg: Hypergraph, x: Features, task: Targets, y: Tensor) -> Inputs:
        """Fits the reader. y has a row for each of the task's labels, which come out shuffled."""
        order = torch.randperm(len(task.nodes))
        blocks = None if task.blocks is None else task.blocks[order.cpu().numpy()]
        return self.reader.fit(hg, x, Labels(task.nodes, y).take(order), blocks)

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        return self.pooled(self.reader(hg, x))

    def pooled(self, inputs: Inputs) -> Tensor:
        """``(nodes, outputs)``: the weighted sum of the experts' scores."""
        nodes, rows = torch.arange(inputs.hg.num_nodes), inputs.strangers.long()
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
        views = [
            (shares[e] / total).sqrt() * e.representation(inputs).views[0].rows for e in fitted
        ]
        return torch.cat(views, dim=1) if views else torch.zeros(hg.num_nodes, 1)


class AutoNetwork(Pool):
    """The pool for classification."""

    def new_experts(self) -> dict[str, Expert]:
        """An unfitted one for each of ``MEMBERS``."""
        return {
            "features": Gaussian(self.settings, on_features=True),
            "linear": Logistic(features=True, hyperedges=None),
            "selected": Logistic(features=True, hyperedges=None, selects=True),
            "hyperedges": Logistic(features=False, hyperedges="by rarity"),
            "plain": Logistic(features=False, hyperedges="plain"),
            "both": Logistic(features=True, hyperedges="by rarity", selects=True),
            "additive": Logistic(features=True, hyperedges="by size"),
            "centroids": Centroids(),
            "propagation": Propagation(),
            "counting": Counting(+1),
            "balancing": Counting(-1, fewest_labels=100),  # with few, any hyperedge seems to lack
            "structure": Gaussian(self.settings, on_features=False),
            "trees": Trees(self.seed),
            "nearby": NearbyLabels(Trees(self.seed)),
            "network": HiddenLayer(),
            "kernel": KernelRidge(for_classes=True),
            "forest": Forest(self.seed, for_classes=True),
        }

    def fit(self, hg: Hypergraph, x: Features, task: Targets) -> None:
        self.held_out = fit_experts(self, self.read_for_fit(hg, x, task, task.one_hot()))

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
