"""How well a model does on a user's own data, beside simple rivals and without the hyperedges."""

from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch

from hgzoo.core import Hypergraph
from hgzoo.data import Dataset, Split
from hgzoo.data.own_data import OwnData
from hgzoo.data.protocols import FOLDS
from hgzoo.estimators import Estimator
from hgzoo.experiments.config import Config
from hgzoo.experiments.executors.job import run_conditions
from hgzoo.experiments.plan import Problem, Request, Run
from hgzoo.experiments.records import OK, OnProgress, Record
from hgzoo.experiments.runner import Resources, run_grid
from hgzoo.experiments.sources import source_of
from hgzoo.experiments.statistics import LEVEL, paired_p
from hgzoo.tasks import Metric, SupervisedTask
from hgzoo.tasks.task import Scores


@dataclass(frozen=True)
class Estimate:
    """What a cross-validation found."""

    scores: pd.DataFrame  #: A row for each ``model`` and ``fold``, and a column for each metric.
    #: In classification, each ``class`` with its held-out ``labels`` and the model's ``recall``.
    classes: pd.DataFrame | None
    verdict: str  #: Whether the hyperedges help, in a sentence; empty if a run failed.
    failures: list[str]  #: The status of each run that failed. Its model has no rows.
    metrics: tuple[Metric, ...] = ()  #: Those among the columns of ``scores``.
    num_labels: int = 0  #: That were held out.
    records: list[Record] = field(default_factory=list)  #: Of a task without labels, its runs.


def on_random_splits(
    model: Estimator,
    data: Dataset,
    runs: int,
    config: Config,
    jobs: int | None,
    on_progress: OnProgress | None,
) -> Estimate:
    """For a task without labels, a small benchmark of the model beside the reference rows."""
    params = model.get_params()
    seed = params.pop("seed")
    request = Request(model.name, data, params=params, config=config)
    records = run_grid(request.grid(runs, seed), Resources(jobs), on_progress)
    rows = [{"model": r.model, "fold": r.seed - seed} | r.scores for r in records if r.status == OK]
    failures = [record.status for record in records if record.status != OK]
    return Estimate(pd.DataFrame(rows), None, "", failures, request.task.metrics, records=records)


def on_folds(
    model: Any,
    own: OwnData,
    task: SupervisedTask,
    folds: int,
    is_fitted: bool,
    unscored: list[int],
    jobs: int | None,
    on_progress: OnProgress | None,
) -> Estimate | None:
    """Cross-validates on the labels. ``is_fitted`` says that ``model`` was, on all of ``own``."""
    data = own.dataset.with_task(task := replace(task, purpose="folds"))
    known = np.flatnonzero(~pd.isna(data.labels))
    asked = np.setdiff1d(known, unscored)
    if len(asked) < 2 or not (held := task.folds(data, asked, folds, model.seed)):
        return None
    entrants, hg = {model.name: data}, data.hypergraph
    is_plain = own.level == "node" and not own.is_batch  # else the hyperedges are all there is
    if is_plain and own.encoded[0] and hg.num_memberships:
        bare = Hypergraph.from_incidence(sp.csr_array((hg.num_nodes, 0)), hg.features)
        entrants[f"{model.name}, without hyperedges"] = Dataset(bare, data.labels, task=task)

    unfitted, rows, failures = type(model)(**model.get_params()), {}, list[str]()
    # A model that cross-validates in its fit has the answers already.
    if has_folds := folds == FOLDS and len(asked) == len(known) and hasattr(model, "held_out"):
        for name, seen in entrants.items():
            with run_conditions(model):
                is_done = is_fitted and seen is data
                fitted = model if is_done else unfitted.fit(seen, Split(train=known))
            rows[name] = _from_own_folds(fitted, data, task)
        held = held[: len(rows[model.name])]
    splits = [Split(train=np.setdiff1d(known, nodes), test=nodes) for nodes in held]
    if not has_folds:
        source = source_of(type(model), type(task))
        problems = [
            Problem(name, seen, f"{len(held)} folds", task) for name, seen in entrants.items()
        ]
        grid = [Run(unfitted, source, problem, split) for problem in problems for split in splits]
        records = run_grid(grid, Resources(jobs), on_progress)
        failures = [record.status for record in records if record.status != OK]
        for name in entrants:
            if all(r.status == OK for r in records if r.dataset == name):
                rows[name] = [r.scores for r in records if r.dataset == name]
    for reference in (kind(model.seed) for kind in task.fold_references):
        with run_conditions(reference):
            rows[reference.name] = [reference.fit(data, s).evaluate(data, s) for s in splits]

    scores = pd.concat({name: pd.DataFrame(r) for name, r in rows.items()}, names=["model", "fold"])
    metrics = tuple(metric for metric in task.fold_metrics if metric.key in scores)
    shown = scores[[metric.key for metric in metrics]].reset_index()
    if failures:
        return Estimate(shown, None, "", failures, metrics, sum(map(len, held)))
    further = (m for m in metrics[len(task.metrics) :] if scores[m.key].notna().all())
    metric, compared = next(further, metrics[0]), [*entrants, *[*rows][-1:]][:2]
    one, other = (scores.loc[name, metric.key].tolist() for name in compared)
    line = verdict(one, other, metric) if is_plain else ""
    by_class = task.fitted(data, Split(train=known)).by_class(scores.loc[model.name])
    return Estimate(shown, by_class, line, failures, metrics, sum(map(len, held)))


def verdict(with_hyperedges: list[float], without: list[float], metric: Metric) -> str:
    """By a paired t-test over the folds' scores under ``metric``."""
    gaps = [one - other for one, other in zip(with_hyperedges, without, strict=True)]
    gap, unit = fmean(gaps), "points of" if metric.is_percent else "in"
    size = f"{'+' * (gap >= 0)}{metric.format(gap)} {unit} {metric.title}".removesuffix(
        " of Accuracy"
    )
    if paired_p(gaps) >= LEVEL or (metric.is_percent and abs(gap) < 0.005):
        return f"These labels do not show whether the hyperedges help ({size}, within the noise)."
    return (
        f"The hyperedges {'help' if metric.merit(gap) > 0 else 'do not help this model'} ({size})."
    )


def _from_own_folds(model: Any, data: Dataset, task: SupervisedTask) -> list[Scores]:
    """``task`` says how to score, and the model's own what it has learned."""
    task, folds = replace(task, **model.task_.state), model.held_out()
    everywhere = torch.tensor(np.concatenate([outputs for _, outputs in folds]))
    return [task.score_fold(data.labels_of(n), torch.tensor(own), everywhere) for n, own in folds]
