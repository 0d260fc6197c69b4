"""The default of ``hgzoo fit`` beside logistic regression, boosted trees and label propagation.

python -m tests.benchmarks.rivals FOLDER [--group field|tables|kept_back] [--runs N] [--out DIR]

FOLDER holds ``field``, ``npz`` and ``upstream``; the tables come from the extra ``rivals``.
"""

from pathlib import Path
from statistics import fmean

import click
import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score, roc_auc_score

import hgzoo
from hgzoo.experiments.attempt import run_conditions
from hgzoo.predictor import DEFAULT
from hgzoo.tasks.baselines import Baseline, LabelPropagation, LogisticRegression, design_matrix
from tests.benchmarks import problems
from tests.benchmarks.scoring import row

GROUPS = {f.__name__: f for f in (problems.field, problems.tables, problems.kept_back)}


class BoostedTrees(Baseline):
    """scikit-learn's, on the 300 fullest columns of the features and the hyperedges."""

    name = "boosted trees"

    def solve(self, hg, task):
        x = design_matrix(hg)
        x = x[:, np.argsort(-(x != 0).sum(0), kind="stable")[:300]].toarray()
        leaf = int(np.clip(len(task.nodes) // 20, 2, 20))  # its own 20 cannot part a few labels
        trees = HistGradientBoostingClassifier(
            min_samples_leaf=leaf, early_stopping=False, random_state=self.seed
        )
        return trees.fit(x[task.nodes.numpy()], task.targets.numpy()).predict_proba(x)


class OnFeaturesAlone(LogisticRegression):
    def solve(self, hg, task):
        bare = hgzoo.Hypergraph.from_incidence(sp.csr_array((hg.num_nodes, 0)), hg.features)
        return super().solve(bare, task)


#: A rival scores what its best variant does on the test nodes, which flatters it.
RIVALS = {
    "logistic": [*((LogisticRegression, c) for c in (0.3, 3, 30)), (OnFeaturesAlone, 1)],
    "trees": [(BoostedTrees,)],
    "propagation": [(LabelPropagation,)],
}


def scores(model, data, protocol):
    """In percent. The score is AUC for two classes, and else accuracy."""
    split = data.split(protocol, model.seed)
    with run_conditions(model):
        probabilities = model.fit(data, split).predict_proba(data.hypergraph)[split.test]
    truth, predicted = data.labels_of(split.test), model.classes_[probabilities.argmax(1)]
    accuracy = score = (truth == predicted).mean()
    if len(model.classes_) == 2:
        score = roc_auc_score(truth == model.classes_[1], probabilities[:, 1])
    f1 = f1_score(truth, predicted, average="macro")
    return 100 * pd.Series({"score": score, "accuracy": accuracy, "macro-F1": f1})


def measure(title, protocol, seed, variant, data):
    model = hgzoo.create_model(variant, seed=seed) if variant == DEFAULT else None
    return scores(model or variant[0](seed, *variant[1:]), data, protocol)


@click.command()
@click.argument("folder", type=Path)
@click.option("--group", "groups", type=click.Choice(GROUPS), multiple=True, default=GROUPS)
@click.option("--runs", default=2, help="With half of the labels; thrice as many with few.")
@click.option("--seed", default=0)
@click.option("--out", help="Keeps each result. Empty it when a model changes.")
def main(folder, groups, runs, seed, out):
    stored = joblib.Memory(out, verbose=0).cache(measure, ignore=["data"])
    pool = joblib.Parallel(n_jobs=-1)

    def mean(title, data, protocol, count, variants):
        seeds = range(
            seed, seed + (count if data.hypergraph.num_nodes < 20_000 else -(-count // 3))
        )
        calls = [(title, protocol, s, variant, data) for variant in variants for s in seeds]
        found = pd.DataFrame(pool(joblib.delayed(stored)(*call) for call in calls))
        return found.groupby(np.arange(len(found)) // len(seeds)).mean().max()

    for group in groups:
        row(group, "labels", DEFAULT, *RIVALS, "lead", "in accuracy", "in macro-F1")
        leads = {"few": [], "half": []}
        for title, data, few in GROUPS[group](folder):
            protocols = {"few": (f"per-class:{few}", 3 * runs), "half": ("ratio:0.5", runs)}
            for amount, plan in protocols.items():
                own = mean(title, data, *plan, [DEFAULT])
                rivals = pd.DataFrame([mean(title, data, *plan, v) for v in RIVALS.values()])
                lead = own - rivals.max()
                leads[amount].append(lead["score"])
                figures = [f"{value:.1f}" for value in (own["score"], *rivals["score"])]
                row(title, amount, *figures, *(f"{value:+.1f}" for value in lead))
        for amount, own in leads.items():
            print(f"{amount}: the mean lead is {fmean(own):+.1f}, and the least {min(own):+.1f}")


if __name__ == "__main__":
    main()
