"""Models that are solved for, with no epochs."""

from abc import abstractmethod
from dataclasses import dataclass
from inspect import get_annotations
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from hgzoo.core import Features, Hypergraph, creating_on
from hgzoo.estimators.base import Estimator, Network
from hgzoo.nn.training import OnEpoch
from hgzoo.tasks import Classification, SupervisedTask, Targets, Task


class Solved(nn.Module):
    """A module whose tensors, and their shapes, are known only once it is fitted."""

    def keep(self, **tensors: Tensor) -> None:
        """Makes the ``tensors`` attributes that move and are saved with the module."""
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor.contiguous())

    def keep_arrays(self, **arrays: Any) -> None:
        """``keep`` for NumPy ``arrays``."""
        self.keep(**{name: torch.tensor(array) for name, array in arrays.items()})

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name in (name for cls in type(self).__mro__ for name in get_annotations(cls)):
            if prefix + name in state_dict:
                self.register_buffer(name, torch.empty_like(state_dict[prefix + name]))
        super()._load_from_state_dict(state_dict, prefix, *rest)


@dataclass(kw_only=True, eq=False)
class ClosedFormEstimator(Estimator):
    """A model with no epochs. Its encoder gives the outputs of the task that it was solved for."""

    kind = "closed-form"
    solves: ClassVar[tuple[type[SupervisedTask], ...]] = (Classification,)  #: Whose loss it suits.

    @abstractmethod
    def build_encoder(self) -> Solved:
        """A module ``(hg, x) -> (nodes, outputs)`` that declares its tensors by annotations."""

    @abstractmethod
    def solve(self, encoder: Any, hg: Hypergraph, x: Features, task: Any, /) -> None:
        """Gives ``encoder`` its tensors, with ``keep``. ``task`` is the fit's :class:`Targets`."""

    @classmethod
    def refusal(cls, task: Task) -> str | None:
        if task.is_supervised and task.needs_head:
            return f"it has no encoder to train, and labels no {task.level}"
        return cls._refusal_of_loss(task)

    @classmethod
    def _refusal_of_loss(cls, task: Task) -> str | None:
        if any(getattr(type(task), "loss", None) is known.loss for known in cls.solves):
            return None
        return f"it has no encoder to train, and does {', '.join(t.name for t in cls.solves)} alone"

    def _build_network(self, num_features: int, task: Task) -> Network:
        return Network(num_features, self.build_encoder(), nn.Identity())

    def _learn(self, network: Network, supervision: Targets, on_epoch: OnEpoch | None) -> None:
        device, inputs = self.torch_device, self._inputs(network, supervision.hypergraph)
        with creating_on(device), torch.no_grad():
            self.solve(network.encoder, *inputs, supervision.to(device))
