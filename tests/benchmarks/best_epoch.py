"""How much of a gap to CHGNN's Table III is the authors' way of measuring. It chooses nothing.

python -m tests.benchmarks.best_epoch DATASET [RUNS] [MODEL] [WIDTH]
"""

import sys

import numpy as np

import hgzoo
from hgzoo.experiments.executors.job import run_conditions
from tests.benchmarks.scoring import row


def curve(name, data, seed, **params):
    """The test accuracy of each epoch, on one of the authors' stored splits."""
    split, epochs = data.split("published", seed), []
    model = hgzoo.create_model(name, dataset=data.name, protocol="published", seed=seed, **params)
    with run_conditions(model):
        model.fit(data, hgzoo.Split(train=split.train, val=split.test), on_epoch=epochs.append)
    return [100 * epoch.val_accuracy for epoch in epochs]


def main(dataset, runs="3", model="chgnn", width=None):
    params = {"hidden_dim": int(width)} if width else {}
    curves = np.array(
        [curve(model, hgzoo.load_dataset(dataset), seed, **params) for seed in range(int(runs))]
    )
    row(model, dataset, runs, f"{curves[:, -1].mean():.1f}", f"{curves.max(1).mean():.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
