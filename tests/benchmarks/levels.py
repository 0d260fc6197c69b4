"""The levels beyond nodes: how time grows with the data, and answers for later files.

python -m tests.benchmarks.levels growth
python -m tests.benchmarks.levels later FOLDER

FOLDER holds ``field/movielens``.
"""

import time
from pathlib import Path

import click
import numpy as np
import pandas as pd

import hgzoo
from hgzoo.experiments.executors.job import run_conditions
from hgzoo.tasks.baselines import additive_effects
from tests.benchmarks.scoring import row

KEYS = {
    "hyperedge": ["hyperedge"],
    "membership": ["hyperedge", "node"],
    "hypergraph": ["hypergraph"],
}


def tables(name, share=1.0):
    """The memberships and labels of a dataset's first items, as a user would have them."""
    data = hgzoo.load_dataset(name)
    hg, keys = data.hypergraph, KEYS[data.level]
    frame = pd.DataFrame({"hyperedge": hg.members.rows, "node": hg.members.columns})
    if hg.boundaries:
        frame["hypergraph"] = hg.boundaries.nodes[frame["node"]]
    labels = frame[keys].drop_duplicates().assign(label=data.labels)
    return [own[own[keys[0]] < share * (frame[keys[0]].max() + 1)] for own in (frame, labels)]


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


@click.group()
def main():
    pass


@main.command()
def growth():
    """Processor seconds to read, fit and predict, on a tenth of a dataset and on all of it."""
    for name in ("cooking", "stackoverflow-biology", "imdb-dir-form"):
        for model, params in (("auto", {}), ("hgnn", {"epochs": 20})):
            for share in (0.02, 0.1, 1.0):  # the first only loads the libraries
                memberships, labels = tables(name, share)
                predictor = hgzoo.Predictor(model, **params)
                with run_conditions(predictor.model):
                    data, reading = timed(lambda: hgzoo.read(memberships, labels=labels))  # noqa: B023
                    fitting = timed(lambda: predictor.fit(data))[1]  # noqa: B023
                    answering = timed(lambda: predictor.predict(data))[1]  # noqa: B023
                if share >= 0.1:
                    seconds = (f"{own:.2f}" for own in (reading, fitting, answering))
                    row(data.level, model, f"{len(memberships):,}", *seconds)


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def later(folder):
    """A fifth of the ratings, and two fifths of the threads, come only after the fit."""
    ratings = pd.read_csv(folder / "field" / "movielens" / "edges.csv")
    for seed in range(3):
        known = ratings.sample(frac=0.8, random_state=seed)
        asked = ratings.drop(known.index)
        predictor = hgzoo.Predictor(seed=seed)
        predictor.fit(hgzoo.read(known, label_column="rating", task="regression"))
        both = predictor.predict(predictor.read(asked.drop(columns="rating"))).merge(asked)
        codes, ids = pd.factorize(
            pd.concat([known, both])[["hyperedge", "node"]].to_numpy().ravel()
        )
        sides, mean = codes.reshape(-1, 2).T, known["rating"].mean()
        effects = additive_effects(
            sides[:, : len(known)], known[["rating"]].to_numpy() - mean, len(ids)
        )
        estimates = both["value"], mean + effects[sides[:, len(known) :], 0].sum(0)
        row(
            "RMSE of auto, and of the means",
            *(f"{np.sqrt(np.square(e - both['rating']).mean()):.3f}" for e in estimates),
        )

    (threads, roles), (early, told) = (tables("stackoverflow-biology", s) for s in (1.0, 0.6))
    predictor = hgzoo.Predictor().fit(hgzoo.read(early, labels=told))
    answers = predictor.predict(predictor.read(threads.drop(early.index)))
    both = answers.merge(roles.astype(str), on=["hyperedge", "node"])
    row("accuracy on later threads", f"{(both['label_x'] == both['label_y']).mean():.3f}")


if __name__ == "__main__":
    main()
