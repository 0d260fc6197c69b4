"""Models whose encoder trains without any label."""

import copy
from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

from torch import nn

from hgzoo.core import Hypergraph, creating_on
from hgzoo.core.seeding import seeded
from hgzoo.data import Dataset, Split
from hgzoo.errors import InputError
from hgzoo.estimators.base import Network
from hgzoo.estimators.search_space import LogUniform
from hgzoo.estimators.trainer import GradientEstimator
from hgzoo.nn.training import OnEpoch
from hgzoo.registry.parameters import Count, NonNegative, Positive
from hgzoo.tasks import Clustering, Supervision, Task


@dataclass(kw_only=True, eq=False)
class SelfSupervisedEstimator(GradientEstimator):
    """The encoder trains for a fixed time without any label; then the task fits its head."""

    kind = "self-supervised"

    lr: Positive = 1e-3
    weight_decay: NonNegative | None = 0.0
    hidden_dim: Count = 256  #: Width of the hidden layers and the embedding.
    probe_penalty: Positive = 1.0  #: L2 penalty of the linear probe.

    search_space = GradientEstimator.search_space | {
        "lr": LogUniform(5e-4, 1e-2),
        "probe_penalty": LogUniform(0.01, 10.0),
    }

    @abstractmethod
    def build_objective(self, in_dim: int, dim: int) -> nn.Module:
        """A module ``(encoder, hg, x) -> loss`` for embeddings of width ``dim``; not kept."""

    def fit_encoder(self, hg: Hypergraph, *, on_epoch: OnEpoch | None = None) -> Self:
        """``fit``, with its ``on_epoch``, on no label. The model can then embed and cluster."""
        return self._fit_unlabelled(hg, Clustering(), None, on_epoch)

    def with_probe(self, data: Dataset, split: Split) -> Self:
        """What ``fit(data, split)`` would give on the same hypergraph, with this encoder."""
        if len(split.hidden):
            raise InputError("this encoder may have seen the nodes that the split hides; call fit")
        twin, task = copy.copy(self), data.resolved_task.fitted(data, split)
        hg, network = self._shown(data.hypergraph), copy.deepcopy(self.network_)
        with seeded(self.seed, self.torch_device):
            labels = task.supervision(hg, data, split, self.seed)
            network.head = task.build_head(self.hidden_dim)
            network.cpu().fit_scalers(hg, self.normalize, self.row_length)
            network.to(self.torch_device)
            self._fit_head(network, self._inputs(network, hg)[1], labels, self.probe_penalty)
            twin._adopt_trained(network, task, labels, hg)
        return twin

    @classmethod
    def refusal(cls, task: Task) -> str | None:
        return None

    def _build_network(self, num_features: int, task: Task) -> Network:
        encoder = self.build_encoder(num_features, self.hidden_dim)
        return Network(num_features, encoder, task.build_head(self.hidden_dim))

    def _learn(self, network: Network, supervision: Supervision, on_epoch: OnEpoch | None) -> None:
        encoder, (hg, x) = network.encoder, self._inputs(network, supervision.hypergraph)
        objective = self._objective(x.shape[1], self.hidden_dim)
        modules = {"encoder": encoder, "objective": objective}
        with creating_on(self.torch_device):
            self._train(modules, lambda: [objective(encoder, hg, x)], None, on_epoch, hg.num_nodes)
        self._fit_head(network, x, supervision, self.probe_penalty)
