"""Comparisons of models: paired tests on one dataset, and ranks over several.

The ranks follow Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets", 2006.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from hgzoo.experiments.records import OK, PLANNED, SCORES, Record, main_score

LEVEL = 0.05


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
        """By default the task's main one."""
        return [record.scores[name] if name else record.score for record in self.good]


@dataclass(frozen=True)
class Board:
    """The models at one task, on one dataset under one protocol."""

    task: str
    dataset: str
    protocol: str
    cells: dict[str, Cell]

    @property
    def score_name(self) -> str:
        return SCORES[self.task][main_score(self.task)]

    @property
    def means(self) -> dict[str, float]:
        """Of the models with no run missing; a mean of the runs that survived would flatter."""
        whole = {m: cell for m, cell in self.cells.items() if len(cell.good) == len(cell.records)}
        return {model: fmean(cell.scores()) for model, cell in whole.items()}

    def p_values(self) -> dict[str, float]:
        """Two-sided paired t-tests against the best model, with Holm's correction."""
        if not (means := self.means):
            return {}
        by_split = {
            model: {(r.seed, r.split_fingerprint): r.score for r in cell.good}
            for model, cell in self.cells.items()
            if model in means
        }
        best = by_split.pop(max(means, key=means.__getitem__))
        gaps = {m: [best[s] - own[s] for s in own if s in best] for m, own in by_split.items()}
        return holm({model: paired_p(gap) for model, gap in gaps.items() if len(gap) > 1})


def boards(records: Iterable[Record]) -> list[Board]:
    """In the order in which datasets and models first appear."""
    found: dict[tuple[str, str, str], Board] = {}
    for r in records:
        place = r.task, r.dataset, r.protocol
        board = found.setdefault(place, Board(*place, {}))
        board.cells.setdefault(r.model, Cell([])).records.append(r)
    return list(found.values())


def by_task(tables: list[Board]) -> dict[str, list[Board]]:
    """Only those of one task can be ranked, or set side by side."""
    return {task: own for task in SCORES if (own := [b for b in tables if b.task == task])}


def paired_p(differences: list[float]) -> float:
    from scipy import stats  # slow to import

    if np.ptp(differences) < 1e-12:  # t is 0/0 or infinite
        return float(abs(differences[0]) < 1e-12)
    return float(stats.ttest_1samp(differences, 0).pvalue)


def holm(p_values: Mapping[str, float]) -> dict[str, float]:
    adjusted, floor = {}, 0.0
    for place, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        floor = adjusted[name] = max(floor, min(1.0, (len(p_values) - place) * p_values[name]))
    return adjusted


@dataclass(frozen=True)
class Ranking:
    ranks: dict[str, float]  #: The mean over the datasets, best first; 1 is best.
    datasets: int
    friedman_p: float  #: That all models are alike. NaN for two models, or if all are tied.
    critical_difference: float  #: Nemenyi's: ranks further apart than this differ.

    def groups(self) -> list[list[str]]:
        """The longest runs of models that the test cannot tell apart."""
        groups: list[list[str]] = []
        for start in self.ranks.values():
            near = [m for m, r in self.ranks.items() if 0 <= r - start <= self.critical_difference]
            if len(near) > 1 and not (groups and near[-1] == groups[-1][-1]):
                groups.append(near)
        return groups


def rankings(tables: list[Board]) -> dict[str, Ranking]:
    """By task."""
    return {task: ranked for task, own in by_task(tables).items() if (ranked := ranking(own))}


def ranking(tables: list[Board]) -> Ranking | None:
    """Of the models that have a mean on every dataset; None without two of each.

    A dataset counts once, since its protocols are not independent: by their mean rank.
    """
    means = [(board.dataset, means) for board in tables if (means := board.means)]
    datasets = list(dict.fromkeys(dataset for dataset, _ in means))
    models = [m for m in means[0][1] if all(m in other for _, other in means)] if means else []
    if len(datasets) < 2 or len(models) < 2:
        return None
    from scipy import stats

    by_board = stats.rankdata([[-round(own[m], 12) for m in models] for _, own in means], axis=1)
    ranks = np.array([by_board[[name == d for name, _ in means]].mean(0) for d in datasets])
    (n, k), testable = ranks.shape, len(models) > 2 and np.ptp(ranks) > 0
    q = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / math.sqrt(2)
    return Ranking(
        dict(sorted(zip(models, ranks.mean(0).tolist(), strict=True), key=lambda item: item[1])),
        n,
        float(stats.friedmanchisquare(*ranks.T).pvalue) if testable else math.nan,
        float(q * math.sqrt(k * (k + 1) / (6 * n))),
    )
