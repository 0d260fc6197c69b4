"""The fits that score a candidate. Only those on the development fifth read a test label."""

from dataclasses import dataclass

import numpy as np

from hgzoo.data import Dataset, Split
from hgzoo.data.protocols import in_development
from hgzoo.data.split import Positions
from hgzoo.errors import InputError
from hgzoo.experiments.plan import Problem
from hgzoo.experiments.searched import Searched
from hgzoo.tasks.task import Fold

FIRST_DEVELOPMENT_SEED = 1000


@dataclass(frozen=True)
class Scoring:
    """How the trials of a search are scored."""

    fits: list[tuple[int, Split, Positions]]  #: Each a seed, a split and the positions to score.
    method: str  #: In words, for the file of tuned parameters.
    searched: Searched  #: Where the labels of those fits lie, for the same file.


def scoring_for(problem: Problem, seeds: range, folds: int, development: bool) -> Scoring:
    """Repeats keep the first seed's split, since its test nodes train in other splits."""
    if not isinstance(data := problem.data, Dataset):
        raise data
    split, fits = data.split(problem.protocol, seeds[0]), []
    for seed in seeds:
        if development:
            own, labels = [_fifth(data, problem, seed)], "the development fifth"
        else:
            own, labels = problem.task.tuning_folds(data, split, folds, seed)
        drawn = data.split(problem.protocol, seed) if development else split
        fits += [(seed, _hiding_as(drawn, *fold), fold[1]) for fold in own]
    named = f"seed {seeds[0]}" if len(seeds) == 1 else f"seeds {seeds[0]} to {seeds[-1]}"
    searched = Searched(
        task=problem.task.name,
        protocol=problem.protocol,
        seeds=tuple(seeds if development else seeds[:1]),
        development=development,
    )
    return Scoring(fits, f"{labels}, {named}", searched.on(data))


def _hiding_as(drawn: Split, fold: Split, scored: Positions) -> Split:
    """Under an inductive protocol, a trial sees neither the test nodes nor those of its fold."""
    if not len(drawn.hidden):
        return fold
    unseen = np.setdiff1d(scored, np.append(fold.train, fold.val))
    return fold.replaced(hidden=np.union1d(drawn.hidden, unseen))


def _fifth(data: Dataset, problem: Problem, seed: int) -> Fold:
    if (task := problem.task).hides_hyperedges:
        raise InputError(f"{task.name} is tuned on validation {task.level}s alone")
    if len((split := data.split(problem.protocol, seed)).val):
        raise InputError(
            f"{problem.name} has validation labels under {problem.protocol}, so it is tuned on "
            "those and not on the development fifth"
        )
    if not len(scored := split.test[in_development(split.test)]):
        raise InputError(f"no test node of {problem.name} has a position that is a multiple of 5")
    return Split(train=split.train), scored
