import pytest
import torch
import torch.nn.functional as F

from hgzoo.core import SparseMatrix
from hgzoo.models.graphmae import GraphMAE
from tests.helpers import close, example, projection, randomized


@pytest.mark.parametrize("offset", [0, 80])
@pytest.mark.parametrize("sparse", [False, True])
def test_the_loss_equals_that_of_a_dense_reconstruction(sparse, offset, monkeypatch):
    hg, h, w, x = example()
    x[5] = 0
    model = GraphMAE(heads=2, hidden_dim=6, gamma=2, starts_at_mean=offset > 0)
    encoder, loss = randomized(model.build_encoder(4, 6)), randomized(model.build_objective(4, 6))
    masked = torch.tensor([1, 2, 5, 6])
    monkeypatch.setattr(loss, "draw", lambda n: (masked, torch.tensor([0, 7, 4, 3, 4, 7, 7])))

    shown = x.clone()
    shown[masked], shown[2] = loss.token.detach(), x[4]
    u = encoder(hg, shown) @ loss.to_decoder.weight
    u[masked] = 0
    z, (target, source) = u @ loss.decoder.theta[:, :-1].T, loss.decoder.vectors
    scores = F.leaky_relu((z @ target)[:, None] + z @ source, 0.2) + projection(h, w).log()
    rebuilt = scores.softmax(1) @ z + loss.decoder.theta[:, -1] + offset * F.normalize(x).mean(0)
    expected = (1 - F.cosine_similarity(x, rebuilt))[masked].square().mean()
    close(loss(encoder, hg, SparseMatrix.from_scipy(x.numpy()) if sparse else x), expected)


def test_a_new_decoder_has_no_bias():
    theta = GraphMAE().build_objective(4, 8).decoder.theta
    assert theta[:, :-1].all()
    assert not theta[:, -1].any()


@pytest.mark.parametrize(("n", "count", "tokens"), [(100, 50, 45), (5, 2, 2), (1, 1, 1)])
def test_the_shares_that_are_masked_and_replaced(n, count, tokens):
    masked, shown = GraphMAE(replace_rate=0.1).build_objective(4, 8).draw(n)
    assert (len(masked.unique()), (shown[masked] == n).sum()) == (count, tokens)
    assert all(shown[v] == v for v in range(n) if v not in masked)


def test_the_learning_rate_falls_along_a_cosine():
    model = GraphMAE(lr=0.1, epochs=6)
    assert [model.lr_at(epoch) for epoch in (0, 2, 3)] == pytest.approx([0.1, 0.075, 0.05])
