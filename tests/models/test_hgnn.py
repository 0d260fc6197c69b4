import torch
from hypothesis import given

from hgzoo import Hypergraph
from hgzoo.nn.conv.hgnn_conv import HGNNConv, smoothing
from tests.helpers import affine, close, example, hypergraphs, inverse, randomized


def test_the_bias_is_smoothed_too():
    hg, h, w, x = example()
    conv, scale = randomized(HGNNConv(4, 3)), torch.diag(inverse(h @ w, 0.5))
    g = scale @ h @ torch.diag(w * inverse(h.sum(0))) @ h.T @ scale
    close(conv(hg, x), g @ affine(conv.linear, x))


@given(hypergraphs())
def test_g_is_symmetric_with_eigenvalues_in_0_1_and_keeps_the_root_degrees(case):
    edges, n, weights = case
    hg = Hypergraph(edges, n, weights=weights)
    g = smoothing(hg) @ torch.eye(n)
    close(g, g.T)
    close(g @ hg.node_degrees.sqrt(), hg.node_degrees.sqrt())
    assert ((torch.linalg.eigvalsh(g) - 0.5).abs() < 0.5 + 1e-5).all()
