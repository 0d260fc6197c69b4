"""What every task is: its splits, what a fit is told, its head, its scores and reference rows."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from hgzoo.core import CPU, Hypergraph, moved
from hgzoo.data import Dataset, Split
from hgzoo.data.inductive import check_can_hide
from hgzoo.data.labels.classes import Classes
from hgzoo.data.labels.kind import LabelKind
from hgzoo.data.protocols import INDUCTIVE, PUBLISHED, draw_split, tidy_protocol
from hgzoo.data.split import Positions
from hgzoo.errors import InputError
from hgzoo.registry import Paper
from hgzoo.tasks.metrics import Metric, TableStyle

Scores = dict[str, float]
Fold = tuple[Split, Positions]  #: What a fit is told, and the positions that score it.


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """All that depends on what a model is asked. Register a subclass with ``register_task``.

    Its fields are what it learns in ``fitted``, and are saved as JSON with a model.
    """

    _registers_as = "task"

    name: ClassVar[str]  #: Set by ``register_task``.
    metrics: ClassVar[tuple[Metric, ...]]  #: The first one ranks models and tunes them.
    references: ClassVar[tuple[type[Reference], ...]] = ()  #: Rows that each of its tables has.
    notes: ClassVar[tuple[str, ...]] = ("",)  #: Under each of a dataset's tables.
    labels: ClassVar[LabelKind] = Classes()  #: How its labels are read.
    default_model: ClassVar[str] = "gmi"  #: Of ``hgzoo fit``. This one can do any task.
    is_supervised: ClassVar[bool] = False  #: It predicts labels, having trained on others.
    has_loss: ClassVar[bool] = True  #: If not, only models with a loss of their own can do it.
    has_quotes: ClassVar[bool] = False  #: The figures that presets quote are of this task.
    hides_hyperedges: ClassVar[bool] = False  #: They are its answers, so no input may hold them.

    level: str = "node"  #: What the positions of its splits count.
    #: Experiments need further scores from ``evaluate``. This is not saved.
    purpose: Literal["fit", "benchmark", "folds"] = field(default="fit", repr=False)

    @property
    def reference_rows(self) -> tuple[type[Reference], ...]:
        """The ``references``, and any that its level adds."""
        return self.references

    @property
    def style(self) -> TableStyle:
        """How tables show its scores."""
        names = [reference.name for reference in self.reference_rows]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        rows = f" {listed} {'are reference rows' if names[1:] else 'is a reference row'}."
        first = (self.notes[0] + rows).strip() if names else self.notes[0]
        return TableStyle(self.metrics, (first, *self.notes[1:]), self.has_quotes)

    @property
    def state(self) -> dict[str, Any]:
        """The fields that are saved with a model."""
        return {own.name: getattr(self, own.name) for own in fields(self) if own.repr}

    def on(self, level: str) -> Self:
        """For a dataset whose labels are on ``level``."""
        if level != "node" and type(self.labels) is not LabelKind:
            raise InputError(f"{self.name} needs labels on nodes, and not on each {level}")
        return self

    def protocol(self, own: str | None) -> str:
        """The default protocol, on a dataset that has ``own`` for another task, or none."""
        return own or "per-class:20"

    def split(self, data: Dataset, protocol: str, seed: int) -> Split:
        """As :meth:`Dataset.split`. It draws from the nodes that have a label."""
        if (rule := tidy_protocol(protocol)).startswith(INDUCTIVE):
            check_can_hide(data)
            split = self.split(data, rule.removeprefix(INDUCTIVE), seed)
            return split.replaced(hidden=split.test)
        if rule == PUBLISHED:
            splits = data.published_splits()
            return splits[seed % len(splits)].replaced()  # a copy: the list is shared
        if not len(nodes := np.flatnonzero(~pd.isna(data.labels))):
            raise InputError(f"this needs labels, and no {data.level} of {data.name} has one")
        strata = self.labels.strata(data.labels_of(nodes))
        return draw_split(protocol, nodes, strata, seed, data.name, data.blocks(nodes, protocol))

    def final_split(self, data: Dataset, seed: int) -> Split:
        """For a fit that is to be used rather than tested, and so learns from all of ``data``."""
        return Split(train=range(data.hypergraph.num_nodes))

    def tuning_folds(
        self, data: Dataset, split: Split, folds: int, seed: int
    ) -> tuple[list[Fold], str]:
        """The fits that score a trial without ``split.test``, and in words what they score."""
        if len(split.val):
            return [(Split(train=split.train, val=split.val), split.val)], "the validation labels"
        return [(Split(train=split.train), split.train)], "the training labels"

    def answers(self, data: Dataset, positions: Positions) -> list[Any]:
        """What is to be predicted at ``positions``. A search stores a hash of those it read."""
        return data.labels[positions].astype(str).tolist()

    def fitted(self, data: Dataset, split: Split) -> Self:
        """With what it must know of ``data`` before a fit on ``split``, such as the classes."""
        return self

    def prepare(self, hg: Hypergraph, num_columns: int | None = None) -> Hypergraph:
        """Less whatever gives the answers away. After a fit, the model reads ``num_columns``."""
        return hg

    def supervision(self, hg: Hypergraph, data: Dataset, split: Split, seed: int) -> Supervision:
        """All that a fit on ``split`` is told. ``hg`` is the prepared hypergraph of ``data``."""
        return Supervision(hg)

    @property
    def num_outputs(self) -> int | None:
        """How many an encoder needs to answer without a head; None if it cannot."""
        return None

    @abstractmethod
    def build_head(self, dim: int) -> nn.Module:
        """An untrained module that answers from embeddings of width ``dim``."""

    @property
    def needs_head(self) -> bool:
        """Whether an encoder that trains on its loss gives embeddings, and not the outputs."""
        return not self.num_outputs

    def build_trained_head(self, dim: int, num_features: int, dropout: float) -> nn.Module:
        """Like ``build_head``, for one that trains with the encoder, under its ``dropout``.

        The encoder reads ``num_features`` columns.
        """
        return self.build_head(dim)

    def calibrated(self, supervision: Any, outputs: Callable[[], Tensor]) -> Self:
        """With what it learns from the trained network's ``outputs()``, such as a threshold."""
        return self

    @abstractmethod
    def evaluate(self, model: Any, data: Dataset, split: Split, scored: Positions) -> Scores:
        """Each metric of a ``model`` that was fitted on ``split``, at the positions ``scored``."""


