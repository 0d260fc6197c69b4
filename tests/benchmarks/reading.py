"""Times ``hgzoo.read`` and the encoding of features, on generated files of two sizes.

python -m tests.benchmarks.reading
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import hgzoo
from tests.benchmarks.scoring import row


def write(folder, count):
    """Hyperedges of five members; a node is in five, and has ten features."""
    rng, nodes = np.random.default_rng(0), count // 5
    ids = np.char.add("n", np.arange(nodes).astype(str)).astype(object)
    members = ids[rng.integers(nodes, size=count)]
    pairs = pd.DataFrame(
        {"hyperedge": np.char.add("e", (np.arange(count) // 5).astype(str)), "node": members}
    )
    pairs.to_csv(folder / "pairs.csv", index=False)
    pairs.to_parquet(folder / "pairs.parquet")
    (folder / "lines.txt").write_text("\n".join(map(" ".join, members.reshape(-1, 5))))
    pairs.rename(columns={"hyperedge": "edge"}).to_json(folder / "hif.json", orient="records")
    (folder / "hif.json").write_text(f'{{"incidences": {(folder / "hif.json").read_text()}}}')
    features = pd.DataFrame(rng.normal(size=(nodes, 9)).round(4), pd.Index(ids, name="node"))
    features["kind"] = rng.choice(list("abcde"), nodes)
    features.to_csv(folder / "nodes.csv")
    features.to_csv(folder / "commas.csv", sep=";", decimal=",")


def main():
    cases = ["pairs.csv", "pairs.parquet", "lines.txt", "hif.json"]
    cases += ["pairs.csv nodes.csv", "pairs.csv commas.csv"]
    row("memberships", *cases)
    for count in (5_000, 500_000, 5_000_000):  # the first also pays for the imports
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), count)
            seconds = []
            for case in cases:
                start = time.process_time()
                data = hgzoo.read(*(Path(folder, name) for name in case.split()))
                data.groups.hypergraph(data.encoded[1])
                seconds.append(f"{time.process_time() - start:.2f}")
        row(f"{count:,}", *seconds)


if __name__ == "__main__":
    main()
