import math

import torch
import torch.nn.functional as F

from hgzoo import Hypergraph
from hgzoo.models.hypeboy import HypeBoy, smoother
from tests.helpers import EDGES, affine, close, cosines, example, inverse, randomized


def operator(h, w):
    degrees, sizes = h @ w, h.sum(0)
    scale = w * inverse(h.T @ degrees * inverse(sizes), 0.5) * inverse(sizes)
    alone = torch.diag((degrees == 0).float())
    return torch.diag(inverse(degrees, 0.5)) @ h @ torch.diag(scale) @ h.T + alone


def one_layer(net, p, x):
    initial = affine(net.first, x).relu()
    u, beta = 0.9 * p @ initial + 0.1 * initial, math.log(1.5)
    return (1 - beta) * u + beta * affine(net.mixers[0], u)


def test_a_view_has_its_own_degrees_and_keeps_the_nodes_it_uncovers(monkeypatch):
    hg, h, w, x = example()
    close(smoother(hg)(x), operator(h, w) @ x)
    monkeypatch.setattr(torch, "rand", lambda n: torch.tensor([0, 1, 0, 0, 0, 0, 0.0]))
    close(smoother(hg, 0.5)(x), operator(h, w * torch.tensor([0, 1, 0, 0, 1, 0, 0])) @ x)


def test_filling_asks_for_each_member_given_the_others():
    hg, z = example()[0], torch.randn(7, 5)
    loss = randomized(HypeBoy().build_objective(4, 5))
    misses = [
        -cosines(loss.set_head(z[members].sum(0) - z[v])[None], loss.node_head(z)).log_softmax(1)[
            0, v
        ]
        for members in EDGES
        for v in members
        if len(members) > 1
    ]
    close(loss.filling(hg, z), torch.stack(misses).mean())


def test_the_warm_up_equals_a_dense_reconstruction():
    hg, h, w, x = example()
    model, masked, p = HypeBoy(), torch.tensor([1, 5, 6]), operator(h, w)
    encoder, loss = randomized(model.build_encoder(4, 5)), randomized(model.build_objective(4, 5))
    z = one_layer(encoder, p, x.index_put([masked], loss.input_token))
    hidden = one_layer(loss.decoder, p, z.index_put([masked], loss.embedding_token))
    bias = loss.theta[:, -1] + 80 * F.normalize(x).mean(0)
    expected = 1 - F.cosine_similarity(x, hidden @ loss.theta[:, :-1].T + bias)[masked].mean()
    close(loss.reconstruction(encoder, smoother(hg), x, masked), expected)


def test_the_stages_take_their_shares_of_the_epochs():
    losses, hg = [], Hypergraph([[v, v + 1] for v in range(99)], features=torch.randn(100, 3))
    HypeBoy(epochs=5, warm_up=0.6).fit_encoder(hg, on_epoch=lambda e: losses.append(e.loss))
    assert [loss > 2 for loss in losses] == [False] * 3 + [True] * 2  # 1 − cos, then near ln 100