class Loss(Protocol):
    """What a model's objective is given as its ``task``."""

    def loss(self, outputs: Tensor, /) -> Tensor:
        """The supervised term, from the encoder's ``(nodes, d)`` outputs."""


class Supervision:
    """All that one fit is told. It holds no test label, so no model can read one.

    This base class has only the hypergraph ``hg``, which is enough for a label-free model.
    """

    has_validation = False
    has_equal_classes: bool | None = None  #: None if there are no classes.

    def __init__(self, hg: Hypergraph) -> None:
        self.hypergraph = hg

    def to(self, device: torch.device) -> Self:
        """With its tensors on ``device``."""
        twin = copy.copy(self)
        vars(twin).update(moved({k: v for k, v in vars(self).items() if k != "task"}, device))
        return twin

    def num_examples(self, hg: Hypergraph) -> int:
        """The size of the training set, which sets the weight decay. The encoder sees ``hg``."""
        raise NotImplementedError

    def steps(self, prepare: Callable[[Hypergraph], Hypergraph], head: nn.Module) -> Steps:
        """For each training step in turn, the hypergraph after ``prepare``, and the loss."""
        raise NotImplementedError

    def held_out(self, outputs: Tensor, head: nn.Module) -> Tensor:
        """From the encoder's ``(nodes, d)`` outputs to the argument of ``validate``."""
        raise NotImplementedError

    def validate(self, outputs: Tensor, /) -> tuple[float, float]:
        """A score of the held-out ``outputs``, and another to break ties. Higher is better."""
        raise NotImplementedError

    def fit_head(self, head: Any, embed: Callable[[Hypergraph], Tensor], penalty: float) -> None:
        """Fits ``head`` to what the frozen encoder gives through ``embed``."""


Steps = Iterator[tuple[Hypergraph, Loss]]


@dataclass
class Reference:
    """A simple method that gives tables a row. It answers the calls that a run makes of a model."""

    name: ClassVar[str]
    paper: ClassVar[Paper | None] = None
    torch_device: ClassVar = CPU

    seed: int

    def get_params(self) -> dict[str, Any]:
        """Those that every model has."""
        return {"seed": self.seed, "device": "cpu"}

    def fit(self, data: Dataset, split: Split, **_: Any) -> Self:
        """As for a model."""
        self.task_: Any = data.resolved_task.fitted(data, split)
        return self

    def evaluate(self, data: Dataset, split: Split, scored: Positions | None = None) -> Scores:
        """As for a model."""
        return self.task_.evaluate(self, data, split, split.test if scored is None else scored)
