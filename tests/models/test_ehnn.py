import math

import torch

from hgzoo import Hypergraph
from hgzoo.models.ehnn import EHNN
from hgzoo.nn import EHNNConv
from tests.helpers import EDGES, WEIGHTS, affine, close, example, randomized


def test_without_mlps_it_adds_the_overall_mean_to_the_local_one_twice():
    layer = EHNNConv(1).eval()
    for parameter in layer.parameters():
        torch.nn.init.zeros_(parameter)
    hg = EHNN().prepare(Hypergraph([[0, 1, 2], [1, 2, 3], [3, 4]]))
    # The sets' states are 3 plus their means: 5, 6, 7.5 and 4 to 8, whose mean is 6.0625.
    expected = [6.0625 + own for own in (9 / 2, 16 / 3, 17 / 3, 20.5 / 3, 15.5 / 2)]
    close(layer(hg, torch.arange(1.0, 6)[:, None])[:, 0], expected)


def test_each_mlp_is_told_its_overlap_or_size():
    (hg, _, _, x), layer = example(), randomized(EHNNConv(4))

    def pe(k):
        return torch.tensor([math.sin(k), math.cos(k), math.sin(k / 100), math.cos(k / 100)])

    def r(block, z, k=None):
        h = affine(block.first, block.norm(z)) + (0 if k is None else pe(k) @ block.order.weight)
        return z + affine(block.rest[0], h.relu())

    z, u = r(layer.r1, x), {}
    for e, members in enumerate(EDGES):
        if size := len(members):
            h = r(layer.r2, z.mean(0), 0) + r(layer.r2, z[members].mean(0), 1)
            h = r(layer.r3, h, size) + layer.size_bias(pe(size))
            u[e] = r(layer.r4, h.relu(), size)

    def mean(chosen):
        total = sum((WEIGHTS[e] * u[e] for e in chosen), torch.zeros(4))
        return total / (sum(WEIGHTS[e] for e in chosen) or 1)

    local = torch.stack([mean([e for e in u if v in EDGES[e]]) for v in range(7)])
    expected = r(layer.r6, r(layer.r5, mean(u), 0) + r(layer.r5, local, 1)) + layer.bias
    close(layer(hg, x), expected, 1e-3)


def test_the_hypergraphs_of_a_batch_do_not_see_each_other():
    parts, layer = [example()[0], example()[0]], randomized(EHNNConv(4))
    batch = Hypergraph.batch(parts)
    close(layer(batch, batch.features), torch.cat([layer(hg, hg.features) for hg in parts]), 1e-3)
