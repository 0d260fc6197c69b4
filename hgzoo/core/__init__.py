"""The hypergraph and its sparse operators."""

from hgzoo.core.adjacency import (
    adjacency,
    neighbour_degrees,
    neighbour_mean,
    neighbours,
    normalized_adjacency,
)
from hgzoo.core.hypergraph import Hypergraph, derived
from hgzoo.core.projection import RoundTrip, power
from hgzoo.core.propagation import (
    Attention,
    aggregator,
    mean_to_hyperedges,
    mean_to_nodes,
    softmax_to_hyperedges,
    softmax_to_nodes,
    sum_to_hyperedges,
    sum_to_nodes,
)
from hgzoo.core.sparse import Features, Pattern, SparseMatrix, divisor, padded

__all__ = [
    "Attention",
    "Features",
    "Hypergraph",
    "Pattern",
    "RoundTrip",
    "SparseMatrix",
    "adjacency",
    "aggregator",
    "derived",
    "divisor",
    "mean_to_hyperedges",
    "mean_to_nodes",
    "neighbour_degrees",
    "neighbour_mean",
    "neighbours",
    "normalized_adjacency",
    "padded",
    "power",
    "softmax_to_hyperedges",
    "softmax_to_nodes",
    "sum_to_hyperedges",
    "sum_to_nodes",
]
