import torch

from hgzoo import Hypergraph
from hgzoo.models.unigencoder import UniGEncoder
from tests.helpers import affine, close, randomized


def test_the_mlp_sees_a_row_for_each_hyperedge_and_each_node():
    model, x = UniGEncoder(hidden_dim=5), torch.randn(4, 2)
    net = randomized(model.build_encoder(2, 3))
    rows = torch.cat([torch.stack([x[:3].mean(0), x[1:3].mean(0)]), x])
    big, small, *own = affine(net.rest[0], affine(net.first, rows).relu())
    expected = [(big + own[0]) / 2, (big + small + own[1]) / 3, (big + small + own[2]) / 3, own[3]]
    close(net(model.prepare(Hypergraph([[0, 1, 2], [1, 2]], 4)), x), torch.stack(expected))
