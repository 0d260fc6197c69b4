import pytest
import torch

from hgzoo.models.tfhnn import TFHNN
from tests.helpers import close, example, inverse, perceptron, randomized, symmetric


@pytest.mark.parametrize("width", [3, 9])  # S comes after the first product, and before it
def test_it_is_an_mlp_on_the_papers_polynomial(width):
    hg, h, w, x = example()
    net = randomized(TFHNN(hidden_dim=width, num_layers=3, steps=3, alpha=0.3).build_encoder(4, 2))
    p = symmetric(h @ torch.diag(w * inverse(h.sum(0))) @ h.T + torch.eye(7))
    s = 0.7**3 * p.matrix_power(3) + 0.3 * sum(0.7**k * p.matrix_power(k) for k in range(3))
    close(net(hg, x), perceptron(net.mlp, s @ x))
