"""Regression: a number for each node."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Hypergraph
from hgzoo.data.labels.kind import Labels
from hgzoo.data.labels.numeric import NumericLabels
from hgzoo.errors import InputError
from hgzoo.registry import register_task
from hgzoo.tasks.baselines import Mean, additive_effects, design_matrix, nearby_means
from hgzoo.tasks.labelled import Baseline, SupervisedTask
from hgzoo.tasks.metrics import Metric
from hgzoo.tasks.targets import Targets
from hgzoo.tasks.task import Reference, Scores


class Ridge(Baseline):
    """On the features, beside the TF-IDF of the incidence matrix. Folds choose its penalty."""

    name = "ridge"

    def solve(self, hg: Hypergraph, labels: Targets) -> NDArray[Any]:
        from sklearn import linear_model, model_selection  # slow to import

        x, nodes = design_matrix(hg).astype(np.float64), labels.nodes.numpy()
        search = model_selection.GridSearchCV(
            linear_model.Ridge(),
            {"alpha": np.logspace(-1, 3, 9)},
            scoring="neg_mean_squared_error",
            cv=model_selection.KFold(min(len(nodes), 5), shuffle=True, random_state=self.seed),
        )
        return search.fit(x[nodes], labels.targets[:, 0].double().numpy()).predict(x)[:, None]


class NeighbourMean(Baseline):
    """The mean of the training labels, weighted as label propagation carries them to a node."""

    name = "neighbour-mean"

    def solve(self, hg: Hypergraph, labels: Targets) -> NDArray[Any]:
        return nearby_means(hg, labels.nodes, labels.targets).numpy()


class TwoMeans(Baseline):
    """For memberships: the mean, plus a damped mean residual of the node and of the hyperedge."""

    name = "node-and-hyperedge-means"

    def solve(self, hg: Hypergraph, labels: Targets) -> NDArray[Any]:
        sides = hg.incidence().indices.reshape(-1, 2).T  # in the line expansion, each is in two
        effects = additive_effects(
            sides[:, labels.nodes], labels.targets.numpy(), hg.num_hyperedges
        )
        return effects[sides].sum(0)


@register_task("regression")
@dataclass(frozen=True, kw_only=True)
class Regression(SupervisedTask):
    """The output is the standardised value, so no default depends on the unit of the labels."""

    metrics = (
        Metric("r2", "R²", is_percent=False, decimals=3),
        Metric("rmse", "RMSE", higher_is_better=False, is_percent=False),
    )
    references = Ridge, NeighbourMean, Mean
    labels, options = NumericLabels(), ("interval",)

    mean: float = 0.0  #: Of the training labels.
    deviation: float = 1.0  #: Their standard deviation.

    @property
    def num_outputs(self) -> int:
        return 1

    @property
    def reference_rows(self) -> tuple[type[Reference], ...]:
        own = {"membership": (Ridge, TwoMeans, Mean), "hypergraph": (Ridge, Mean)}
        return own.get(self.level, self.references)

    def learn(self, labels: Labels) -> dict[str, Any]:
        if labels.min() == labels.max():
            raise InputError(f"every training node has the value {labels[0]:g}; they must differ")
        return {"mean": float(labels.mean()), "deviation": float(labels.std())}

    def encode(self, labels: Labels) -> Tensor:
        return torch.tensor((labels[:, None] - self.mean) / self.deviation, dtype=torch.float32)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return F.mse_loss(outputs, targets)

    def decode(self, outputs: Tensor) -> Labels:
        return self.mean + self.deviation * outputs[:, 0].double().numpy()

    def score(self, truth: Labels, predicted: Labels) -> Scores:
        """R² is the share of the variance that is explained, and 0 where there is none."""
        error, variance = np.square(truth - predicted).mean(), truth.var()
        r2 = 1 - error / variance if truth.min() < truth.max() else 0.0
        return {"r2": float(r2), "rmse": float(np.sqrt(error))}

    def tabulate(self, model: Any, hg: Hypergraph, **options: Any) -> pd.DataFrame:
        frame = super().tabulate(model, hg)
        if "interval" not in options:
            return frame
        if not hasattr(model, "predict_interval"):
            raise InputError(f"{model.name} gives no `interval`; auto does")
        low, high = model.predict_interval(hg, options["interval"]).T
        return frame.assign(low=low, high=high)
