"""The levels beyond nodes: how time grows with the data.

python -m tests.benchmarks.levels
"""

import time

import pandas as pd

import hgzoo
from hgzoo.experiments.executors.job import run_conditions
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


def main():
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


if __name__ == "__main__":
    main()
