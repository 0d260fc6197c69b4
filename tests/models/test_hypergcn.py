from itertools import combinations

import pytest
import torch

from hgzoo import Hypergraph
from hgzoo.nn.conv.hypergcn_conv import HyperGCNConv, Reduction, extremes, fixed_direction
from tests.helpers import EDGES, NODES, WEIGHTS, close, example, randomized, symmetric


def dense(signal, mediators):
    a = torch.eye(NODES)
    for members, weight in zip(EDGES, WEIGHTS, strict=True):
        if len(members) < 2:
            continue
        ends = {min(members, key=signal.__getitem__), max(members, key=signal.__getitem__)}
        pairs = [p for p in combinations(members, 2) if len(ends & {*p}) >= (1 if mediators else 2)]
        for u, v in pairs:
            a[[u, v], [v, u]] += weight / (len(pairs) if mediators else len(members))
    return symmetric(a)


@pytest.mark.parametrize("mediators", [True, False])
def test_the_reduction_equals_the_graph_written_out(mediators):
    hg, *_ = example()
    signal = torch.tensor([3.0, -1, 0.5, 7, -4, 2, 9])
    close(Reduction(hg, signal, mediators) @ torch.eye(NODES), dense(signal, mediators))


def test_tied_members_still_give_two_extremes():
    assert extremes(Hypergraph([[0, 1, 2], [1, 2]]), torch.zeros(3)).tolist() == [1, 0, 1, 1, 1]


@pytest.mark.parametrize("fast", [True, False])
def test_the_signal_is_the_features_if_fast_and_else_the_layers_own(fast):
    hg, _, _, x = example()
    conv = randomized(HyperGCNConv(4, 3, mediators=True, fast=fast))
    z = x @ conv.linear.weight
    signal = x @ fixed_direction(hg, 4) if fast else z @ fixed_direction(hg, 3)
    close(conv(hg, x), dense(signal, True) @ z + conv.bias)
