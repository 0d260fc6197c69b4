import pytest
import torch
import torch.nn.functional as F

from hgzoo.models.mvgrl import MVGRL
from hgzoo.nn.conv.diffusion_conv import PageRankDiffusion
from tests.helpers import close, example, infomax_layer, projection, randomized, symmetric


def exact_diffusion(h, w, alpha):
    return alpha * torch.linalg.inv(torch.eye(7) - (1 - alpha) * symmetric(projection(h, w)))


@pytest.mark.parametrize("steps", [1, 4, 7, 15])
def test_the_series_is_within_its_stated_error_of_the_inverse(steps):
    hg, h, w, _ = example()
    error = PageRankDiffusion(hg, alpha=0.2, steps=steps) @ torch.eye(7) - exact_diffusion(
        h, w, 0.2
    )
    assert torch.linalg.matrix_norm(error, 2) < 2**-steps


def test_the_gradient_is_that_of_the_inverse():
    hg, h, w, x = example()
    diffused = PageRankDiffusion(hg, alpha=0.2, steps=20) @ x.requires_grad_()
    close(torch.autograd.grad(diffused, x, x.cos())[0], exact_diffusion(h, w, 0.2).T @ x.cos())


def test_each_view_is_scored_against_the_others_summary(monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda n: torch.arange(n).roll(2))
    hg, h, w, x = example()
    model = MVGRL(alpha=0.4, steps=20)
    encoder, loss = randomized(model.build_encoder(4, 5)), randomized(model.build_objective(4, 5))
    views = (
        (encoder.local, symmetric(projection(h, w))),
        (encoder.diffused, exact_diffusion(h, w, 0.4)),
    )
    z1, z2 = (infomax_layer(*view, x) for view in views)
    fake1, fake2 = (infomax_layer(*view, x.roll(2, 0)) for view in views)

    def f(z, other):
        return (
            z @ loss.discriminator.form.weight.T @ other.mean(0).sigmoid() + loss.discriminator.bias
        )

    scores = torch.cat([f(z2, z1), f(z1, z2), f(fake2, z1), f(fake1, z2)])
    expected = F.binary_cross_entropy_with_logits(scores, torch.tensor([1.0] * 14 + [0.0] * 14))
    close(encoder(hg, x), z1 + z2)
    close(loss(encoder, hg, x), expected)
