"""Multi-label classification: any number of labels for each node."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Hypergraph
from hgzoo.data.labels.classes import MAX_LABELS
from hgzoo.data.labels.kind import Labels
from hgzoo.data.labels.label_sets import LabelSets
from hgzoo.errors import InputError
from hgzoo.registry import register_task
from hgzoo.tasks.baselines import Mean, design_matrix, nearby_means
from hgzoo.tasks.labelled import Baseline, SupervisedTask, with_probabilities
from hgzoo.tasks.metrics import Metric
from hgzoo.tasks.targets import Targets
from hgzoo.tasks.task import Scores

_FEWEST, _MOST = 100, 10_000  # nodes that set the threshold
_CERTAIN = 100.0  # log odds; JSON cannot hold infinity


class OneAgainstRest(Baseline):
    """A logistic regression for each label, on the features and the TF-IDF of the hyperedges."""

    name = "logistic-regression"

    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        from sklearn import exceptions, linear_model  # slow to import

        x, logits = design_matrix(hg), np.zeros((hg.num_nodes, len(labels.task.classes)), "f4")
        rows, priors = x[labels.nodes.numpy()], labels.task.priors().numpy()
        solver = linear_model.LogisticRegression(alpha=1 / 3, solver="lbfgs")
        with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
            for k, column in enumerate(labels.targets.T.numpy()):
                if not column.all():
                    logits[:, k] = solver.fit(rows, column).decision_function(x) - priors[k]
        return logits


class Propagated(Baseline):
    """Each label's share among those that label propagation carries to a node."""

    name = "label-propagation"

    def solve(self, hg: Hypergraph, labels: Any) -> NDArray[Any]:
        usual = labels.targets.mean(0)
        shares = nearby_means(hg, labels.nodes, labels.targets - usual) + usual
        return (shares.logit(1e-6) - labels.task.priors()).numpy()


class CommonestLabels(Mean):
    """The same labels for every node."""

    name = "commonest-labels"


