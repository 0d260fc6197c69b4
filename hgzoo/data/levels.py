"""Levels: what it is that has a label. Any kind of label can go on any level."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Boundaries, Hypergraph, derived
from hgzoo.core.attributes import selection, side_by_side
from hgzoo.core.colours import Keys, colours, mix, row_keys, scatter
from hgzoo.core.inputs import to_array
from hgzoo.data.profiles import degree_indicators
from hgzoo.errors import InputError

BlockIds = NDArray[np.intp]  #: For each item of a level, a number. Equal ones belong together.


class Level(ABC):
    """The items that labels belong to, and that a split's positions count."""

    name: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]  #: The columns that name an item in a user's files.
    has_wholes: ClassVar[bool] = False  #: Its items are parts of something, even outside a batch.

    @abstractmethod
    def count(self, hg: Hypergraph) -> int:
        """The number of items."""

    @abstractmethod
    def hypergraph_ids(self, hg: Hypergraph, boundaries: Boundaries) -> BlockIds:
        """In a batch, the hypergraph of each item."""

    @abstractmethod
    def structure(self, hg: Hypergraph) -> Any:
        """The incidence matrix of a hypergraph that has the items as its nodes."""

    @abstractmethod
    def described(self, hg: Hypergraph, x: Any) -> list[Any]:
        """Matrices with a row for each item, from the nodes' features x and what ``hg`` carries."""

    def groupings(self, hg: Hypergraph) -> list[BlockIds]:
        """The ways in which items belong together, from the coarsest. A split keeps the first."""
        if (boundaries := hg.boundaries) is None:
            return []
        own = self.hypergraph_ids(hg, boundaries)
        return [twins(hg)[own], own]

    def as_nodes(self, hg: Hypergraph) -> Hypergraph:
        """With the items as its nodes, for methods that know of no other level."""
        x = side_by_side(self.described(hg, to_array(hg.features)))
        return Hypergraph.from_incidence(self.structure(hg), x)


class Nodes(Level):
    name, keys = "node", ("node",)

    def count(self, hg: Hypergraph) -> int:
        return hg.num_nodes

    def hypergraph_ids(self, hg: Hypergraph, boundaries: Boundaries) -> BlockIds:
        return boundaries.nodes

    def structure(self, hg: Hypergraph) -> Any:
        return hg.incidence()

    def described(self, hg: Hypergraph, x: Any) -> list[Any]:
        nodes = hg.members.columns.numpy()
        return [x, *means_by(nodes, hg.num_nodes, carried(hg))]

    def as_nodes(self, hg: Hypergraph) -> Hypergraph:
        if not hg.attributes.given:
            return hg
        return hg.with_features(side_by_side(self.described(hg, to_array(hg.features))))


class Hyperedges(Level):
    """As nodes, they form the dual hypergraph."""

    name, keys = "hyperedge", ("hyperedge",)

    def count(self, hg: Hypergraph) -> int:
        return hg.num_hyperedges

    def hypergraph_ids(self, hg: Hypergraph, boundaries: Boundaries) -> BlockIds:
        return boundaries.hyperedges

    def structure(self, hg: Hypergraph) -> Any:
        return hg.incidence().T

    def described(self, hg: Hypergraph, x: Any) -> list[Any]:
        own, each, weights = hg.attributes
        parts = [selection(hg.members.columns.numpy(), hg.num_nodes), each, _column(weights)]
        members, *means = means_by(hg.members.rows.numpy(), hg.num_hyperedges, parts, weights)
        return [own, None if x is None else members @ x, *means]

    def groupings(self, hg: Hypergraph) -> list[BlockIds]:
        return [*super().groupings(hg), copies(hg)]


