"""What the models that train by gradient descent share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar, cast

import torch
from torch import Tensor, nn

from hgzoo.core import CPU, Features, Hypergraph, creating_on
from hgzoo.estimators.base import Estimator, Network, finite
from hgzoo.estimators.hyperedge_questions import HyperedgeEstimator
from hgzoo.estimators.search_space import Choice
from hgzoo.nn import Readout
from hgzoo.nn.training import Adam, OnEpoch, train
from hgzoo.registry.parameters import Count, NonNegative, Positive
from hgzoo.tasks import Supervision
from hgzoo.tasks.hyperedge_prediction.evidence import Evidence
from hgzoo.tasks.hyperedge_prediction.scorer import SetScorer

_FEW = 160  # with fewer labels the decay grows no further, since it would outweigh them all


@dataclass(kw_only=True, eq=False)
class GradientEstimator(HyperedgeEstimator):
    """A model whose encoder trains by Adam. Its subclasses say on which loss."""

    decoupled_decay: ClassVar[bool] = False  #: True for AdamW.
    decay_scale: ClassVar[float] = 1.0  #: A factor of the decay that None stands for.

    epochs: Count = 200  #: Passes over the training nodes.
    lr: Positive = 0.01  #: Adam's learning rate.
    weight_decay: NonNegative | None = None  #: Adam's; None suits it to the labels and depth.
    hidden_dim: Count = 64  #: Width of the hidden layers.
    num_layers: Count = 2  #: Depth of the encoder.

    search_space = Estimator.search_space | {"normalize": Choice("auto", "rows", "columns", "none")}

    @abstractmethod
    def build_encoder(self, in_dim: int, out_dim: int) -> nn.Module:
        """A module ``(hg, x) -> (nodes, out_dim)``. x is ``(nodes, in_dim)``, and may be sparse."""

    @abstractmethod
    def build_objective(self, in_dim: int, out_dim: int, /) -> nn.Module:
        """A module that gives the loss of such an encoder. It is trained, but not saved."""

    def widths(self, in_dim: int, out_dim: int) -> list[int]:
        """From ``in_dim`` to ``out_dim``, the ``num_layers + 1`` widths of the encoder."""
        return [in_dim, *[self.hidden_dim] * (self.num_layers - 1), out_dim]

    def decay_of(self, parameter: str) -> float | None:
        """The weight decay of a parameter, by its name under ``encoder.`` or ``objective.``."""
        return self.weight_decay

    def lr_at(self, epoch: int) -> float:
        """The learning rate of an epoch, counted from 0."""
        return self.lr

    def _new_evidence(self, hg: Hypergraph) -> Evidence:
        scorer = cast(SetScorer, self.network_.head)
        return scorer.evidence(hg, self._run(hg, self.network_.encoder))

    def _objective(self, in_dim: int, out_dim: int) -> nn.Module:
        with creating_on(CPU):  # so that a seed gives the same weights on any device
            return self.build_objective(in_dim, out_dim).to(self.torch_device)

    def _train(
        self,
        modules: dict[str, nn.Module],
        losses: Callable[[], Iterable[Tensor]],
        validate: Callable[[], tuple[float, float]] | None,
        on_epoch: OnEpoch | None,
        examples: int,
    ) -> None:
        """Trains the modules on ``losses``, each a mean over a number of training ``examples``."""
        module = nn.ModuleDict(modules)
        # Against a mean loss, a fixed decay would weigh more with every further label. And with
        # every further layer, less of the loss's gradient arrives to resist it.
        usual = self.decay_scale / max(examples, _FEW) / max(self.num_layers - 1, 1) ** 2
        is_free = not isinstance(modules.get("head"), Readout)  # a scorer has few weights
        stated = {
            p: 0.0 if is_free and name.startswith("head.") else self.decay_of(name)
            for name, p in module.named_parameters()
        }
        decays = {p: usual if decay is None else decay for p, decay in stated.items()}
        optimizer = Adam(decays, self.decoupled_decay)
        train(module, losses, optimizer, self.lr_at, self.epochs, validate, on_epoch)

    def _fit_head(
        self, network: Network, x: Features, supervision: Supervision, penalty: float = 1.0
    ) -> None:
        """Fits the head to the frozen encoder."""

        @torch.no_grad()
        def embed(hg: Hypergraph) -> Tensor:
            return finite(network.encoder.eval()(self._to_device(hg), x))

        with creating_on(self.torch_device):
            supervision.to(self.torch_device).fit_head(network.head, embed, penalty)
