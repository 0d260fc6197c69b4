"""The training loop."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from torch.optim.adamw import adamw

from hgzoo.errors import DivergedError
from hgzoo.estimators.memory import reusing_memory


@dataclass(frozen=True)
class Epoch:
    """What ``on_epoch`` is told after each step."""

    number: int  #: From 1 to ``total``.
    total: int
    loss: float
    val_accuracy: float | None  #: None unless validation labels choose the epoch.


OnEpoch = Callable[[Epoch], object]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Inside, torch depends on ``seed`` alone; the caller's state is put back afterwards."""
    dtype = torch.get_default_dtype()
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        torch.default_generator.manual_seed(seed)
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(dtype)


class Adam:
    """Fused Adam or AdamW on torch's functional form, with a weight decay for each parameter.

    ``torch.optim.Adam`` runs the same kernel, but first spends seconds importing torch's compiler.
    """

    def __init__(self, decays: Mapping[nn.Parameter, float], decoupled: bool) -> None:
        self._update = adamw if decoupled else adam
        self._groups: dict[float, list[tuple[Tensor, Tensor, Tensor, Tensor]]] = {}
        for p, decay in decays.items():
            state = (p, torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(()))
            self._groups.setdefault(decay, []).append(state)

    @torch.no_grad()
    def step(self, lr: float) -> None:
        """Updates the parameters that have a gradient, and clears it."""
        for decay, group in self._groups.items():
            if not (active := [state for state in group if state[0].grad is not None]):
                continue
            params, means, squares, steps = map(list, zip(*active, strict=True))
            self._update(
                *(params, [p.grad for p in params], means, squares, [], steps),
                lr=lr,
                weight_decay=decay,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                fused=True,
                amsgrad=False,
                maximize=False,
            )
            for p in params:
                p.grad = None


@torch.enable_grad()
@reusing_memory()
def train(
    network: nn.Module,
    loss: Callable[[], Tensor],
    optimizer: Adam,
    lr_at: Callable[[int], float],
    epochs: int,
    validate: Callable[[], tuple[float, float]] | None,
    on_epoch: OnEpoch | None,
) -> None:
    """Full-batch training. Keeps the epoch that ``validate`` scores highest, or else the last."""
    best: tuple[tuple[float, float], dict[str, Tensor]] | None = None
    network.train()
    for number in range(1, epochs + 1):
        value = loss()
        if not math.isfinite(value.item()):
            raise DivergedError(
                f"the loss is {value.item()} at epoch {number}; lower lr or scale the features"
            )
        value.backward()
        optimizer.step(lr_at(number - 1))

        score = None
        if validate is not None:
            network.eval()
            with torch.no_grad():
                score = validate()
            network.train()
            if best is None or score > best[0]:
                best = score, {key: state.clone() for key, state in network.state_dict().items()}
        if on_epoch is not None:
            with torch.random.fork_rng(devices=[]):  # a callback must not change the result
                on_epoch(Epoch(number, epochs, value.item(), score[0] if score else None))
    if best is not None:
        network.load_state_dict(best[1])
    network.eval()
