"""``auto``: one configuration for every dataset. docs/auto.md states the method."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Annotated, Any, Self, cast

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from hgzoo.core import CPU, Features, Hypergraph, creating_on, moved
from hgzoo.errors import InputError
from hgzoo.estimators import Choice, ClosedFormEstimator, Count, Probability, Solved, Uniform
from hgzoo.estimators.base import Network
from hgzoo.estimators.hyperedge_questions import HyperedgeEstimator
from hgzoo.estimators.saving import Description
from hgzoo.models.auto.completion import Completion, FeatureRows
from hgzoo.models.auto.embedding import Embedder, by_mixture
from hgzoo.models.auto.expert import HeldOut
from hgzoo.models.auto.gaussian import GaussianSettings
from hgzoo.models.auto.items import Items, items_for
from hgzoo.models.auto.members import MEMBERS
from hgzoo.models.auto.migration import from_format_1
from hgzoo.models.auto.network import AutoNetwork, Pool
from hgzoo.models.auto.reader import Inputs
from hgzoo.models.auto.set_statistics import FullEvidence
from hgzoo.models.auto.stacking import Regressor, Tagger
from hgzoo.models.auto.weighting import Blocks
from hgzoo.nn import Normalization
from hgzoo.nn.training import OnEpoch
from hgzoo.registry import register
from hgzoo.tasks import (
    Classification,
    Clustering,
    HyperedgePrediction,
    MultiLabel,
    Regression,
    SupervisedTask,
    Supervision,
    Targets,
    Task,
)
from hgzoo.tasks.clustering import k_means

Whole = Annotated[int, Field(ge=0)]
_POOLS: dict[Any, Any] = {Classification: AutoNetwork, Regression: Regressor, MultiLabel: Tagger}


@register("auto")
@dataclass(kw_only=True, eq=False)
class Auto(ClosedFormEstimator, HyperedgeEstimator):
    """Our own method, which needs no tuning: a pool of experts that held-out labels weigh.

    It reads the training labels alone. Its parameters are those of its Gaussian processes.
    docs/auto.md states the method.
    """

    solves = tuple(_POOLS)
    uses_attributes = True
    uses_positional_encoding = False  # it has experts for the hyperedges

    normalize: Normalization = field(default="none", init=False)  # it has a weighting of its own
    hidden_dim: Count = 256  #: Principal components of the features.
    neighbours: Whole = 15  #: Similar nodes that each node is joined to.
    smoothing: Probability = 0.6  #: Share of the neighbours in each step of smoothing.
    walk: Whole = 4  #: Steps of the short walk along the hyperedges; the long one has thrice.
    rounds: Whole = 4  #: Rounds of self-training, if under a third of the nodes have labels.

    search_space = ClosedFormEstimator.search_space | {
        "neighbours": Choice(0, 5, 15, 30),
        "smoothing": Uniform(0.0, 0.9),
        "rounds": Choice(0, 2, 4, 8),
    }

    def build_encoder(self, pool: type[Pool] = AutoNetwork, items: Items | None = None) -> Solved:
        return pool(self._settings(), self.seed, items)

    def solve(self, net: Pool, hg: Hypergraph, x: Features, task: Targets) -> None:
        net.fit(hg, x, task)

    def fit_encoder(self, hg: Hypergraph) -> Self:
        """``fit`` on no label. The model can then embed and cluster."""
        return self._fit_unlabelled(hg, Clustering(), None, None)

    def embed(self, hg: Hypergraph) -> NDArray[np.float32]:
        self._require_fitted()
        if self.task_.is_supervised and self.task_.needs_head:
            raise InputError(
                f"auto has no embedding of nodes once it labels each {self.task_.level}"
            )
        return super().embed(hg)

    def cluster(self, hg: Hypergraph, clusters: int | None = None) -> NDArray[np.int64]:
        rows = self.embed(hg)
        found = k_means(rows, clusters, self.seed)
        return found if self.task_.is_supervised else by_mixture(rows, found, self.seed)

    def predict_interval(self, hg: Hypergraph, share: float = 0.9) -> NDArray[np.float64]:
        """In regression, ``(nodes, 2)``: a low and a high value that hold ``share`` of the truths.

        That is so on average, over unlabelled nodes that are like the labelled ones.
        """
        if not isinstance(net := self._pool(), Regressor):
            raise InputError(f"{self.task_.name} has no intervals; regression does")
        if not isinstance(share, Real) or not 0 < share < 1:
            raise InputError(f"the `interval` takes a share between 0 and 1, not {share!r}")
        if (count := net.ratios.shape[1]) < (needed := math.ceil(share / (1 - share) - 1e-9)):
            raise InputError(f"an `interval` of {share:g} needs {needed:,} labels, not {count:,}")
        ends = self._run(hg, lambda placed, x: net.interval(placed, x, share))
        return np.stack([self._supervised_task().decode(end) for end in ends.split(1, 1)], axis=1)

    def held_out(self) -> list[HeldOut]:
        """The folds of the cross-validation that ``fit`` ran to weigh the experts."""
        return self._pool().held_out

    def sources(self, hg: Hypergraph, node: int) -> dict[str, float]:
        """The share that each expert has in the answer for ``node``."""
        shares = self._inspect(hg, lambda net, inputs: net.shares[net.row(inputs, node)])
        found = zip(self._pool().experts, shares.tolist(), strict=True)
        return {MEMBERS[name].title: share for name, share in found if share}

    def label_effects(self, hg: Hypergraph, node: int, label: int) -> NDArray[np.float32]:
        """``(nodes,)``: what each one's label adds to the log odds of ``label`` at ``node``."""
        return self._inspect(hg, lambda net, inputs: net.label_effects(inputs, node, label)).numpy()

    @classmethod
    def refusal(cls, task: Task) -> str | None:
        if isinstance(task, Clustering | HyperedgePrediction) or not cls._refusal_of_loss(task):
            return None
        return "it has no encoder to train, and does the built-in tasks alone"

    @classmethod
    def _restore(cls, saved: Description, weights: dict[str, Tensor], device: Any) -> Self:
        if saved.hgzoo_format == 1:
            weights = from_format_1(weights, saved.columns.count)
        return super()._restore(saved, weights, device)

    def _build_network(self, num_features: int, task: Task) -> Network:
        if isinstance(task, Clustering):
            return Network(num_features, Embedder(self._settings()), nn.Identity())
        if isinstance(task, HyperedgePrediction):
            return Network(num_features, FeatureRows(self._settings()), Completion(self.seed))
        items = items_for(cast(SupervisedTask, task))
        [pool] = (pool for known, pool in _POOLS.items() if isinstance(task, known))
        return Network(num_features, self.build_encoder(pool, items), nn.Identity())

    def _learn(self, network: Network, supervision: Supervision, on_epoch: OnEpoch | None) -> None:
        if isinstance(supervision, Targets):
            return super()._learn(network, supervision, on_epoch)
        encoder, (hg, x) = cast(Any, network.encoder), self._inputs(network, supervision.hypergraph)
        with creating_on(self.torch_device), torch.no_grad():
            encoder.fit(hg, x)
        if isinstance(network.head, Completion):
            network.head.fit(
                supervision.hypergraph, self._features(network, supervision.hypergraph)
            )
            network.to(self.torch_device)

    def _new_evidence(self, hg: Hypergraph) -> FullEvidence:
        return FullEvidence(hg, self._features(self.network_, self._shown(hg)))

    def _features(self, network: Network, hg: Hypergraph) -> Blocks:
        with creating_on(self.torch_device):
            features = network.encoder(self._inputs(network, hg)[1])
        return moved(features, CPU)

    def _settings(self) -> GaussianSettings:
        return GaussianSettings(
            self.hidden_dim, self.neighbours, self.smoothing, self.walk, self.rounds
        )

    def _pool(self) -> Any:
        self._supervised_task()
        return self.network_.encoder

    def _inspect(self, hg: Hypergraph, look: Callable[[AutoNetwork, Inputs], Tensor]) -> Tensor:
        net = self._pool()
        return self._run(hg, lambda placed, x: look(net, net.reader(placed, x)))
