import pytest
import scipy.sparse as sp
import torch

from hgzoo import Hypergraph, InputError
from hgzoo.nn.conv.hypersage_conv import HyperSAGEConv, self_plus_power_means
from tests.helpers import EDGES, WEIGHTS, close, example, randomized


@pytest.mark.parametrize("p", [0.5, 1.0, 3.0])
def test_the_layer_equals_a_loop_over_memberships(p):
    hg, _, _, x = example()
    x, conv = x.relu() + torch.eye(7, 4).flip(0), randomized(HyperSAGEConv(4, 3, p=p))
    y = x.clone()
    for members, weight in zip(EDGES, WEIGHTS, strict=True):
        for v in members:
            if others := [u for u in members if u != v]:
                y[v] += weight * (x[others] ** p).mean(0) ** (1 / p)
    close(conv(hg, x), y / y.sum(1, keepdim=True) @ conv.linear.weight + conv.bias)


def test_negative_features_keep_their_sign():
    y = self_plus_power_means(Hypergraph([[0, 1, 2]]), torch.tensor([[0.0], [-1], [-7]]), 2)
    close(y[0], [-5])


def test_a_power_mean_refuses_sparse_features_that_would_not_fit():
    hg = Hypergraph([range(10_000)], features=sp.eye_array(10_000))
    with pytest.raises(InputError, match="100,000,000 values"):
        HyperSAGEConv(10_000, 1, p=2)(hg, hg.inputs)
