"""``auto`` as an estimator."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from hgzoo.core import Features, Hypergraph
from hgzoo.data.protocols import stratified_folds
from hgzoo.estimators import Choice, ClosedFormEstimator, Count, Probability, Solved, Uniform
from hgzoo.models.auto.calibration import calibrate
from hgzoo.models.auto.classifier import Classifier, Scene
from hgzoo.models.auto.features import Components
from hgzoo.models.auto.graph import Graph, Smoothing, shared_directions, trust_in, walked
from hgzoo.models.auto.neighbours import nearest
from hgzoo.models.auto.process import Process, View
from hgzoo.nn import Normalization
from hgzoo.registry import register
from hgzoo.tasks import Classification

Whole = Annotated[int, Field(ge=0)]

_FOLDS, _ENOUGH_HELD = 10, 300


class AutoNetwork(Solved):
    directions: Tensor
    floor: Tensor  #: The cosine below which no node is a neighbour.
    trust: Tensor
    sharpness: Tensor
    bias: Tensor

    def __init__(self, model: "Auto") -> None:
        super().__init__()
        self.neighbours, self.strength, self.walk = model.neighbours, model.smoothing, model.walk
        self.components, self.classifier = Components(), Classifier()

    def nearest(self, u: Tensor) -> tuple[Tensor, Tensor]:
        return nearest(u @ self.directions, self.neighbours + 1)

    def scene(self, hg: Hypergraph, u: Tensor, similar: tuple[Tensor, Tensor]) -> Scene:
        s = Smoothing(Graph(hg, *similar, self.floor), self.strength, self.trust)
        smoothed, near = s @ u, walked(hg, u, self.walk)
        rows = [smoothed @ self.directions, smoothed, near, walked(hg, near, 2 * self.walk)]
        return Scene(u, s, [View(F.normalize(z)) for z in rows])

    def embed(self, hg: Hypergraph, x: Features) -> Tensor:
        u = self.components(x)
        return self.scene(hg, u, self.nearest(u)).views[0].rows

    def forward(self, hg: Hypergraph, x: Features) -> Tensor:
        u = self.components(x)
        return self.sharpness * self.classifier(self.scene(hg, u, self.nearest(u))) + self.bias


@register("auto")
@dataclass(kw_only=True, eq=False)
class Auto(ClosedFormEstimator):
    """Our own method, which needs no tuning: a Gaussian process on views that the labels weigh.

    It reads the training labels alone. docs/auto.md states the method.
    """

    normalize: Normalization = field(default="none", init=False)  # it has a weighting of its own
    hidden_dim: Count = 256  #: Principal components of the features.
    neighbours: Whole = 15  #: Similar nodes that each node is joined to.
    smoothing: Probability = 0.6  #: Share of the neighbours in each step of smoothing.
    walk: Whole = 4  #: Steps of the short walk along the hyperedges; the long one has thrice.
    rounds: Whole = 4  #: Rounds of self-training.

    search_space = ClosedFormEstimator.search_space | {
        "neighbours": Choice(0, 5, 15, 30),
        "smoothing": Uniform(0.0, 0.9),
        "rounds": Choice(0, 2, 4, 8),
    }

    def build_encoder(self) -> Solved:
        return AutoNetwork(self)

    def solve(self, net: AutoNetwork, hg: Hypergraph, x: Features, task: Classification) -> None:
        order = torch.randperm(len(task.nodes))
        nodes, one_hot = task.nodes[order], task.one_hot()[order]

        net.components.fit(x, self.hidden_dim)
        u = net.components(x)
        net.keep(trust=trust_in(hg, Process().fit([View(u)], nodes, one_hot)([View(u)])))
        net.keep(directions=shared_directions(hg, u))
        similar = net.nearest(u)
        net.keep(floor=similar[0][:, -1].sort().values[hg.num_nodes // 20].clamp(min=0))
        scene = net.scene(hg, u, similar)
        scores = net.classifier.fit(scene, nodes, one_hot, self.rounds)
        held = self._held_out(scene, nodes, one_hot)
        sharpness, bias = calibrate(scores, *held, one_hot.mean(0))
        net.keep(sharpness=sharpness, bias=bias)

    def _held_out(self, scene: Scene, nodes: Tensor, one_hot: Tensor) -> tuple[Tensor, Tensor]:
        """The scores and labels of some labelled nodes, by cross-validation of the classifier."""
        places, scores, truth = np.arange(len(nodes)), one_hot[:0], one_hot[:0]
        for fold in stratified_folds(places, one_hot.argmax(1).cpu().numpy(), _FOLDS, self.seed):
            held, kept = torch.tensor(fold), torch.tensor(np.setdiff1d(places, fold))
            guesses = Classifier().fit(scene, nodes[kept], one_hot[kept], self.rounds)[nodes[held]]
            scores, truth = torch.cat([scores, guesses]), torch.cat([truth, one_hot[held]])
            if len(truth) >= _ENOUGH_HELD:
                break
        return scores[: 3 * _ENOUGH_HELD], truth[: 3 * _ENOUGH_HELD]  # more only cost memory
