"""Small inputs, and dense references that share no code with the package."""

import numpy as np
import torch
from hypothesis import strategies as st

from hgzoo import Dataset, Hypergraph

# Unequal sizes and degrees, a repeated hyperedge, a singleton, an empty one and an isolated node.
EDGES = [[0, 1, 2], [1, 2, 3, 4], [3, 5], [5, 3], [4], [], [0, 2, 3, 4, 5]]
WEIGHTS = [1.0, 2.0, 0.5, 1.0, 3.0, 1.0, 1.5]
NODES = 7


def example():
    """The hypergraph above, its dense incidence matrix and weights, and random features."""
    x = torch.randn(NODES, 4)
    hg = Hypergraph(EDGES, features=x, weights=WEIGHTS)
    return hg, incidence(EDGES, NODES), torch.tensor(WEIGHTS), x


def incidence(edges, num_nodes):
    h = torch.zeros(num_nodes, len(edges))
    for e, members in enumerate(edges):
        h[members, e] = 1
    return h


def inverse(values, exponent=1.0):
    return torch.tensor([float(v) ** -exponent if v > 0 else 0.0 for v in values])


def projection(h, w):
    """A + I for the 2-projection."""
    return (h @ torch.diag(w) @ h.T).fill_diagonal_(1)


def mean_over_neighbours(h, w):
    a = projection(h, w).fill_diagonal_(0)
    return torch.diag(inverse(a.sum(1))) @ a


def symmetric(a):
    scale = torch.diag(a.sum(1) ** -0.5)
    return scale @ a @ scale


def randomized(module):
    """With no parameter left at zero, a misplaced bias shows."""
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return module.eval()


def affine(linear, x):
    return x @ linear.weight + (0 if linear.bias is None else linear.bias)


def infomax_layer(encoder, operator, x):
    z = operator @ x @ encoder.first.linear.weight + encoder.first.bias
    return torch.prelu(z, encoder.activation.slope)


def cosines(a, b):
    return torch.cosine_similarity(a[:, None], b[None], dim=2)


def close(actual, expected, tolerance=1e-4):
    expected = torch.as_tensor(expected, dtype=actual.dtype)
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)


def planted_parts(seed=0, sparse=False):
    """90 nodes in 3 classes, which both the features and the hyperedges reveal in part."""
    rng = np.random.default_rng(seed)
    labels = np.arange(90) % 3
    edges = [3 * rng.choice(27, rng.integers(2, 6), replace=False) + e % 3 for e in range(60)]
    edges += [rng.choice(81, 3, replace=False) for _ in range(6)]
    if sparse:
        x = rng.random((90, 60)) < np.where(np.arange(60) % 3 == labels[:, None], 0.3, 0.04)
    else:
        x = rng.normal(size=(90, 9)) + 1.5 * (np.arange(9) % 3 == labels[:, None])
    return [edge.tolist() for edge in edges], x.astype(np.float32), labels


def planted(seed=0, sparse=False):
    edges, x, labels = planted_parts(seed, sparse)
    return Dataset(Hypergraph(edges, features=x), labels, name="planted", protocol="per-class:6")


@st.composite
def hypergraphs(draw, max_nodes=7):
    """(hyperedges, number of nodes, weights), with empty, repeated and zero-weight hyperedges."""
    n = draw(st.integers(1, max_nodes))
    edges = draw(st.lists(st.lists(st.integers(0, n - 1), unique=True), max_size=6))
    weights = [draw(st.sampled_from([0.0, 0.5, 1.0, 2.0])) for _ in edges]
    return edges, n, weights