@register_task("multi-label")
@dataclass(frozen=True, kw_only=True)
class MultiLabel(SupervisedTask):
    """An output is how far a label's log odds lie above those of its share in training.

    So a network starts at the right rates, however rare a label is. Few labels ever reach a
    probability of ½, so the threshold is that at which nodes get as many as training nodes have.
    """

    metrics = Metric("micro_f1", "Micro-F1"), Metric("macro_f1", "Macro-F1")
    references = OneAgainstRest, Propagated, CommonestLabels
    labels, options = LabelSets(), ("probabilities",)

    classes: tuple[Any, ...] = ()  #: The labels that training nodes have, sorted.
    shares: tuple[float, ...] = ()  #: Of the training nodes that have each.
    threshold: float = 0.0  #: The log odds from which a label is predicted.
    at_least_one: bool = False  #: Every training node has a label, so each node gets its likeliest.

    @property
    def num_outputs(self) -> int:
        return len(self.classes)

    def learn(self, labels: Labels) -> dict[str, Any]:
        counts = self.labels.counts(labels)
        if not 0 < len(classes := tuple(sorted(counts))) <= MAX_LABELS:
            raise InputError(
                f"the training nodes have {len(classes):,} different labels, and need from 1 to "
                f"{MAX_LABELS:,}"
            )
        shares = tuple(counts[name] / (len(labels) + 0.5) for name in classes)  # so never 1
        return {"classes": classes, "shares": shares, "at_least_one": all(labels)}

    def priors(self, device: torch.device | None = None) -> Tensor:
        """``(classes,)``: the log odds of ``shares``, on ``device``."""
        return _log_odds(self.shares, device or torch.empty(0).device)

    def encode(self, labels: Labels) -> Tensor:
        """Ones and zeros. A label that no training node has is left out."""
        rows = np.repeat(np.arange(len(labels)), [len(own) for own in labels])
        columns = pd.Index(self.classes).get_indexer([*chain.from_iterable(labels)])
        targets = np.zeros((len(labels), self.num_outputs), np.float32)
        targets[rows[columns >= 0], columns[columns >= 0]] = 1
        return torch.from_numpy(targets)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Summed over the labels, so that its weight against the decay is that of one class's."""
        logits = outputs + self.priors(outputs.device)
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(targets)

    def fitness(self, outputs: Tensor, targets: Tensor) -> tuple[float, float]:
        """Micro-F1 if as many labels are predicted as there are; and the log-likelihood."""
        logits = (outputs + self.priors(outputs.device)).flatten()
        likeliest = logits.topk(max(int(targets.sum()), 1), sorted=False).indices
        return targets.flatten()[likeliest].mean().item(), -self.loss(outputs, targets).item()

    def calibrated(self, supervision: Targets, outputs: Callable[[], Tensor]) -> Self:
        logits = outputs()
        others = np.setdiff1d(np.arange(len(logits)), supervision.nodes.numpy())
        # Outputs are sharper where the labels were seen, so other nodes serve if there are enough.
        nodes = others if len(others) >= _FEWEST else np.arange(len(logits))
        logits = self._ranked(logits[torch.tensor(nodes[:: len(nodes) // _MOST + 1], device="cpu")])
        wanted = round(len(logits) * supervision.targets.sum(1).mean().item())
        # Between the last label that is wanted and the next, so that rounding moves neither.
        ends = logits.flatten().topk(min(wanted + 1, logits.numel())).values[-2:]
        return replace(self, threshold=ends.clamp(max=_CERTAIN).mean().item() - 1e-5)

    def decode(self, outputs: Tensor) -> Labels:
        names, chosen = np.array(self.classes, object), self._ranked(outputs) >= self.threshold
        return np.fromiter((tuple(names[row]) for row in chosen.numpy()), object, len(outputs))

    def probabilities(self, outputs: Tensor) -> Tensor:
        return (outputs + self.priors(outputs.device)).sigmoid()

    def score(self, truth: Labels, predicted: Labels) -> Scores:
        """F1 over all pairs of a node and a label, and its mean over the labels on either side."""
        totals = self.labels.counts(truth) + self.labels.counts(predicted)
        hits = Counter(n for a, b in zip(truth, predicted, strict=True) for n in {*a} & {*b})
        if not totals:
            return {"micro_f1": 1.0, "macro_f1": 1.0}
        by_label = [2 * hits[name] / count for name, count in totals.items()]
        return {"micro_f1": 2 * hits.total() / totals.total(), "macro_f1": float(np.mean(by_label))}

    def tabulate(self, model: Any, hg: Hypergraph, **options: Any) -> pd.DataFrame:
        """A row for each predicted label, likeliest first; an empty one for a node without any."""
        outputs = torch.from_numpy(model.decision_function(hg))
        scores, chosen = (
            self.probabilities(outputs).numpy(),
            self._ranked(outputs) >= self.threshold,
        )
        nodes, columns = chosen.numpy().nonzero()
        answers = {
            "label": np.array(self.classes, object)[columns],
            "confidence": scores[nodes, columns],
        }
        frame = pd.DataFrame(answers, nodes).sort_values(
            "confidence", ascending=False, kind="stable"
        )
        frame = pd.DataFrame(index=range(len(scores))).join(frame).assign(given=None)
        return (
            with_probabilities(frame, scores, self.classes) if "probabilities" in options else frame
        )

    def _ranked(self, outputs: Tensor) -> Tensor:
        """The log odds, with those of a label that is sure to be predicted made infinite."""
        logits = outputs + self.priors(outputs.device)
        return (
            logits.scatter_(1, logits.argmax(1, True), torch.inf) if self.at_least_one else logits
        )


@lru_cache(8)
def _log_odds(shares: tuple[float, ...], device: torch.device) -> Tensor:
    """Kept, since a copy to a GPU in every step would make it wait."""
    return torch.tensor(shares, dtype=torch.float32, device=device).logit()
