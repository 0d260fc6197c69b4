import torch
import torch.nn.functional as F

from hgzoo import Hypergraph
from hgzoo.nn import GATConv
from tests.helpers import close, example, projection, randomized


def test_each_head_equals_dense_attention():
    hg, h, w, x = example()
    conv = randomized(GATConv(4, 6, heads=2, dropout=0.5, max_pairs=1000))
    heads = []
    for k, z in enumerate((x @ conv.linear.weight).chunk(2, dim=1)):
        scores = (z @ conv.target.vectors[k])[:, None] + z @ conv.source.vectors[k]
        heads.append((F.leaky_relu(scores, 0.2) + projection(h, w).log()).softmax(1) @ z)
    close(conv(hg, x), torch.cat(heads, 1) + conv.bias)


def test_sampled_neighbours_approach_the_exact_output():
    hg = Hypergraph([range(200), range(150, 300)], features=torch.randn(300, 4))
    conv = GATConv(4, 6, heads=2, dropout=0, max_pairs=1)
    outputs = []
    for conv.max_pairs in (1, 10_000, 60_000, 200 * 199 + 150 * 149, 10**9):
        outputs.append(conv(hg, hg.features))
    errors = [(y - outputs[-1]).abs().mean() for y in outputs]
    assert errors[0] > 2 * errors[1] > 4 * errors[2] > errors[3] == 0
