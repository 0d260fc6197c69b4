import math

import torch

import hgzoo
from hgzoo.models.unigcnii import UniGCNII
from hgzoo.testing.examples import planted
from tests.helpers import affine, close, example, inverse, randomized


def test_each_layer_returns_to_the_first_by_alpha():
    hg, h, w, x = example()
    net = randomized(UniGCNII(hidden_dim=5, alpha=0.3).build_encoder(4, 3))
    degrees, shares = h @ w, inverse(h.sum(0))
    scale = w * shares * inverse(shares * (degrees @ h), 0.5)
    p = torch.diag(inverse(degrees, 0.5)) @ h @ torch.diag(scale) @ h.T
    z = initial = affine(net.first, x).relu()
    for depth, mixer in enumerate(net.mixers, start=1):
        u, beta = 0.7 * p @ z + 0.3 * initial, math.log(1 + 0.5 / depth)
        z = ((1 - beta) * u + beta * u @ mixer.weight).relu()
    close(net(hg, x), affine(net.last, z))


def test_it_is_unignns_variant_under_a_name_of_its_own():
    data, settings = planted(), {"epochs": 5, "dropout": 0.4, "use_norm": False}
    models = [
        hgzoo.create_model("unigcnii", **settings),
        hgzoo.create_model("unignn", variant="gcnii", **settings),
    ]
    own, variant = (m.fit(data, data.split()).predict_proba(data.hypergraph) for m in models)
    assert (own == variant).all()