class Memberships(Level):
    """As nodes, they form the line expansion: each is in its node and in its hyperedge."""

    name, keys, has_wholes = "membership", ("hyperedge", "node"), True

    def count(self, hg: Hypergraph) -> int:
        return hg.num_memberships

    def hypergraph_ids(self, hg: Hypergraph, boundaries: Boundaries) -> BlockIds:
        return boundaries.hyperedges[hg.members.rows.numpy()]

    def structure(self, hg: Hypergraph) -> Any:
        nodes = selection(hg.members.columns.numpy(), hg.num_nodes)
        return sp.hstack([nodes, selection(hg.members.rows.numpy(), hg.num_hyperedges)])

    def described(self, hg: Hypergraph, x: Any) -> list[Any]:
        return [None if x is None else x[hg.members.columns.numpy()], *carried(hg)]

    def groupings(self, hg: Hypergraph) -> list[BlockIds]:
        """The labels of one hyperedge tell of each other, as an asker leaves only answerers."""
        own = hg.members.rows.numpy()
        return [*super().groupings(hg), copies(hg)[own], own]


class Hypergraphs(Level):
    """As nodes, they are the rows of a plain table."""

    name, keys = "hypergraph", ("hypergraph",)

    def count(self, hg: Hypergraph) -> int:
        return len(np.unique(boundaries_of(hg).nodes))

    def hypergraph_ids(self, hg: Hypergraph, boundaries: Boundaries) -> BlockIds:
        return np.arange(hg.num_hypergraphs)

    def structure(self, hg: Hypergraph) -> Any:
        return sp.csr_array((hg.num_hypergraphs, 0))

    def described(self, hg: Hypergraph, x: Any) -> list[Any]:
        ids, count, (own, each, weights) = boundaries_of(hg), hg.num_hypergraphs, hg.attributes
        sizes = np.stack([np.bincount(own, minlength=count) for own in ids], axis=1)
        return [
            np.log1p(sizes),
            *means_by(ids.nodes, count, [x, degree_indicators(hg)]),
            *means_by(ids.hyperedges, count, [own]),
            *means_by(ids.nodes[hg.members.columns.numpy()], count, [each, _column(weights)]),
        ]


LEVELS = {level.name: level() for level in (Nodes, Hyperedges, Memberships, Hypergraphs)}


def boundaries_of(hg: Hypergraph) -> Boundaries:
    """Those of a batch. Any other hypergraph is a batch of one."""
    return hg.boundaries or Boundaries(*(np.zeros(n, np.intp) for n in hg.members.shape[::-1]))


def check_batch(hg: Hypergraph, level: str) -> None:
    if level == Hypergraphs.name and hg.boundaries is None:
        raise InputError("labels on whole hypergraphs need a Hypergraph.batch of them")


@derived
def copies(hg: Hypergraph) -> BlockIds:
    """A number for each hyperedge, which those with the same members share."""
    return pd.factorize(hg.incidence().T.astype(np.uint64) @ scatter(hg.num_nodes))[0]


@derived
def twins(hg: Hypergraph) -> BlockIds:
    """A number for each hypergraph. Twins share it: colour refinement cannot tell them apart."""
    x, sums = to_array(hg.features), np.zeros(hg.num_hypergraphs, np.uint64)
    start: Keys = np.ones(hg.num_nodes, np.uint64) if x is None else row_keys(x)
    np.add.at(sums, boundaries_of(hg).nodes, mix(colours(hg.incidence(), start)))
    return pd.factorize(sums)[0]


def carried(hg: Hypergraph) -> list[Any]:
    """For each membership: the features of its hyperedge, its own, and its weight."""
    own, each, weights = hg.attributes
    return [None if own is None else own[hg.members.rows.numpy()], each, _column(weights)]


def means_by(ids: Any, count: int, parts: list[Any], weights: Any = None) -> list[Any]:
    """For each of the ``parts`` that is not None, the mean of its rows with each of the ``ids``."""
    sums = selection(ids, count).T if weights is None else selection(ids, count).T * weights
    means = sp.csr_array(sp.diags_array(1 / sums.sum(axis=1).clip(min=1e-30)) @ sums)
    return [means @ part for part in parts if part is not None]


def _column(weights: Any) -> Any:
    """Quantities are skewed, so their logarithm is read."""
    return None if weights is None else np.log1p(weights)[:, None]
