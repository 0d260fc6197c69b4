"""Finds the nodes and hyperedges of the fit in another hypergraph, by their contents."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core import Hypergraph, Origin
from hgzoo.core.colours import Keys, colours, mix, row_keys, scatter
from hgzoo.estimators import Solved


class Recogniser(Solved):
    """It holds hashes alone. Copies of a hyperedge are all taken for the first."""

    row_keys: Tensor  #: Of each node's features.
    colours: Tensor  #: Of each node's features and surroundings.
    hyperedge_keys: Tensor  #: Of each hyperedge's members.

    def fit(self, hg: Hypergraph, x: Any) -> None:
        incidence, rows = hg.incidence().astype(np.uint64), row_keys(x)
        self.keep_arrays(
            row_keys=rows.view(np.int64),
            colours=colours(incidence, rows).view(np.int64),
            hyperedge_keys=member_keys(incidence, np.arange(hg.num_nodes)).view(np.int64),
        )

    def forward(self, hg: Hypergraph, x: Any) -> Origin:
        """All is new unless more than half of the fit's nodes, and of its hyperedges, are there."""
        own_rows, own_colours, own_keys = (
            keys.cpu().numpy().view(np.uint64)
            for keys in (self.row_keys, self.colours, self.hyperedge_keys)
        )
        distinct, firsts, copies = np.unique(own_keys, return_index=True, return_inverse=True)
        if hg.origin is not None:
            return Origin(hg.origin.nodes, np.append(firsts[copies], -1)[hg.origin.hyperedges])

        incidence, rows = hg.incidence().astype(np.uint64), row_keys(x)
        best, most = Origin(np.full(hg.num_nodes, -1), np.full(hg.num_hyperedges, -1)), 0.5
        for attempt in (
            lambda: match(own_rows + scatter(len(own_rows)), rows + scatter(len(rows))),
            lambda: match(own_rows, rows),  # nodes have moved, and their features tell them apart
            lambda: match(own_colours, colours(incidence, rows)),  # all is just renumbered
        ):
            nodes = attempt()
            found = pd.Index(distinct).get_indexer(member_keys(incidence, nodes))
            share = min(
                (nodes >= 0).sum() / max(len(own_rows), 1),
                len(np.unique(found[found >= 0])) / len(distinct) if len(distinct) else 1,
            )
            if share > most:
                best, most = Origin(nodes, np.append(firsts, -1)[found]), share
            if most == 1:
                break
        return best


def match(known: Keys, asked: Keys) -> NDArray[np.intp]:
    """The place in ``known`` of each key, or −1. Equal keys are paired in their order."""

    def numbered(keys: Keys) -> Keys:
        return mix(keys) + pd.Series(keys).groupby(keys).cumcount().to_numpy(np.uint64)

    return pd.Index(numbered(known)).get_indexer(numbered(asked))


def member_keys(incidence: Any, nodes: NDArray[np.intp]) -> Keys:
    """Of each hyperedge's members that were in the fit, whose positions there are ``nodes``."""
    return incidence.T @ (mix(nodes.astype(np.uint64)) * (nodes >= 0))
