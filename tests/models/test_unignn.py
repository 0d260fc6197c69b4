import math

import pytest
import torch
import torch.nn.functional as F

from hgzoo.models.unignn import UniGNN
from hgzoo.nn import UniGATConv, UniGCNConv, UniGINConv, UniSAGEConv
from tests.helpers import affine, close, example, inverse, randomized


def mean(h):
    return inverse(h.sum(0))[:, None] * h.T


def normalized(h, w):
    degree = h @ w
    return inverse(degree, 0.5)[:, None] * (h * w * inverse(mean(h) @ degree, 0.5)) @ mean(h)


@pytest.mark.parametrize("use_norm", [False, True])
@pytest.mark.parametrize(
    ("layer", "formula"),
    [
        (UniSAGEConv, lambda conv, h, w, z: z + (h * w) @ mean(h) @ z),
        (UniGINConv, lambda conv, h, w, z: (1 + conv.epsilon) * z + (h * w) @ mean(h) @ z),
        (UniGCNConv, lambda conv, h, w, z: normalized(h, w) @ z),
    ],
)
def test_linear_variants(layer, formula, use_norm):
    hg, h, w, x = example()
    conv = randomized(layer(4, 3, use_norm=use_norm))
    expected = formula(conv, h, w, x @ conv.linear.weight)
    close(conv(hg, x), F.normalize(expected) if use_norm else expected)


def test_unigat_attends_over_a_nodes_hyperedges():
    hg, h, w, x = example()
    conv, heads = randomized(UniGATConv(4, 6, use_norm=False, heads=2, dropout=0.5)), []
    for k, e in enumerate((mean(h) @ x @ conv.linear.weight).chunk(2, dim=1)):
        mass = h * w * F.leaky_relu(e @ conv.scores.vectors[k], 0.2).exp().detach()
        heads.append(inverse(mass.sum(1))[:, None] * mass @ e)
    close(conv(hg, x), torch.cat(heads, 1))


@pytest.mark.parametrize("use_norm", [False, True])
def test_unigcnii_returns_to_its_first_layer(use_norm):
    hg, h, w, x = example()
    model = UniGNN(variant="gcnii", hidden_dim=5, num_layers=3, use_norm=use_norm)
    net = randomized(model.build_encoder(4, 3))
    state = first = affine(net.first, x).relu()
    for depth in (1, 2, 3):
        beta = math.log(0.5 / depth + 1)
        mix = (1 - beta) * torch.eye(5) + beta * net.mixers[depth - 1].weight
        smooth = normalized(h, w) @ state
        state = ((0.9 * (F.normalize(smooth) if use_norm else smooth) + 0.1 * first) @ mix).relu()
    close(net(hg, x), affine(net.last, state))
