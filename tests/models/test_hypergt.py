import math

import pytest
import torch

import hgzoo
from hgzoo import Hypergraph
from hgzoo.nn import HyperGTConv
from hgzoo.nn.conv.hypergt_conv import structure_loss
from hgzoo.nn.kernel_attention import RandomFeatures, attend, orthogonal_gaussian
from hgzoo.testing.examples import planted
from tests.helpers import EDGES, NODES, affine, close, example, inverse, randomized

SMALL = [[0, 1, 2], [1, 2, 3], [3, 4]]


def dense_attention(layer, z):
    """The authors' φ, with their shifts and floor, and the matrix that the layer never forms."""

    def phi(rows, is_query):
        rows = rows / (layer.tau**2 * z.shape[1]) ** 0.25
        along = rows @ layer.phi.directions.T
        shift = along.amax(1, keepdim=True) if is_query else along.max()
        return (along - rows.square().sum(1, keepdim=True) / 2 - shift).exp() + 1e-6

    a = phi(affine(layer.query, z), True) @ phi(affine(layer.key, z), False).T
    return a / a.sum(1, keepdim=True)


def test_tokens_start_from_features_and_position_and_pass_through_dense_attention():
    hg, h, w, x = example()
    network = hgzoo.create_network("hypergt", hg, 3, hidden_dim=6, tau=4.0)
    net = randomized(network.encoder)
    features = affine(net.first, x)
    nodes = features + affine(net.node_position, h * w)
    hyperedges = inverse(h.sum(0))[:, None] * (h.T @ features) + affine(net.hyperedge_position, h.T)
    z = torch.nn.functional.elu(net.norm(torch.cat([nodes, hyperedges])))
    for layer in net.layers:
        z = layer.norm(z + affine(layer.out, dense_attention(layer, z) @ affine(layer.value, z)))
    close(net(hg, x), affine(net.last, z[:NODES]), 1e-3)


def test_many_random_features_give_the_softmax():
    q, k, v = 0.4 * torch.randn(3, 6, 4)
    estimate = attend(*RandomFeatures(4, 40_000, tau=0.5).eval()(q, k), v)
    close(estimate, (q @ k.T / (0.5 * 2)).softmax(1) @ v, 0.01)


def test_directions_are_orthogonal_within_a_block():
    omega = orthogonal_gaussian(7, 4)
    for block in omega.split(4):
        close((block @ block.T).fill_diagonal_(0), torch.zeros(len(block), len(block)))


def test_each_draw_is_normalised_on_its_own():
    (q, k), v, weights = torch.rand(2, 5, 3), torch.randn(5, 4), torch.rand(2, 5)
    matrices = [(q @ k.T) * weight for weight in weights]
    close(attend(q, k, v, weights), sum(a / a.sum(1, keepdim=True) @ v for a in matrices) / 2)


def test_even_attention_over_eight_tokens_has_the_loss_half_of_ln_8():
    layer = HyperGTConv(4).eval()
    for parameter in [*layer.query.parameters(), *layer.key.parameters()]:
        torch.nn.init.zeros_(parameter)
    close(structure_loss(Hypergraph(SMALL), *layer.tokens(torch.randn(8, 4))[1:]), math.log(8) / 2)


def test_the_structure_loss_reads_a_hyperedges_attention_to_its_members():
    hg, (q, k) = example()[0], torch.rand(2, NODES + len(EDGES), 3)
    logs = ((q @ k.T) / (q @ k.T).sum(1, keepdim=True)).log()
    total = logs.diag()[:NODES].sum()
    total += sum(logs[e, [e, *members]].mean() for e, members in enumerate(EDGES, start=NODES))
    close(structure_loss(hg, q, k), -total / (hg.num_memberships + len(q)))


def test_it_refuses_other_hyperedges_than_those_of_its_fit():
    data = planted()
    model, hg = hgzoo.create_model("hypergt", epochs=1).fit(data, data.split()), data.hypergraph
    with pytest.raises(hgzoo.InputError, match="hyperedges"):
        model.predict(hg.restricted(range(5)))
    with pytest.raises(hgzoo.InputError, match="parameters for each node and hyperedge"):
        model.fit(data, data.split(), task="hyperedge-prediction")
