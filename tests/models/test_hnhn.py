import torch

from hgzoo.nn.conv.hnhn_conv import HNHNConv
from tests.helpers import affine, close, example, inverse, randomized


def test_members_count_by_degree_and_hyperedges_by_size():
    hg, h, w, x = example()
    conv = randomized(HNHNConv(4, 3, state_dim=5, alpha=-1.5, beta=-0.5))
    members = h.T @ torch.diag(inverse(h @ w, 0.5))
    hyperedges = h @ torch.diag(w * inverse(h.sum(0), 1.5))
    p_e, p_v = (inverse(m.sum(1))[:, None] * m for m in (members, hyperedges))
    close(conv(hg, x), affine(conv.to_node, p_v @ affine(conv.to_hyperedge, p_e @ x).relu()))
