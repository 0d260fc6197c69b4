"""Layers and losses that models share, and the propagation verbs of :mod:`hgzoo.core`."""

from hgzoo.core import (
    mean_to_hyperedges,
    mean_to_nodes,
    memberships_to_nodes,
    softmax_to_hyperedges,
    softmax_to_nodes,
    sum_to_hyperedges,
    sum_to_nodes,
)
from hgzoo.nn.attention import (
    GATConv,
    HeadScores,
    check_heads,
    drop_attention,
    leaky_relu,
    neighbour_attention,
)
from hgzoo.nn.contrast import (
    MembershipContrast,
    info_nce,
    mean_or_zero,
    negative_sums,
    sample_rows,
    unit_rows,
)
from hgzoo.nn.convolutions import (
    Convolution,
    InitialResidual,
    Operator,
    Restarted,
    chebyshev_sum,
    random_walk,
)
from hgzoo.nn.infomax import Discriminator, InfomaxEncoder, summarize
from hgzoo.nn.layers import Dense, Encoder, Linear, Stack, project, projection_head
from hgzoo.nn.perceptron import NormalizedLinear, Perceptron
from hgzoo.nn.pointwise import ELU, PReLU, dropout, elu, relu_dropout
from hgzoo.nn.reconstruction import reconstruction_cosines
from hgzoo.nn.scaling import FeatureScaler, Normalization

__all__ = [
    "ELU",
    "Convolution",
    "Dense",
    "Discriminator",
    "Encoder",
    "FeatureScaler",
    "GATConv",
    "HeadScores",
    "InfomaxEncoder",
    "InitialResidual",
    "Linear",
    "MembershipContrast",
    "Normalization",
    "NormalizedLinear",
    "Operator",
    "PReLU",
    "Perceptron",
    "Restarted",
    "Stack",
    "chebyshev_sum",
    "check_heads",
    "drop_attention",
    "dropout",
    "elu",
    "info_nce",
    "leaky_relu",
    "mean_or_zero",
    "mean_to_hyperedges",
    "mean_to_nodes",
    "memberships_to_nodes",
    "negative_sums",
    "neighbour_attention",
    "project",
    "projection_head",
    "random_walk",
    "reconstruction_cosines",
    "relu_dropout",
    "sample_rows",
    "softmax_to_hyperedges",
    "softmax_to_nodes",
    "sum_to_hyperedges",
    "sum_to_nodes",
    "summarize",
    "unit_rows",
]
