"""Comparisons of models: paired tests on one dataset, and ranks over several.

The ranks follow Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets", 2006.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

import numpy as np

from hgzoo.experiments.records import OK, PLANNED, Record
from hgzoo.tasks.metrics import Metric, TableStyle

LEVEL = 0.05
_ROUNDING = 1e-12  # scores that differ by less are equal


@dataclass(frozen=True)
class Cell:
    """The runs of a model on a dataset."""

    records: list[Record]

    @property
    def good(self) -> list[Record]:
        return [record for record in self.records if record.status == OK]

    @property
    def failures(self) -> list[str]:
        return [r.status for r in self.records if r.status not in (OK, PLANNED)]

    def scores(self, name: str | None = None) -> list[float]:
        """By default the task's main one. A run that is older than a metric has none."""
        found = (record.scores.get(name or record.metric.key) for record in self.good)
        return [score for score in found if score is not None]


@dataclass(frozen=True)
class Leaderboard:
    """The models at one task, on one dataset under one protocol."""

    task: str
    dataset: str
    protocol: str
    cells: dict[str, Cell]
    style: TableStyle

    @property
    def metric(self) -> Metric:
        """The one that ranks the models."""
        return self.style.metrics[0]

    @property
    def merits(self) -> dict[str, float]:
        """The mean scores, signed so that higher is better, of the models with no run missing."""
        whole = {m: cell for m, cell in self.cells.items() if len(cell.good) == len(cell.records)}
        return {model: self.metric.merit(fmean(cell.scores())) for model, cell in whole.items()}

    def p_values(self) -> dict[str, float]:
        """By model, the p of a two-sided paired t-test against the best one, if there is a test.

        The best is picked from the same scores, so any pair might have been the one shown.
        Holm's correction therefore runs over all pairs.
        """
        means, measured, tests = self.merits, self._measurements(), {}
        ranked = sorted(means, key=means.__getitem__, reverse=True)
        for better, worse in combinations(ranked, 2):
            own, other = measured[better], measured[worse]
            gaps = [own[key] - other[key] for key in own if key in other]
            # Equal gaps, as two deterministic models give on one split, tell nothing of the noise.
            if gaps and max(gaps) - min(gaps) > _ROUNDING:
                # With more runs, the better model may be behind on those that the two share.
                tests[better, worse] = paired_p(gaps) if fmean(gaps) > 0 else 1.0
        return {worse: p for (better, worse), p in holm(tests).items() if better == ranked[0]}

    def _measurements(self) -> dict[str, dict[str | int, float]]:
        """Each model's mean on each split; if there is just one split, its score for each seed.

        Seeds take published splits in turn, and a split that comes again is no new evidence.
        """
        runs = [record for cell in self.cells.values() for record in cell.good]
        has_one_split = len({run.split_fingerprint for run in runs}) == 1
        scores: dict[str, dict[str | int, list[float]]] = {model: {} for model in self.cells}
        for model, cell in self.cells.items():
            for run in cell.good:
                key = run.seed if has_one_split else run.split_fingerprint
                scores[model].setdefault(key, []).append(self.metric.merit(run.score))
        return {model: {key: fmean(own[key]) for key in own} for model, own in scores.items()}


def boards(
    records: Iterable[Record],
    row: Callable[[Record], str] = lambda record: record.model,
    dataset: Callable[[Record], str] = lambda record: record.dataset,
) -> list[Leaderboard]:
    """In the order in which datasets and models first appear, named by ``dataset`` and ``row``."""
    found: dict[tuple[str, str, str], Leaderboard] = {}
    for r in records:
        place = r.task, dataset(r), r.protocol
        board = found.setdefault(place, Leaderboard(*place, {}, r.style))
        if len(r.style.metrics) > len(board.style.metrics):  # the task has gained a metric
            board = found[place] = replace(board, style=r.style)
        board.cells.setdefault(row(r), Cell([])).records.append(r)
    return list(found.values())


def by_task(tables: list[Leaderboard]) -> dict[str, list[Leaderboard]]:
    """Only those of one task can be ranked, or set side by side."""
    return {one.task: [board for board in tables if board.task == one.task] for one in tables}


