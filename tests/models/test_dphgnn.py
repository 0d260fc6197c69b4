import torch
from torch.nn.functional import elu, leaky_relu

from hgzoo import Hypergraph
from hgzoo.models.dphgnn import DPHGNN, clique_walk
from hgzoo.nn import DPHGNNConv
from hgzoo.nn.conv.dphgnn_conv import output_operator
from hgzoo.nn.conv.hypergcn_conv import reduction_of_features
from tests.helpers import EDGES, affine, close, example, inverse, projection, randomized, symmetric

SMALL = Hypergraph([[0, 1, 2], [1, 2, 3], [3, 4]])


def by_row_sums(a):
    return inverse(a.detach().sum(1))[:, None] * a


def test_the_clique_graph_counts_shared_hyperedges():
    close((clique_walk(SMALL) @ torch.eye(5)).diag(), [1 / 3, 1 / 5, 1 / 5, 1 / 4, 1 / 2])


def test_the_last_operator_divides_by_the_root_of_the_mean_degree():
    # Node 0 has one hyperedge, with the mean 2 and the mean degree 5/3.
    y = output_operator(SMALL) @ torch.arange(1.0, 6)[:, None]
    close(y[:, 0], [2 / (5 / 3) ** 0.5, 2.5954, 2.5954, 4.0981, 3.6742])


def test_fusion_pools_members_by_attention_and_joins_the_stars_row():
    (hg, h, w, x), s, layer = example(), torch.randn(7, 4), randomized(DPHGNNConv(4))
    f = affine(layer.values, x)
    scores = leaky_relu(f @ layer.score.vectors[0], 0.2)
    pooled = torch.stack([scores[members].softmax(0) @ f[members] for members in EDGES])
    y = affine(layer.fuse, torch.cat([elu(pooled), s], dim=1))
    close(layer(hg, x, s), elu(by_row_sums(h * w) @ y) + affine(layer.skip, x))


def test_three_views_and_their_laplacians_attend_beside_the_spectral_view():
    hg, h, w, x = example()
    net = randomized(DPHGNN(hidden_dim=3).build_encoder(4, 2))
    star = torch.zeros(14, 14)
    star[:7, 7:], star[7:, :7] = h * w, h.T
    walks = [reduction_of_features(hg, True) @ torch.eye(7), by_row_sums(projection(h, w))]
    walks, views = [*walks, by_row_sums(star)], []
    for view, p in zip([net.mediators, net.clique, net.star], walks, strict=True):
        a, rows = torch.eye(len(p)) + p, torch.cat([x, torch.zeros(len(p) - 7, 4)])
        views.append(affine(view.second, a @ affine(view.first, a @ rows).relu()))

    def attention(block, q, k, v):
        q, k = block.phi(affine(block.query, q[:7]), affine(block.key, k[:7]))
        return by_row_sums(q @ k.T) @ affine(block.value, v[:7])

    spatial = attention(net.spatial, *views)
    spectral = attention(net.spectral, *(g - p @ g for g, p in zip(views, walks, strict=True)))
    a = (h * w * inverse(h.sum(0))) @ h.T + torch.eye(7)
    rough = x - (symmetric(a) + by_row_sums(a)) @ x / 2
    u = (affine(net.smooth, symmetric(a) @ x) + affine(net.rough, rough)).relu()
    z = affine(net.mix, torch.cat([spatial, spectral, u], dim=1))
    close(net.embed(hg, x), net.fusion(hg, z, views[2][7:]), 1e-3)
