from itertools import combinations, product

import pytest
import scipy.sparse as sp
import torch

from hgzoo import Hypergraph, InputError
from hgzoo.core import SparseMatrix
from hgzoo.models.thypergnn import THyperGNN
from hgzoo.nn import TMPHNConv
from hgzoo.nn.conv import tmphn_conv
from hgzoo.nn.conv.tmphn_conv import tensor_messages
from tests.helpers import EDGES, WEIGHTS, affine, close, example, randomized

SMALL = Hypergraph([[0, 1, 2], [1, 2, 3], [3, 4]])
X = torch.arange(1.0, 6)[:, None]


def listed_messages(x, order):
    """Lists the tuples, and every sample that the authors' code could draw of a large hyperedge."""

    def message(v, members):
        tuples = [t for t in product(members, repeat=order) if set(t) == set(members)]
        return len(members) / len(tuples) * sum(x[list(t[1:])].prod(0) for t in tuples if t[0] == v)

    m = x.clone()
    for v in range(len(x)):
        heard = []
        for weight, members in zip(WEIGHTS, EDGES, strict=True):
            if v in members:
                others = [u for u in members if u != v]
                samples = list(combinations(others, min(len(others), order - 1)))
                heard.append((weight, sum(message(v, [v, *s]) for s in samples) / len(samples)))
        if heard:
            m[v] = sum(w * own for w, own in heard) / sum(w for w, _ in heard)
    return m


def test_messages_have_their_worked_values():
    close(tensor_messages(SMALL, X, 3)[:, 0], [6, 7.5, 5, 83 / 6, 56 / 3])
    close(tensor_messages(SMALL, X, 5)[:2, 0], [19.2, 52.62])


@pytest.mark.parametrize("order", [2, 3, 4])
def test_the_network_reads_a_node_beside_its_message(order):
    hg, _, _, x = example()
    net = randomized(THyperGNN(hidden_dim=5, order=order).build_encoder(4, 3))
    [layer] = net.layers
    h = affine(layer.own, x) + affine(layer.others, listed_messages(x, order))
    close(net(hg, x), affine(net.last, h.relu()))


def test_sparse_features_give_sparse_messages_over_several_blocks_of_columns():
    x = SparseMatrix.from_scipy(sp.random_array((7, 600), density=0.2, rng=0))
    messages = tensor_messages(example()[0], x, 3)
    assert isinstance(messages, SparseMatrix)
    close(messages.to_dense(), listed_messages(x.to_dense(), 3))


def test_messages_are_kept_until_the_features_or_the_hypergraph_change(monkeypatch):
    calls, layer, x = [], randomized(TMPHNConv(1, 2)), X.clone()
    monkeypatch.setattr(
        tmphn_conv, "tensor_messages", lambda *own: calls.append(1) or tensor_messages(*own)
    )
    close(layer(SMALL, x), layer(SMALL, x))
    assert len(calls) == 1
    close(layer(SMALL, x.mul_(2)), layer(SMALL, 2 * X))
    x.numpy()[:] *= 2
    close(layer(SMALL, x), layer(SMALL, 4 * X))
    other = Hypergraph([[0, 4]], num_nodes=5)
    close(layer(other, x), layer(other, 4 * X))


def test_very_wide_sparse_features_are_refused():
    x = SparseMatrix.from_scipy(sp.csr_array((5, 300_000_000)))
    with pytest.raises(InputError, match="1,500,000,000 places"):
        tensor_messages(SMALL, x, 3)
