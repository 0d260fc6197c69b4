import torch
import torch.nn.functional as F

from hgzoo.models.ast import AST
from tests.helpers import affine, close, example, randomized


def pool(block, rows, counts):
    """One set, with the keys computed in full."""
    keys, values = affine(block.key, rows).chunk(2, 1), affine(block.value, rows).chunk(2, 1)
    heads = [
        q + (F.leaky_relu(k @ q, 0.2) + counts.log()).softmax(0) @ v if counts.any() else q
        for q, k, v in zip(block.seed.vectors, keys, values, strict=True)
    ]
    y = block.pooled_norm(torch.cat(heads))
    first, _, second = block.feed_forward
    return block.output_norm(y + affine(second, affine(first, y).relu()).relu())


def test_both_halves_equal_a_loop_over_the_sets():
    hg, h, w, x = example()
    net = randomized(AST(hidden_dim=6, heads=2).build_encoder(4, 3))
    hyperedges = torch.stack(
        [pool(net.layers[0].to_hyperedges, x, counts) for counts in h.T]
    ).relu()
    nodes = torch.stack(
        [pool(net.layers[0].to_nodes, hyperedges, counts) for counts in h * w]
    ).relu()
    close(net(hg, x), affine(net.last, nodes))
