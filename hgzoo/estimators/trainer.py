"""What the models that train by gradient descent share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn

from hgzoo.core import CPU, Features, Hypergraph, creating_on
from hgzoo.errors import InputError
from hgzoo.estimators.base import Estimator, Network, finite
from hgzoo.estimators.hyperedge_questions import HyperedgeEstimator
from hgzoo.estimators.search_space import Choice
from hgzoo.estimators.signature import Sizes
from hgzoo.nn import Readout
from hgzoo.nn.training import Adam, OnEpoch, Scheduled, Stepper, train
from hgzoo.registry.parameters import Count, NonNegative, Positive
from hgzoo.tasks import Supervision
from hgzoo.tasks.hyperedge_prediction.evidence import Evidence
from hgzoo.tasks.hyperedge_prediction.scorer import SetScorer

_FEW = 160  # with fewer labels the decay grows no further, since it would outweigh them all


@dataclass(kw_only=True, eq=False)
class GradientEstimator(HyperedgeEstimator):
    """A model whose encoder trains by gradient descent. Its subclasses say on which loss."""

    decoupled_decay: ClassVar[bool] = False  #: True for AdamW.
    decay_scale: ClassVar[float] = 1.0  #: A factor of the decay that None stands for.

    epochs: Count = 200  #: Passes over the training nodes.
    patience: Count | None = None  #: Stop after so many epochs without a gain; None never does.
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

    def size_of(self, kind: str) -> int:
        """In ``build_encoder``, the number of ``nodes``, ``hyperedges`` or ``memberships``.

        They are counted as the encoder sees them, with any self-loops. A model with parameters of
        such a size is bound to the hypergraph of its fit, and must set ``is_inductive = False``.
        """
        if self.is_inductive:
            raise InputError(
                f"{type(self).__name__} calls size_of, so it must set is_inductive = False"
            )
        return getattr(self, "_sizes", Sizes()).use(kind)

    def build_optimizer(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        """Adam, or AdamW with ``decoupled_decay``. Override it for any other of ``torch.optim``.

        Each of the ``groups`` has ``params``, ``lr`` and ``weight_decay``, as torch takes them.
        """
        return (torch.optim.AdamW if self.decoupled_decay else torch.optim.Adam)(groups, fused=True)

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
        decays = self._decays(module, examples)
        optimizer: Stepper
        if type(self).build_optimizer is GradientEstimator.build_optimizer:
            optimizer = Adam(decays, self.decoupled_decay)  # the same steps, with a faster start
        else:
            optimizer = Scheduled(self._optimizer(decays), self.lr)
        train(module, losses, optimizer, self.lr_at, self.epochs, validate, on_epoch, self.patience)

    def _decays(self, module: nn.Module, examples: int) -> dict[nn.Parameter, float]:
        """For a ``module`` of the encoder, the objective and any head."""
        # Against a mean loss, a fixed decay would weigh more with every further label. And with
        # every further layer, less of the loss's gradient arrives to resist it.
        usual = self.decay_scale / max(examples, _FEW) / max(self.num_layers - 1, 1) ** 2
        is_free = not isinstance(getattr(module, "head", None), Readout)  # a scorer has few weights
        stated = {
            p: 0.0 if is_free and name.startswith("head.") else self.decay_of(name)
            for name, p in module.named_parameters()
        }
        return {p: usual if decay is None else decay for p, decay in stated.items()}

    def _optimizer(self, decays: dict[nn.Parameter, float]) -> torch.optim.Optimizer:
        groups = [
            {"params": [p for p in decays if decays[p] == own], "lr": self.lr, "weight_decay": own}
            for own in dict.fromkeys(decays.values())
        ]
        if not isinstance(optimizer := self.build_optimizer(groups), torch.optim.Optimizer):
            raise InputError(f"build_optimizer must return a torch optimiser, not {optimizer!r}")
        return optimizer

    def _fit_head(
        self, network: Network, x: Features, supervision: Supervision, penalty: float = 1.0
    ) -> None:
        """Fits the head to the frozen encoder."""

        @torch.no_grad()
        def embed(hg: Hypergraph) -> Tensor:
            return finite(network.encoder.eval()(self._to_device(hg), x))

        with creating_on(self.torch_device):
            supervision.to(self.torch_device).fit_head(network.head, embed, penalty)
