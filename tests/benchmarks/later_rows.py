"""New rows, predicted ten at a time and all at once by a model that was fitted without them.

python -m tests.benchmarks.later_rows FOLDER, which holds ``field``
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hgzoo
from tests.benchmarks.scoring import row

NEW = 300  # rows at most, and a fifth of all


def problems(folder):
    """Each with its memberships, features and labels."""
    for name, features, labels in (
        ("cuisines", None, "labels"),
        ("school", "features", "class"),
        ("movielens", "features", "horror"),
        ("adult", "features", "labels"),
    ):
        edges = pd.read_csv(folder / name / "edges.csv")[["hyperedge", "node"]]
        features = features and pd.read_csv(folder / name / f"{features}.csv")
        yield name, edges, features, pd.read_csv(folder / name / f"{labels}.csv")
    cora = hgzoo.load_dataset("cora")
    words = pd.DataFrame(cora.hypergraph.features.to_dense().numpy()).add_prefix("word")
    edges = hgzoo.Groups.from_hypergraph(cora.hypergraph).to_pandas()
    labels = pd.DataFrame({"node": words.index, "label": cora.labels.astype(str)})
    yield "cora", edges, words.rename_axis("node").reset_index(), labels


def measure(edges, features, labels):
    new = labels["node"].sample(min(NEW, len(labels) // 5), random_state=0).to_numpy()
    is_old = ~edges["node"].isin(new)
    old = [None if t is None else t[~t["node"].isin(new)] for t in (features, labels)]
    predictor = hgzoo.Predictor().fit(hgzoo.read(edges[is_old], *old))

    def answers(nodes):
        own = edges["node"].isin(nodes)
        rows = None if features is None else features[features["node"].isin(nodes)]
        found = predictor.predict(predictor.read(edges[own], rows))
        return found.set_index("node").loc[nodes.astype(str)]

    whole = answers(new)
    tens = pd.concat(map(answers, np.array_split(new, -(-len(new) // 10))))
    truth = labels.set_index("node")["label"][new].to_numpy()
    figures = tens["label"] == whole["label"], whole["label"] == truth, tens["label"] == truth
    return [f"{100 * column.mean():.1f}" for column in (*figures, tens["confidence"])]


if __name__ == "__main__":
    row("data", "same answer", "accuracy at once", "accuracy in tens", "confidence in tens")
    for name, *tables in problems(Path(sys.argv[1]) / "field"):
        row(name, *measure(*tables))
