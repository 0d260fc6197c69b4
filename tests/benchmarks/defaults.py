"""The models' class defaults beside logistic regression, for docs/defaults.md.

python -m tests.benchmarks.defaults FOLDER [--models M] [--runs N] [--out DIR]

FOLDER is as for ``rivals``. No class default was chosen on any of these problems.
"""

from pathlib import Path

import click
import joblib
import pandas as pd

import hgzoo
from hgzoo.tasks.baselines import LogisticRegression
from tests.benchmarks import problems
from tests.benchmarks.rivals import scores
from tests.benchmarks.scoring import row

RIVAL = "logistic regression"
MODELS = [
    *((name, {}) for name in ("mlp", "gcn", "hgnn", "hnhn", "unignn", "ast")),
    *(("hgnn", {"num_layers": depth}) for depth in (1, 4)),
    (RIVAL, {}),
]
CHOSEN = {
    problems.kept_back: [
        "attrition",
        "dementia",
        "jobs",
        "citations, no features",
        "minority pupils",
        "bad loans",
    ],
    problems.others: ["high school", "house styles", "shapes", "credit", "immunisation"],
    problems.field: ["first genre + year, title"],
}


def unseen(folder):
    yield "pubmed", hgzoo.load_dataset("pubmed"), 20
    for group, titles in CHOSEN.items():
        yield from (problem for problem in group(folder) if problem[0] in titles)


def macro_f1(title, protocol, seed, name, params, data):
    """``title`` stands for the data where the result is stored."""
    is_rival = name == RIVAL
    model = LogisticRegression(seed) if is_rival else hgzoo.create_model(name, seed=seed, **params)
    return scores(model, data, protocol)["macro-F1"]


@click.command()
@click.argument("folder", type=Path)
@click.option("--models", help="Others than those of the main table.")
@click.option("--runs", default=3)
@click.option("--out", type=Path, help="Keeps each result. Delete it if a model changes.")
def main(folder, models, runs, out):
    columns = [(name, {}) for name in (*models.split(","), RIVAL)] if models else MODELS
    stored = joblib.Memory(out, verbose=0).cache(macro_f1, ignore=["data"])
    row("problem", "labels", *(" ".join([name, *map(str, own.values())]) for name, own in columns))
    means = {"few": [], "half": []}
    for title, data, few in unseen(folder):
        for amount, protocol in (("few", f"per-class:{few}"), ("half", "ratio:0.5")):
            found = [[stored(title, protocol, s, *m, data) for m in columns] for s in range(runs)]
            means[amount].append(pd.DataFrame(found).mean())
            row(title, amount, *(f"{value:.1f}" for value in means[amount][-1]))
    for amount, own in means.items():
        row("mean", amount, *(f"{value:.1f}" for value in pd.DataFrame(own).mean()))


if __name__ == "__main__":
    main()
