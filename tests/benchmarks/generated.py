"""Hypergraphs of any size with planted classes."""

import numpy as np

import hgzoo

CLASSES = 5


def planted(num_nodes, seed=0):
    """32 dense features and five memberships a node.

    One hyperedge holds a random fifth of the nodes. The others have five members, each from the
    hyperedge's own class with probability 0.7 and else from any.
    """
    rng, labels = np.random.default_rng(seed), np.arange(num_nodes) % CLASSES
    shape = (num_nodes * 24 // 25, 5)
    own = rng.integers(CLASSES, size=(shape[0], 1))
    classes = np.where(rng.random(shape) < 0.7, own, rng.integers(CLASSES, size=shape))
    edges = (CLASSES * rng.integers(num_nodes // CLASSES, size=shape) + classes).tolist()
    edges.append(rng.choice(num_nodes, num_nodes // 5, replace=False).tolist())
    centres = 0.25 * rng.standard_normal((CLASSES, 32), np.float32)
    x = centres[labels] + rng.standard_normal((num_nodes, 32), np.float32)
    return hgzoo.Dataset(hgzoo.Hypergraph(edges, features=x), labels, name=f"planted-{num_nodes}")
