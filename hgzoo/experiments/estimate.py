"""Cross-validation on a user's known labels, beside a model that sees no hyperedge."""

from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd
import scipy.sparse as sp

from hgzoo.core import Hypergraph
from hgzoo.data import Dataset, Split
from hgzoo.data.protocols import stratified_folds
from hgzoo.estimators import Estimator
from hgzoo.experiments.grid import Problem, Run
from hgzoo.experiments.records import OK, Record
from hgzoo.experiments.sources import source_of
from hgzoo.experiments.statistics import LEVEL, paired_p
from hgzoo.own.reading import OwnData
from hgzoo.registry import create_model

BASELINE = "mlp"


@dataclass(frozen=True)
class Estimate:
    """The runs of a model, and then the baseline's if there are features, on the same folds."""

    runs: list[Run]
    guesses: list[float]  #: On each fold, the accuracy of the commonest training label.
    held: int  #: The labels that are in a fold.

    @classmethod
    def plan(cls, model: Estimator, own: OwnData, folds: int) -> "Estimate":
        data = own.dataset
        known = np.flatnonzero(~pd.isna(data.labels))
        held = stratified_folds(known, data.labels_of(known), folds, model.seed)
        splits = [Split(train=np.setdiff1d(known, nodes), test=nodes) for nodes in held]
        entrants, hg = [(model, data)], data.hypergraph
        if own.features:
            bare = Hypergraph.from_incidence(sp.csr_array((hg.num_nodes, 0)), hg.features)
            baseline = create_model(BASELINE, seed=model.seed, device=model.device)
            entrants.append((baseline, Dataset(bare, data.labels)))
        runs = []
        for entrant, seen in entrants:
            source, problem = (
                source_of(type(entrant)),
                Problem(data.name, seen, f"{len(held)} folds"),
            )
            runs += [Run(entrant, source, problem, split) for split in splits]
        commonest = [pd.Series(data.labels_of(split.train)).mode()[0] for split in splits]
        guesses = [(data.labels_of(n) == c).mean() for n, c in zip(held, commonest, strict=True)]
        return cls(runs, guesses, sum(map(len, held)))

    def scores(self, records: list[Record]) -> dict[str, list[float]]:
        """By a row's name, the accuracy on each fold. A row with a failed run is left out."""
        count, rows = len(self.guesses), {}
        for start, suffix in zip(
            range(0, len(records), count), ["", ", features only"], strict=False
        ):
            own = records[start : start + count]
            if all(record.status == OK for record in own):
                rows[own[0].model + suffix] = [record.scores["accuracy"] for record in own]
        return rows | {"the commonest label": self.guesses}


def verdict(with_hyperedges: list[float], without: list[float]) -> str:
    gaps = [one - other for one, other in zip(with_hyperedges, without, strict=True)]
    points = f"{100 * fmean(gaps):+.1f} points"
    if paired_p(gaps) >= LEVEL:
        return f"These labels do not show whether the hyperedges help ({points}, within the noise)."
    return f"The hyperedges {'help' if fmean(gaps) > 0 else 'do not help this model'} ({points})."
