"""Models that train on the task's loss. Each supplies an encoder, and any loss of its own."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, creating_on
from hgzoo.estimators.base import Network
from hgzoo.estimators.search_space import LogUniform, Uniform
from hgzoo.estimators.trainer import GradientEstimator
from hgzoo.nn.layers import LayerFactory, Stack
from hgzoo.nn.training import OnEpoch
from hgzoo.registry.parameters import Probability, Spread
from hgzoo.tasks import Loss, Supervision, Task


@dataclass(kw_only=True, eq=False)
class SupervisedEstimator(GradientEstimator):
    """The encoder gives the task's outputs, such as class scores, and trains on its loss."""

    kind = "supervised"

    dropout: Probability = Spread(0.5)  #: Between layers; the default is lower in deep networks.
    input_dropout: Probability = 0.25  #: Dropout on the features.
    self_loops: bool = True  #: Give each node a hyperedge of its own, to keep its features.
    anneal: bool = True  #: Lower the learning rate to zero over the last third of the epochs.

    search_space = GradientEstimator.search_space | {
        "lr": LogUniform(2e-3, 5e-2),
        "weight_decay": LogUniform(1e-5, 1e-2),
        "dropout": Uniform(0.0, 0.8),
        "input_dropout": Uniform(0.0, 0.8),
    }

    def __post_init__(self) -> None:
        dropout = self.dropout  # checking makes it a plain float
        super().__post_init__()
        if isinstance(dropout, Spread):
            self.dropout = dropout.over(self.num_layers)

    def prepare(self, hg: Hypergraph) -> Hypergraph:
        return hg.with_self_loops() if self.self_loops else hg

    def lr_at(self, epoch: int) -> float:
        """At a constant rate, the last weights would keep the noise of the last steps' dropout."""
        return self.lr * min(1, 3 * (1 - epoch / self.epochs)) if self.anneal else self.lr

    def stack(self, layer: LayerFactory, in_dim: int, out_dim: int, **options: Any) -> Stack:
        """A :class:`Stack` of ``layer`` from ``in_dim`` to ``out_dim``, with any ``options``.

        Its depth, width and dropout are this model's.
        """
        widths = self.widths(in_dim, out_dim)
        return Stack(
            layer, widths, dropout=self.dropout, input_dropout=self.input_dropout, **options
        )

    def in_first_layer(self, parameter: str) -> bool:
        """Whether a parameter, named as for ``decay_of``, is in the first layer of a stack."""
        return self.num_layers == 1 or parameter.startswith("encoder.hidden.0.")

    def build_objective(self, in_dim: int, out_dim: int) -> nn.Module:
        """A module ``(encoder, hg, x, task) -> loss``; here just ``task.loss(encoder(hg, x))``."""
        return TaskLoss()

    @classmethod
    def refusal(cls, task: Task) -> str | None:
        return None if task.has_loss else "it trains on labels, and this task gives it none"

    def _build_network(self, num_features: int, task: Task) -> Network:
        self._out_dim = self.hidden_dim if task.needs_head else task.num_outputs or 0
        encoder = self._encoder_for(num_features, task)
        if not task.needs_head:
            return Network(num_features, encoder, nn.Identity())
        head = task.build_trained_head(self.hidden_dim, num_features, self.dropout)
        return Network(num_features, encoder, head)

    def _encoder_for(self, in_dim: int, task: Task) -> nn.Module:
        return self.build_encoder(in_dim, self._out_dim)

    def _learn(self, network: Network, supervision: Supervision, on_epoch: OnEpoch | None) -> None:
        encoder, head, task = network.encoder, network.head, supervision.to(self.torch_device)
        hg, x = self._inputs(network, supervision.hypergraph)
        objective = self._objective(x.shape[1], self._out_dim)
        steps = task.steps(self._to_device, head)

        def losses() -> list[Tensor]:
            seen, step = next(steps)
            return [objective(encoder, seen, x, step)]

        def validate() -> tuple[float, float]:
            return task.validate(task.held_out(encoder(hg, x), head))

        modules = {"encoder": encoder, "objective": objective, "head": head}
        with creating_on(self.torch_device):
            check = validate if task.has_validation else None
            self._train(modules, losses, check, on_epoch, task.num_examples(hg))
        if not isinstance(head, nn.Identity):
            self._fit_head(network, x, supervision)


class TaskLoss(nn.Module):
    def forward(self, encoder: nn.Module, hg: Hypergraph, x: Features, task: Loss) -> Tensor:
        return task.loss(encoder(hg, x))


@dataclass(kw_only=True, eq=False)
class JointEstimator(SupervisedEstimator):
    """Trains on a loss of its own, of which the task's loss is one term."""

    kind = "joint"

    @abstractmethod
    def build_objective(self, in_dim: int, out_dim: int) -> nn.Module:
        """A module ``(encoder, hg, x, task) -> loss``, where ``task.loss(outputs)`` is one term."""
