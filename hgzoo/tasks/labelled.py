"""Supervised tasks. A subclass is a kind of label, and its ``level`` says what has such a label."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from hgzoo.core import CPU, Hypergraph, derived
from hgzoo.data import Dataset, Split
from hgzoo.data.labels.kind import Labels
from hgzoo.data.levels import LEVELS
from hgzoo.data.profiles import with_ids, with_profiles
from hgzoo.data.protocols import in_development, stratified_folds, tidy_protocol
from hgzoo.data.split import Positions
from hgzoo.errors import InputError
from hgzoo.nn import Perceptron
from hgzoo.nn.readouts import Readout, Widths
from hgzoo.tasks.metrics import Metric
from hgzoo.tasks.probe import Probe
from hgzoo.tasks.targets import ReadoutTargets, Targets
from hgzoo.tasks.task import Fold, Reference, Scores, Task

OUTSIDE_DEVELOPMENT = "_outside_development"  #: Ends the key of a score for published tables.


@dataclass(frozen=True, kw_only=True)
class SupervisedTask(Task):
    """A task with labels. A subclass supplies ``encode``, ``loss``, ``decode`` and ``score``.

    A network gives ``num_outputs`` numbers for each node, which are called its outputs.
    """

    is_supervised, default_model = True, "auto"
    options: ClassVar[tuple[str, ...]] = ()  #: Those of ``Predictor.predict`` that it takes.

    #: What a network reads of nodes that have no features, if not the incidence matrix.
    stand_in: Literal["ids", "profiles"] | None = None
    #: Of what the hyperedges and memberships of the fit carried.
    widths: Widths = field(default_factory=Widths)
    hides_nodes: bool = False  #: The fit was inductive.

    @property
    @abstractmethod
    def num_outputs(self) -> int:
        """How many numbers a network gives for each node."""

    @abstractmethod
    def encode(self, labels: Labels) -> Tensor:
        """From the user's ``labels`` to targets, with a row for each."""

    @abstractmethod
    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The mean over the rows of ``(rows, num_outputs)`` outputs and their ``targets``."""

    @abstractmethod
    def decode(self, outputs: Tensor) -> Labels:
        """From ``(rows, num_outputs)`` outputs to a label for each, in the user's terms."""

    @abstractmethod
    def score(self, truth: Labels, predicted: Labels) -> Scores:
        """Each of ``metrics``, by its key, for the ``predicted`` labels against the ``truth``."""

    def probabilities(self, outputs: Tensor) -> Tensor:
        """``(rows, classes)``, from the ``outputs``."""
        raise InputError(f"{self.name} has no classes, and so no probabilities")

    def fitness(self, outputs: Tensor, targets: Tensor) -> tuple[float, float]:
        """What chooses the epoch: here, the share of the loss of zeros that ``outputs`` save."""
        loss, trivial = (self.loss(own, targets).item() for own in (outputs, 0 * outputs))
        return (trivial - loss) / max(abs(trivial), 1e-9), -loss

    def tabulate(self, model: Any, hg: Hypergraph, **options: Any) -> pd.DataFrame:
        """The columns that ``hgzoo predict`` prints for ``model``, indexed by the node's position.

        The Predictor fills in ``given``. The ``options`` are among those of the task.
        """
        return pd.DataFrame({"value": model.predict(hg), "given": None})

    def on(self, level: str) -> Self:
        return replace(self, level=level)

    def protocol(self, own: str | None) -> str:
        return own if own and not _is_per_class(own) else "ratio:0.5"

    def split(self, data: Dataset, protocol: str, seed: int) -> Split:
        if _is_per_class(protocol) and self.protocol(protocol) != protocol:
            raise InputError(f"{self.name} has no single class for a node; split by ratio:TRAIN")
        return super().split(data, protocol, seed)

    def final_split(self, data: Dataset, seed: int) -> Split:
        return Split(train=~pd.isna(data.labels))

    def tuning_folds(
        self, data: Dataset, split: Split, folds: int, seed: int
    ) -> tuple[list[Fold], str]:
        if len(split.val):
            return super().tuning_folds(data, split, folds, seed)
        if not (held := self.folds(data, split.train, folds, seed)):
            raise InputError(
                f"cross-validation needs two training labels of some class, but {data.name} has "
                "one of each under this protocol"
            )
        fits = [(Split(train=np.setdiff1d(split.train, own)), own) for own in held]
        return fits, f"{len(held)} folds of the training labels"

    def folds(self, data: Dataset, nodes: Positions, count: int, seed: int) -> list[Positions]:
        """At most ``count`` parts of the labelled ``nodes``, for cross-validation."""
        strata = self.labels.strata(data.labels_of(nodes))
        return stratified_folds(nodes, strata, count, seed, data.blocks(nodes))

    def fitted(self, data: Dataset, split: Split) -> Self:
        hg, learned = data.hypergraph, self.learn(data.labels_of(split.train))
        if hg.features is None and (hg.boundaries or data.level != "node"):
            learned["stand_in"] = "profiles" if hg.boundaries else "ids"
        learned["hides_nodes"] = len(split.hidden) > 0
        return replace(self, level=data.level, widths=Widths.of(hg), **learned)

    def prepare(self, hg: Hypergraph, num_columns: int | None = None) -> Hypergraph:
        """A column of the incidence matrix means nothing in another hypergraph, and would let a
        network learn each training hyperedge by heart."""
        if self.hides_nodes:  # the encoding was worked out with them
            hg = hg.without_positional_encoding()
        if self.stand_in is None:
            return hg
        if hg.features is not None:
            raise InputError("the model was fitted without features, but this hypergraph has some")
        return with_ids(hg, num_columns) if self.stand_in == "ids" else with_profiles(hg)

    def learn(self, labels: Labels) -> dict[str, Any]:
        """The values of its fields that the training ``labels`` decide."""
        return {}

    def supervision(self, hg: Hypergraph, data: Dataset, split: Split, seed: int) -> Targets:
        return (Targets if self.level == "node" else ReadoutTargets)(self, hg, data, split)

    @property
    def needs_head(self) -> bool:
        return self.level != "node"

    def build_head(self, dim: int) -> nn.Module:
        probe = partial(Probe, num_outputs=self.num_outputs)
        return Readout(self.level, dim, self.widths, probe) if self.needs_head else probe(dim)

    def build_trained_head(self, dim: int, num_features: int, dropout: float) -> nn.Module:
        def perceptron(width: int) -> nn.Module:
            return Perceptron([width, dim, self.num_outputs], dropout)

        return Readout(self.level, dim, self.widths, perceptron, num_features)

    def solve_probe(self, probe: Probe, rows: Tensor, targets: Tensor, penalty: float) -> None:
        """Gives ``probe`` the least summed loss on ``rows`` plus ``penalty · ½‖weight‖²``."""
        from scipy.optimize import minimize  # slow to import

        def parts(point: Tensor) -> tuple[Tensor, Tensor]:
            matrix = point.view(self.num_outputs, -1)
            return matrix[:, 1:], matrix[:, 0]

        @torch.enable_grad()
        def objective(values: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            weight, bias = parts(point := rows.new_tensor(values).requires_grad_())
            loss = len(rows) * self.loss(F.linear(rows, weight, bias), targets)
            total = loss + penalty / 2 * weight.square().sum()
            return total.item(), torch.autograd.grad(total, point)[0].cpu().double().numpy()

        start = np.zeros(self.num_outputs * (rows.shape[1] + 1))
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
        probe.weight[:], probe.bias[:] = parts(rows.new_tensor(best))

    def evaluate(self, model: Any, data: Dataset, split: Split, scored: Positions) -> Scores:
        truth = data.labels_of(scored)
        if self.purpose == "folds":
            outputs = torch.from_numpy(model.decision_function(data.hypergraph))
            return self.score_fold(truth, outputs[scored.copy()], outputs)
        predicted = model.predict(data.hypergraph)[scored]
        scores, main = self.score(truth, predicted), self.metrics[0].key
        if self.purpose == "benchmark" and (others := ~in_development(scored)).any():
            scores[main + OUTSIDE_DEVELOPMENT] = self.score(truth[others], predicted[others])[main]
        return scores

    @property
    def fold_references(self) -> tuple[type[Reference], ...]:
        """The rows beside a model's cross-validation. The last one ignores the hypergraph."""
        return self.reference_rows

    @property
    def fold_metrics(self) -> tuple[Metric, ...]:
        """The columns of a cross-validation. One beyond ``metrics`` decides its verdict."""
        return self.metrics

    def score_fold(self, truth: Labels, outputs: Tensor, everywhere: Tensor) -> Scores:
        """The scores of a fold's ``outputs``. Those of all nodes are ``everywhere``."""
        return self.score(truth, self.decode(outputs))

    def by_class(self, folds: pd.DataFrame) -> pd.DataFrame | None:
        """From a row of ``score_fold`` for each of the ``folds``, a row for each class, if any."""
        return None


class Baseline(Reference, ABC):
    """A reference row for a supervised task. It answers for the hypergraph of its fit alone."""

    @abstractmethod
    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        """``(nodes, num_outputs)`` outputs, from the :class:`Targets` ``labels``.

        On any level, the nodes of ``hg`` are the items that have labels.
        """

    def fit(self, data: Dataset, split: Split, **_: Any) -> Self:
        hg = _as_nodes(data.hypergraph, data.level)
        labels = super().fit(data, split).task_.supervision(hg, data, split, self.seed)
        self._outputs = torch.tensor(self.solve(hg, labels), device=CPU)
        self.task_ = self.task_.calibrated(labels, lambda: self._outputs)
        return self

    def decision_function(self, hg: Hypergraph) -> NDArray[Any]:
        """As for a model."""
        return self._outputs.numpy()

    def predict(self, hg: Hypergraph) -> Labels:
        """As for a model."""
        return self.task_.decode(self._outputs)


def _is_per_class(protocol: str) -> bool:
    return "per-class" in tidy_protocol(protocol)


@derived
def _as_nodes(hg: Hypergraph, level: str) -> Hypergraph:
    if level == "node" and hg.features is None and hg.boundaries:
        hg = with_profiles(hg)
    return LEVELS[level].as_nodes(hg)


def with_probabilities(frame: pd.DataFrame, scores: NDArray[Any], classes: Any) -> pd.DataFrame:
    """With a column for each class. If any is named like another column, all start with ``p_``."""
    prefix = "p_" if {"node", "hyperedge", "hypergraph", *frame.columns} & {*classes} else ""
    return frame.join(pd.DataFrame(scores, columns=classes).add_prefix(prefix))
