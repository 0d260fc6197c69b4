"""The time of each interface: commands, loading, building and predicting.

python -m tests.benchmarks.interfaces [commands|data|models|jobs ...]
"""

import subprocess
import sys
import time

import numpy as np
import scipy.sparse as sp
import torch

import hgzoo
from tests.benchmarks.generated import planted
from tests.benchmarks.scoring import epoch_seconds, row, trained_models


def seconds(function, *args, **kwargs):
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


def command(arguments):
    line = [sys.executable, "-m", "hgzoo", *arguments.split()]
    return seconds(subprocess.run, line, check=True, capture_output=True)


def commands():
    row("command", "seconds, best of 3")
    for arguments in (
        "--help",
        "models",
        "datasets",
        "datasets cora",
        "bench --models hgnn --runs 1",
    ):
        row(f"`hgzoo {arguments}`", f"{min(command(arguments) for _ in range(3)):.2f}")


def jobs():
    row("`hgzoo bench --runs 2`", "seconds")
    for count in (1, 2):
        row(f"`--jobs {count}`", f"{command(f'bench --runs 2 --jobs {count}'):.0f}")


def data():
    row("call", "seconds")
    for name in ("cora", "ca-dblp", "congress", "walmart"):
        row(f'`load_dataset("{name}")`', f"{seconds(hgzoo.load_dataset, name):.3f}")
    for n in (10_000, 1_000_000):
        rng = np.random.default_rng(0)
        edges, x = rng.integers(n, size=(n, 5)), rng.standard_normal((n, 32), np.float32)
        matrix = sp.csc_array(hgzoo.Hypergraph(edges, n).incidence())
        for form, build, given in [
            ("lists", hgzoo.Hypergraph, edges.tolist()),
            ("an array", hgzoo.Hypergraph, edges),
            ("an incidence matrix", hgzoo.Hypergraph.from_incidence, matrix),
        ]:
            row(f"{5 * n:,} memberships from {form}", f"{seconds(build, given, features=x):.3f}")


def models():
    """Milliseconds. The set-up is what a first fit of one epoch takes more than a second."""
    costs = ["set-up", "epoch", "predict", "embed"]
    row("model", *(f"{cost}, {size}" for size in ("Citeseer", "50,000") for cost in costs))
    inputs = [hgzoo.load_dataset("citeseer"), planted(50_000, seed=1)]
    hgzoo.create_model("dgi", epochs=1).fit(inputs[0], inputs[0].split())  # imports the probe
    for name in trained_models():
        cells = []
        for given in inputs:
            hg = hgzoo.Hypergraph.from_dgl(given.hypergraph.graph)  # with nothing derived yet
            fresh, split = hgzoo.Dataset(hg, given.labels), given.split()
            model = hgzoo.create_model(name, epochs=1)
            first, second = (seconds(model.fit, fresh, split) for _ in range(2))
            epoch = np.median(epoch_seconds(name, fresh, 3))
            cells += [
                max(first - second, 0),
                epoch,
                seconds(model.predict, hg),
                seconds(model.embed, hg),
            ]
        row(name, *(f"{1e3 * cell:,.0f}" for cell in cells))


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (commands, data, models, jobs)}
    for part in sys.argv[1:] or parts:
        parts[part]()
        print()
