import math

import torch

from hgzoo.models.simgrace import SimGRACE, perturbed, twin_loss
from tests.helpers import close, example, randomized


def test_the_positive_is_not_in_the_denominator():
    twin, z = torch.tensor([[2.0, 0], [0, 1]]), torch.tensor([[1.0, 0], [3, 4]])
    # Cosines: row 0 has 1 against 0.6, and row 1 has 0.8 against 0.
    close(twin_loss(twin, z, 0.5), ((0.6 - 1) + (0 - 0.8)) / 0.5 / 2)


def test_noise_scales_with_each_tensor_and_leaves_the_weights_alone():
    net = torch.nn.Sequential(torch.nn.Linear(200, 200, bias=False), torch.nn.PReLU())
    before = net[0].weight.detach().clone()
    twin = perturbed(net, eta=3.0)
    assert list(twin) == ["0.weight"]
    assert math.isclose((twin["0.weight"].detach() - before).std() / before.std(), 3, rel_tol=0.02)
    assert torch.equal(net[0].weight, before)


def test_the_twin_is_a_constant():
    hg, _, _, x = example()
    model = SimGRACE(eta=0, hidden_dim=5)
    encoder, loss = randomized(model.build_encoder(4, 5)), randomized(model.build_objective(4, 5))
    z = loss.head(encoder(hg, x))
    values = loss(encoder, hg, x), twin_loss(z.detach(), z, model.tau)
    close(*(torch.autograd.grad(value, encoder.last.bias)[0] for value in values))
