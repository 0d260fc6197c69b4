"""Each supervised model in the loop of docs/torch.md, beside its ``fit``. It prints that table.

python -m tests.benchmarks.own_loop [DATASET] [RUNS]
"""

import sys
import time

import numpy as np
import torch
import torch.nn.functional as F

import hgzoo


def in_a_loop(name, data, split, seed, plain=False):
    """With ``plain``, Adam has the settings of most papers, and a constant rate."""
    torch.manual_seed(1000 + seed)  # other weights and dropout than the fit has
    hg, train = data.hypergraph, torch.tensor(split.train)
    classes, y = np.unique(data.labels, return_inverse=True)
    network = hgzoo.create_network(name, hg, len(classes))
    optimizer = network.optimizer(len(train))
    scheduler = network.scheduler(optimizer)
    if plain:
        optimizer = torch.optim.Adam(network.parameters(), lr=0.01, weight_decay=5e-4)
    for _ in range(200 if plain else network.model.epochs):
        optimizer.zero_grad()
        F.cross_entropy(network(hg)[train], torch.tensor(y)[train]).backward()
        optimizer.step()
        if not plain:
            scheduler.step()
    return (network.eval()(hg).argmax(1).numpy() == y)[split.test].mean()


def by_fit(name, data, split, seed):
    return hgzoo.create_model(name, seed=seed).fit(data, split).evaluate(data, split)["accuracy"]


def main(dataset="cora", runs="5"):
    torch.set_num_threads(1)
    data = hgzoo.load_dataset(dataset)
    ways = by_fit, in_a_loop, lambda *own: in_a_loop(*own, plain=True)
    print("| model | fit | own loop | own loop, plain Adam | own loop's time, in fits |")
    print("| --- | --- | --- | --- | --- |")
    for name in hgzoo.list_models():
        if hgzoo.create_model(name).kind != "supervised":
            continue
        means, seconds = [], []
        for way in ways:
            start = time.process_time()
            scores = [way(name, data, data.split(seed=s), s) for s in range(int(runs))]
            means.append(f"{100 * np.mean(scores):.1f}")
            seconds.append(time.process_time() - start)
        print(f"| {name} | {' | '.join(means)} | {seconds[1] / seconds[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
