"""Cora as a co-citation hypergraph: the copy that ships with hgzoo, and how it is built."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Hypergraph

BUNDLE = Path(__file__).parent / "bundled" / "cora.npz"

#: The class of each label, numbered as in HyperGCN's copy of the data.
CLASSES = (
    "Genetic_Algorithms",
    "Theory",
    "Rule_Learning",
    "Neural_Networks",
    "Case_Based",
    "Probabilistic_Methods",
    "Reinforcement_Learning",
)


def read(bundle: Path = BUNDLE) -> tuple[Hypergraph, NDArray[np.int64]]:
    with np.load(bundle) as arrays:
        hyperedges = np.split(arrays["members"], arrays["sizes"].cumsum()[:-1])
        words = arrays["words"]
        features = sp.csr_array((np.ones(words.shape[1]), words), shape=tuple(arrays["shape"]))
        return Hypergraph(hyperedges, features=features), arrays["labels"]


def build(linqs_folder: Path, bundle: Path = BUNDLE) -> None:
    """Writes the bundle from LINQS's ``cora.content`` and ``cora.cites``.

    Nodes keep the order of ``cora.content``. The papers that one paper cites are a hyperedge if
    there are at least two.
    """
    papers = pd.read_csv(linqs_folder / "cora.content", sep=r"\s+", header=None, index_col=0)
    cites = pd.read_csv(linqs_folder / "cora.cites", sep=r"\s+", names=["cited", "citing"])
    cites = cites.apply(papers.index.get_indexer).drop_duplicates()
    groups = [sorted(cited) for _, cited in cites.groupby("citing")["cited"] if len(cited) > 1]
    words = papers.iloc[:, :-1].to_numpy()
    np.savez_compressed(
        bundle,
        members=np.concatenate(groups).astype(np.int32),
        sizes=np.array([len(group) for group in groups], dtype=np.int32),
        words=np.array(words.nonzero(), dtype=np.int32),
        shape=words.shape,
        labels=[CLASSES.index(name) for name in papers.iloc[:, -1]],
    )
