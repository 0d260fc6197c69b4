"""The tables of docs/auto.md.

python -m tests.benchmarks.auto ablation|calibration|robustness|growth
"""

import sys
import time
from statistics import fmean

import numpy as np

import hgzoo
from hgzoo.data.protocols import in_development
from hgzoo.experiments.attempt import run_conditions
from tests.benchmarks.generated import planted, with_homophily
from tests.benchmarks.scoring import row

WITHOUT = {
    "nothing": {},
    "self-training": {"rounds": 0},
    "similar nodes": {"neighbours": 0},
    "smoothing": {"smoothing": 0},
    "the walks": {"walk": 0},
}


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


def accuracy(name, data, runs, protocol=None, **params):
    models = [hgzoo.create_model(name, seed=seed, **params) for seed in range(runs)]
    return f"{100 * fmean(outcome(model, data, protocol)[1].mean() for model in models):.1f}"


def ablation():
    datasets = [hgzoo.load_dataset(name) for name in ("cora", "citeseer", "ca-cora", "mushroom")]
    row("without", *(data.name for data in datasets))
    for part, params in WITHOUT.items():
        row(part, *(accuracy("auto", data, 5, **params) for data in datasets))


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


def unseen():
    """The generated ones have other seeds than those of the design."""
    for name in ("twitch", "house", "senate", "congress", "walmart"):
        yield name, hgzoo.load_dataset(name)
    rng = np.random.default_rng(8)
    for name in ("house", "senate"):  # as in Chien et al. (2022)
        data = hgzoo.load_dataset(name)
        x = np.eye(100)[data.labels] + rng.normal(size=(len(data.labels), 100))
        hg = hgzoo.Hypergraph.from_incidence(data.hypergraph.incidence(), x)
        yield f"{name}, noisy labels as features", hgzoo.Dataset(hg, data.labels)
    citeseer, coauthors = hgzoo.load_dataset("citeseer"), hgzoo.load_dataset("ca-cora")
    noise = rng.integers(len(citeseer.labels), size=(3000, 4))
    hg = hgzoo.Hypergraph(noise, features=citeseer.hypergraph.features)
    yield "citeseer, random hyperedges", hgzoo.Dataset(hg, citeseer.labels)
    hg = hgzoo.Hypergraph.from_incidence(coauthors.hypergraph.incidence())
    yield "ca-cora, no features", hgzoo.Dataset(hg, coauthors.labels)
    for homophily, signal in ((0.9, 0), (0.6, 0.15), (0.3, 0.3), (0, 0.3), (-0.9, 0.3)):
        data = with_homophily(2000, homophily, signal, seed=8)
        yield f"generated, homophily {homophily}, signal {signal}", data
    yield "generated, one giant hyperedge", planted(5000, seed=8)


def robustness():
    row("data", "auto", "mlp", "hgnn")
    for title, data in unseen():
        runs = 5 if data.hypergraph.num_memberships < 100_000 else 1
        row(title, *(accuracy(name, data, runs) for name in ("auto", "mlp", "hgnn")))


def growth():
    row("nodes", "labels", "fit (s)")
    for nodes, each in ((10_000, 20), (100_000, 20), (10_000, 160), (10_000, 1600)):
        seconds = outcome(hgzoo.create_model("auto"), planted(nodes), f"per-class:{each}")[2]
        row(f"{nodes:,}", f"{5 * each:,}", f"{seconds:.1f}")


if __name__ == "__main__":
    {f.__name__: f for f in (ablation, calibration, robustness, growth)}[sys.argv[1]]()
