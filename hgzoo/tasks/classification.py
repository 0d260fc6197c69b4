"""Classification: one class for each node."""

import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Hypergraph
from hgzoo.data import Dataset, Split
from hgzoo.data.labels.classes import MANY_NUMBERS, MAX_CLASSES
from hgzoo.data.labels.kind import Labels
from hgzoo.errors import InputError
from hgzoo.registry import register_task
from hgzoo.tasks.baselines import Commonest, LabelPropagation, LogisticRegression
from hgzoo.tasks.labelled import SupervisedTask, with_probabilities
from hgzoo.tasks.metrics import Metric
from hgzoo.tasks.probe import Probe
from hgzoo.tasks.targets import Targets
from hgzoo.tasks.task import Reference, Scores


class LinearReference(LogisticRegression):
    """Under a name that can be part of a file's."""

    name = "logistic-regression"


@register_task("classification")
@dataclass(frozen=True, kw_only=True)
class Classification(SupervisedTask):
    """The outputs are logits, a target is a place among ``classes``, and the loss cross-entropy."""

    metrics = Metric("accuracy", "Accuracy"), Metric("macro_f1", "Macro-F1")
    has_quotes, options = True, ("probabilities", "balanced")

    classes: tuple[Any, ...] = ()  #: Those of the training nodes, sorted.
    balanced: bool = field(default=False, repr=False)  #: Folds are scored as if classes were equal.

    @property
    def num_outputs(self) -> int:
        return len(self.classes)

    @property
    def reference_rows(self) -> tuple[type[Reference], ...]:
        """On nodes, the papers' baselines serve instead."""
        return () if self.level == "node" else (LinearReference,)

    def protocol(self, own: str | None) -> str:
        return own or ("per-class:20" if self.level == "node" else "ratio:0.5/0.25")

    def learn(self, labels: Labels) -> dict[str, Any]:
        classes = np.unique(labels)
        if len(classes) < 2:
            raise InputError(
                f"every training {self.level} has the label {classes.tolist()[0]!r}; "
                "classification needs at least two classes"
            )
        are_measured = classes.dtype.kind == "f" and (classes % 1).any()
        if len(classes) > (most := MANY_NUMBERS if are_measured else MAX_CLASSES):
            raise InputError(
                f"the training nodes have {len(classes):,} different labels, and the limit is "
                f"{most:,} classes{' with fractions' if are_measured else ''}; if they are "
                "measurements, pass `task='regression'`"
            )
        return {"classes": tuple(classes.tolist())}

    def supervision(self, hg: Hypergraph, data: Dataset, split: Split, seed: int) -> Targets:
        if self.needs_head:
            return super().supervision(hg, data, split, seed)
        return ClassTargets(self, hg, data, split)

    def encode(self, labels: Labels) -> Tensor:
        """A class that no training node has gets −1, and so is always missed."""
        return torch.tensor(pd.Index(self.classes).get_indexer(labels), dtype=torch.int64)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(outputs, targets)

    def fitness(self, outputs: Tensor, targets: Tensor) -> tuple[float, float]:
        """Accuracy and, to break ties, log-likelihood."""
        accuracy = (outputs.argmax(1) == targets).double().mean().item()
        return accuracy, -F.cross_entropy(outputs, targets, ignore_index=-1, reduction="sum").item()

    def solve_probe(self, probe: Probe, rows: Tensor, targets: Tensor, penalty: float) -> None:
        from sklearn import linear_model  # slow to import

        solver = linear_model.LogisticRegression(alpha=penalty, solver="lbfgs", max_iter=2000)
        solver.fit(rows.cpu().double().numpy(), targets.cpu().numpy())
        # For two classes scikit-learn gives the second one's row only; the first stays zero.
        solved = slice(-len(solver.coef_), None)
        probe.weight[solved] = probe.weight.new_tensor(solver.coef_)
        probe.bias[solved] = probe.bias.new_tensor(solver.intercept_)

    def decode(self, outputs: Tensor) -> Labels:
        return np.array(self.classes)[outputs.argmax(1).numpy()]

    def probabilities(self, outputs: Tensor) -> Tensor:
        return outputs.softmax(1)

    def tabulate(self, model: Any, hg: Hypergraph, **options: Any) -> pd.DataFrame:
        scores = class_probabilities(model, hg, options.get("balanced"))
        answers = {"label": model.classes_[scores.argmax(1)], "confidence": scores.max(1)}
        frame = pd.DataFrame(answers | {"given": None})
        return (
            with_probabilities(frame, scores, self.classes) if "probabilities" in options else frame
        )

    def score(self, truth: Labels, predicted: Labels) -> Scores:
        """Accuracy, and the mean F1 over the classes that occur on either side."""
        if (truth.dtype.kind in "UT") != (predicted.dtype.kind in "UT"):
            raise InputError(
                "the model and the test nodes differ in their labels: strings and numbers"
            )
        _, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
        hits, occurrences = truth == predicted, np.bincount(codes)
        f1 = 2 * np.bincount(codes[: len(truth)], hits, len(occurrences)) / occurrences
        return {"accuracy": float(hits.mean()), "macro_f1": float(f1.mean())}

    @property
    def fold_references(self) -> tuple[type[Reference], ...]:
        spreading = () if self.level == "hypergraph" else (LabelPropagation,)
        return LogisticRegression, *spreading, Commonest

    @property
    def fold_metrics(self) -> tuple[Metric, ...]:
        """Accuracy hardly shows whether a rare class is found, so of two classes AUC decides."""
        return *self.metrics, Metric("auc", "AUC")

    def score_fold(self, truth: Labels, outputs: Tensor, everywhere: Tensor) -> Scores:
        """With the ``labels`` and ``hits`` of each class and, for two classes, the ``auc``."""
        from sklearn.metrics import roc_auc_score  # slow to import

        if self.balanced:
            outputs = outputs - everywhere.softmax(1).mean(0).clamp(min=1e-12).log()
        scores, codes = self.score(truth, self.decode(outputs)), self.encode(truth)
        if self.num_outputs == len(codes.unique()) == 2:
            scores["auc"] = float(roc_auc_score(codes, outputs.double().diff()[:, 0]))
        for name, own in {"labels": codes, "hits": codes[codes == outputs.argmax(1)]}.items():
            counts = own.bincount(minlength=self.num_outputs).tolist()
            scores |= {f"{name} {code}": float(count) for code, count in enumerate(counts)}
        return scores

    def by_class(self, folds: pd.DataFrame) -> pd.DataFrame:
        labels, hits = (folds.filter(like=f"{name} ").sum().array for name in ("labels", "hits"))
        return pd.DataFrame(
            {"class": self.classes, "labels": labels.astype(int), "recall": hits / labels}
        )


