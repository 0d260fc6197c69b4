"""The hypergraph and its sparse operators."""

from hgzoo.core.adjacency import (
    adjacency,
    neighbour_degrees,
    neighbour_mean,
    neighbours,
    normalized_adjacency,
    other_members,
)
from hgzoo.core.devices import CPU, creating_on, find_device, moved
from hgzoo.core.hypergraph import Hypergraph, Origin, derived
from hgzoo.core.kernels import padded
from hgzoo.core.pattern import Pattern, divisor, reordering
from hgzoo.core.projection import RoundTrip, power
from hgzoo.core.propagation import (
    Attention,
    aggregator,
    mean_to_hyperedges,
    mean_to_nodes,
    memberships_to_nodes,
    softmax_to_hyperedges,
    softmax_to_nodes,
    sum_to_hyperedges,
    sum_to_nodes,
)
from hgzoo.core.sampling import NeighbourSampler, inherited, whole_sizes
from hgzoo.core.sparse import Features, SparseMatrix, row_norms, to_host

__all__ = [
    "CPU",
    "Attention",
    "Features",
    "Hypergraph",
    "NeighbourSampler",
    "Origin",
    "Pattern",
    "RoundTrip",
    "SparseMatrix",
    "adjacency",
    "aggregator",
    "creating_on",
    "derived",
    "divisor",
    "find_device",
    "inherited",
    "mean_to_hyperedges",
    "mean_to_nodes",
    "memberships_to_nodes",
    "moved",
    "neighbour_degrees",
    "neighbour_mean",
    "neighbours",
    "normalized_adjacency",
    "other_members",
    "padded",
    "power",
    "reordering",
    "row_norms",
    "softmax_to_hyperedges",
    "softmax_to_nodes",
    "sum_to_hyperedges",
    "sum_to_nodes",
    "to_host",
    "whole_sizes",
]
