"""The tables of docs/auto.md.

python -m tests.benchmarks.auto leaderboard|distractions|calibration|growth
"""

import sys
import time
from statistics import fmean

import joblib
import numpy as np
import pandas as pd
import scipy.sparse as sp

import hgzoo
from hgzoo import Dataset, Hypergraph
from hgzoo.core.inputs import tensor_to_scipy
from hgzoo.data.protocols import in_development
from hgzoo.experiments.executors.job import run_conditions
from tests.benchmarks.generated import planted
from tests.benchmarks.scoring import row

#: The largest datasets of the 50/25/25 table, and the runs on each.
LEADERBOARD = {"pubmed": 3, "ca-dblp": 2, "congress": 5, "walmart": 1}


def outcome(model, data, protocol=None):
    """The confidences and hits outside the development fifth, and the fit's processor time."""
    split = data.split(protocol, model.seed)
    nodes = split.test[~in_development(split.test)]
    with run_conditions(model):
        start = time.process_time()
        model.fit(data, split)
        seconds = time.process_time() - start
        scores = model.predict_proba(data.hypergraph)[nodes]
    return scores.max(1), model.classes_[scores.argmax(1)] == data.labels[nodes], seconds


def on_the_leaderboard(name, seed):
    """Without features of its own, a dataset gets noisy labels, as in Chien et al. (2022)."""
    data = hgzoo.load_dataset(name)
    if data.hypergraph.features is None:
        noise = np.random.default_rng(seed).normal(size=(len(data.labels), 100))
        x = np.eye(100)[data.labels] + noise
        data = Dataset(Hypergraph.from_incidence(data.hypergraph.incidence(), x), data.labels)
    model, split = hgzoo.create_model("auto", seed=seed), data.split("ratio:0.5/0.25", seed)
    with run_conditions(model):
        start = time.process_time()
        model.fit(data, hgzoo.Split(train=split.train))
        seconds = time.process_time() - start
        return 100 * model.evaluate(data, split)["accuracy"], seconds


def leaderboard():
    row("dataset", "runs", "accuracy", "fit (s)")
    runs = [(name, seed) for name, count in LEADERBOARD.items() for seed in range(count)]
    found = joblib.Parallel(-1)(joblib.delayed(on_the_leaderboard)(*run) for run in runs)
    frame = pd.DataFrame(found, [name for name, _ in runs], ["accuracy", "seconds"])
    for name, own in frame.groupby(level=0, sort=False):
        spread = f" ± {own['accuracy'].std():.1f}" * (len(own) > 1)
        mean = own.mean()
        row(name, str(len(own)), f"{mean['accuracy']:.1f}{spread}", f"{mean['seconds']:.0f}")


def distractions():
    titles = ["as it is", "20 random numbers", "a random name", "random hyperedges"]
    row("dataset", *titles, "no hyperedges", "random hyperedges alone")
    for data in map(hgzoo.load_dataset, ("cora", "citeseer")):
        rng, count = np.random.default_rng(0), len(data.labels)
        h, x = data.hypergraph.incidence(), tensor_to_scipy(data.hypergraph.features)
        names = sp.eye_array(count // 8, format="csr")[rng.integers(count // 8, size=count)]
        stray = Hypergraph(rng.integers(count, size=(count, 4)), count).incidence()
        wider = [(h, sp.hstack([x, more])) for more in (rng.normal(size=(count, 20)), names)]
        means = []
        for parts in [(h, x), *wider, (sp.hstack([h, stray]), x), (h[:, :0], x), (stray, x)]:
            own = Dataset(Hypergraph.from_incidence(*parts), data.labels)
            models = [hgzoo.create_model("auto", seed=seed) for seed in range(5)]
            means.append(fmean(outcome(model, own)[1].mean() for model in models))
        row(data.name, *(f"{100 * mean:.1f}" for mean in means))


def calibration():
    row("dataset", "mean error", "largest error", "fit (s)")
    for data in map(hgzoo.load_dataset, ("cora", "citeseer")):
        errors, times = [], []
        for seed in range(10):
            confidence, hits, seconds = outcome(hgzoo.create_model("auto", seed=seed), data)
            gaps = np.bincount(np.ceil(15 * confidence).astype(int), confidence - hits)
            errors.append(np.abs(gaps).sum() / len(hits))
            times.append(seconds)
        row(data.name, f"{fmean(errors):.3f}", f"{max(errors):.3f}", f"{fmean(times):.1f}")


def growth():
    row("nodes", "labels", "classes", "fit (s)")
    sizes = [(10_000, 100, 5), (100_000, 100, 5), (10_000, 800, 5), (10_000, 8_000, 5)]
    for nodes, labels, classes in [*sizes, (10_000, 800, 50)]:
        data = Dataset(planted(nodes).hypergraph, np.arange(nodes) % classes)
        seconds = outcome(hgzoo.create_model("auto"), data, f"per-class:{labels // classes}")[2]
        row(f"{nodes:,}", f"{labels:,}", str(classes), f"{seconds:.1f}")


if __name__ == "__main__":
    {f.__name__: f for f in (leaderboard, distractions, calibration, growth)}[sys.argv[1]]()
