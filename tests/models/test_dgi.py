import pytest
import torch
import torch.nn.functional as F

from hgzoo.models.dgi import DGI
from tests.helpers import close, example, infomax_layer, projection, randomized, symmetric


@pytest.mark.parametrize("width", [3, 5])  # narrower than the features, and wider
def test_the_loss_is_cross_entropy_between_true_and_shuffled_nodes(width, monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda n: torch.arange(n).roll(2))
    hg, h, w, x = example()
    encoder, loss = (
        randomized(DGI().build_encoder(4, width)),
        randomized(DGI().build_objective(4, width)),
    )

    def encode(x):
        return infomax_layer(encoder, symmetric(projection(h, w)), x)

    summary = encode(x).mean(0).sigmoid()
    scores = (
        torch.cat([encode(x), encode(x.roll(2, 0))]) @ loss.discriminator.form.weight.T @ summary
        + loss.discriminator.bias
    )
    expected = F.binary_cross_entropy_with_logits(scores, torch.tensor([1.0] * 7 + [0.0] * 7))
    close(encoder(hg, x), encode(x))
    close(loss(encoder, hg, x), expected)
