"""Chooses Cora's default presets on the development fifth, with the same budget for every model.

python -m tests.benchmarks.choose_presets [MODEL ...]
"""

import sys
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from tests.benchmarks.scoring import fit_cora

SEEDS = range(1000, 1004)
BUDGET = 12

USUAL = {"weight_decay": [1e-4, 5e-4, 2e-3], "input_dropout": [0.5, 0.8], "dropout": [0.5, 0.8]}
# An epoch of these models is slow, so they take fewer and larger steps.
BRIEF = {"weight_decay": [2e-3, 0.01, 0.05], "input_dropout": [0.5, 0.8], "epochs": [40]}
BRIEF |= {"lr": [0.005, 0.015]}
GRIDS = {
    "mlp": USUAL,
    "gcn": USUAL,
    "gat": {
        "weight_decay": [5e-4, 1e-3, 2e-3],
        "attention_dropout": [0.3, 0.6],
        "lr": [0.005, 0.01],
    },
    "hyperconv": USUAL,
    "hgnn": USUAL,
    "hypergcn": USUAL,
    "hnhn": {
        "num_layers": [1],
        "weight_decay": [1e-4, 5e-4, 2e-3],
        "alpha": [0, 1],
        "input_dropout": [0.5, 0.8],
    },
    "hypersage": USUAL | {"lr": [0.01]},
    "unignn": {
        "weight_decay": [5e-4, 2e-3, 1e-2],
        "use_norm": [False, True],
        "input_dropout": [0.6, 0.8],
    },
    "ast": {
        "normalize": ["columns"],
        "weight_decay": [0.01, 0.03, 0.1],
        "input_dropout": [0.2, 0.5],
        "dropout": [0.5, 0.7],
    },
    "dgi": {"probe_penalty": [0.3, 1, 3], "hidden_dim": [256, 512], "epochs": [50, 150]},
    "simgrace": {"eta": [0.1, 0.3, 1], "tau": [0.2, 0.5], "epochs": [25, 50]},
    "chebnet": {"weight_decay": [5e-4, 2e-3, 1e-2], "degree": [2, 3], "dropout": [0.5, 0.8]},
    "graphsage": USUAL,
    "gmi": {"gamma": [0.3, 1, 3], "hidden_dim": [256, 512], "epochs": [30, 60]},
    "mvgrl": {"probe_penalty": [0.3, 1, 3], "hidden_dim": [256, 512], "epochs": [40, 80]},
    "graphcl": {"augmentation": ["node", "mask", "edge", "subgraph"], "epochs": [50, 100, 150]},
    "graphmae": {"lr": [2e-3, 5e-3], "num_layers": [1, 2], "mask_rate": [0.3, 0.5, 0.7]},
    "tp-gcl": {"tau": [0.4, 0.7, 1], "hidden_dim": [256, 512], "epochs": [20, 40]},
    "tricl": {
        "normalize": ["columns"],
        "hidden_dim": [512],
        "sample_size": [512],
        "lr": [1e-3, 2e-3, 4e-3],
        "projection_dim": [64, 128],
        "feature_drop": [0.4, 0.5],
    },
    "zen": {"normalize": ["none", "rows"], "grid": [1, 2, 3, 4, 6, 9]},
    "hypernd": {"alpha": [0.6, 0.8, 0.9], "p": [1, 2], "probe_penalty": [0.1, 10]},
    "tf-hnn": {
        "normalize": ["columns"],
        "weight_decay": [0.01, 0.03, 0.1],
        "input_dropout": [0.5, 0.8],
        "steps": [2, 8],
    },
    "phenomnn": USUAL,
    "ed-hnn": {"weight_decay": [2e-3, 0.01, 0.05], "input_dropout": [0.5, 0.8], "alpha": [0, 0.3]},
    "alldeepsets": {
        "weight_decay": [2e-3, 0.01, 0.05],
        "input_dropout": [0.5, 0.8],
        "dropout": [0, 0.2],
    },
    "legcn": USUAL,
    "unig-encoder": USUAL,
    "hgnn-plus": USUAL,
    "sheaf-hypergnn": {
        "normalize": ["columns"],
        "weight_decay": [2e-3, 0.01, 0.05],
        "input_dropout": [0.5, 0.8],
        "epochs": [30, 80],
    },
    "unigcnii": {
        "weight_decay": [1e-4, 5e-4, 2e-3],
        "input_dropout": [0.5, 0.8],
        "alpha": [0.1, 0.3],
    },
    "hjrl": USUAL,
    "t-hypergnn": USUAL,
    "whatsnet": BRIEF,
    "hypergt": BRIEF,
    "ehnn": BRIEF,
    "dphgnn": BRIEF,
    "hypeboy": {"lr": [0.003, 0.008], "warm_up": [0.6, 0.75, 0.9], "dropout": [0, 0.3]},
    "chgnn": {
        "weight_decay": [5e-4, 1e-3, 2e-3],
        "dropout": [0.6, 0.75],
        "projection_dim": [16, 64],
    },
}

#: These had no exploratory trials to set their grids by, so their class defaults compete too.
BESIDE_DEFAULTS = ("unigcnii", "hjrl", "t-hypergnn", "whatsnet", "hypergt", "ehnn", "dphgnn")


def development_accuracy(name, seed, params):
    hits, development, seconds = fit_cora(name, seed, **params)
    return 100 * hits[development].mean(), seconds


def main(names):
    for name in names:
        grid = GRIDS[name]
        candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        assert len(candidates) == BUDGET
        if name in BESIDE_DEFAULTS:
            candidates = [own | {"preset": "none"} for own in (*candidates, {})]
        runs = [delayed(development_accuracy)(name, s, c) for c in candidates for s in SEEDS]
        means = np.reshape(Parallel(-1)(runs), (-1, len(SEEDS), 2)).mean(1)
        for place in np.argsort(-means[:, 0], kind="stable"):
            accuracy, seconds = means[place]
            print(f"{name:10} {accuracy:.2f} {seconds:5.1f} s  {candidates[place]}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or GRIDS)