class ClassTargets(Targets):
    """:class:`Targets` that are classes."""

    def __init__(self, task: Classification, hg: Hypergraph, data: Dataset, split: Split) -> None:
        super().__init__(task, hg, data, split)
        self.classes, self.fitness = np.array(task.classes), task.fitness
        counts = self.targets.bincount()
        self.has_equal_classes = bool(counts.max() - counts.min() <= 1)
        self._class_weights: Tensor | None = None

    def loss(self, outputs: Tensor) -> Tensor:
        if self._class_weights is None:
            return super().loss(outputs)
        return F.cross_entropy(self.rows(outputs, self.nodes), self.targets, self._class_weights)

    def balanced(self) -> Self:
        """With a loss in which every class weighs as much."""
        twin, counts = copy.copy(self), self.targets.bincount()
        twin._class_weights = counts.max() / counts if counts.min() < counts.max() else None
        return twin

    def class_centres(self, *views: Tensor) -> Tensor:
        """The mean of each class that occurs, over ``views`` that have a row per training node."""
        rows = torch.stack(views).mean(0)
        sums = rows.new_zeros(len(self.classes), rows.shape[1]).index_add(0, self.targets, rows)
        counts = self.targets.bincount(minlength=len(self.classes))
        return (sums / counts[:, None])[counts > 0]


def class_probabilities(model: Any, hg: Hypergraph, balanced: Hypergraph | None) -> NDArray[Any]:
    """``predict_proba``. With ``balanced``, as if the classes were equally common in that one."""
    scores = model.predict_proba(hg)
    if balanced is None:
        return scores
    odds = scores / model.predict_proba(balanced).mean(0).clip(min=1e-12)  # Bayes' rule
    return odds / odds.sum(1, keepdims=True)