def paired_p(differences: list[float]) -> float:
    """The two-sided p of a t-test that the mean of two or more ``differences`` is zero."""
    from scipy.special import stdtr  # ttest_1samp is too slow for all pairs in a live table

    count, mean = len(differences), fmean(differences)
    if max(differences) - min(differences) < _ROUNDING:  # t is 0/0 or infinite
        return float(abs(mean) < _ROUNDING)
    variance = sum((difference - mean) ** 2 for difference in differences) / (count - 1)
    return float(2 * stdtr(count - 1, -abs(mean) / math.sqrt(variance / count)))


def holm[Key](p_values: Mapping[Key, float]) -> dict[Key, float]:
    """``p_values``, raised so that a level bounds the chance of any false rejection among them."""
    adjusted, floor = {}, 0.0
    for place, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        floor = adjusted[name] = max(floor, min(1.0, (len(p_values) - place) * p_values[name]))
    return adjusted


def friedman_p(mean_ranks: list[float], datasets: int) -> float:
    """The p of Friedman's test that all models are alike, by Iman and Davenport's F.

    Args:
        mean_ranks: Each model's rank, averaged over the datasets.
        datasets: Their number.
    """
    from scipy.special import fdtrc

    n, k = datasets, len(mean_ranks)
    chi2 = 12 * n / (k * (k + 1)) * sum((rank - (k + 1) / 2) ** 2 for rank in mean_ranks)
    # If all datasets agree, F is infinite. That has the chance 1 / k!^(n - 1), and no p is lower.
    unanimous = 1 / math.factorial(k) ** (n - 1)
    if math.isclose(chi2, n * (k - 1)):
        return unanimous
    f = (n - 1) * chi2 / (n * (k - 1) - chi2)
    return max(unanimous, float(fdtrc(k - 1, (k - 1) * (n - 1), f)))


@dataclass(frozen=True)
class Ranking:
    """The models' ranks over several datasets, and Demšar's tests of them."""

    ranks: dict[str, float]  #: The mean over the datasets, best first; 1 is best.
    datasets: int
    friedman_p: float  #: That all models are alike.
    critical_difference: float  #: Nemenyi's. It applies only if the models ``differ``.

    @property
    def differ(self) -> bool:
        """Whether Friedman's test rejects that all models are alike."""
        return self.friedman_p < LEVEL

    def groups(self) -> list[list[str]]:
        """The longest runs of models that cannot be told apart: all of them, unless they differ."""
        if not self.differ:
            return [list(self.ranks)]
        groups: list[list[str]] = []
        for start in self.ranks.values():
            near = [m for m, r in self.ranks.items() if 0 <= r - start <= self.critical_difference]
            if len(near) > 1 and not (groups and near[-1] == groups[-1][-1]):
                groups.append(near)
        return groups


def rankings(tables: list[Leaderboard]) -> dict[str, Ranking]:
    """By task."""
    return {task: ranked for task, own in by_task(tables).items() if (ranked := ranking(own))}


def ranking(tables: list[Leaderboard]) -> Ranking | None:
    """Of the models that have a mean on every dataset; None without two of each.

    A dataset counts once, since its protocols are not independent: by their mean rank.
    """
    means = [(board.dataset, means) for board in tables if (means := board.merits)]
    datasets = list(dict.fromkeys(dataset for dataset, _ in means))
    models = [m for m in means[0][1] if all(m in other for _, other in means)] if means else []
    if len(datasets) < 2 or len(models) < 2:
        return None
    from scipy import stats

    by_board = stats.rankdata([[-round(own[m], 12) for m in models] for _, own in means], axis=1)
    ranks = np.array([by_board[[name == d for name, _ in means]].mean(0) for d in datasets])
    (n, k), mean_ranks = ranks.shape, ranks.mean(0).tolist()
    q = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / math.sqrt(2)
    return Ranking(
        dict(sorted(zip(models, mean_ranks, strict=True), key=lambda item: item[1])),
        n,
        friedman_p(mean_ranks, n),
        float(q * math.sqrt(k * (k + 1) / (6 * n))),
    )
