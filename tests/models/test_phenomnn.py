import torch

from hgzoo.models.phenomnn import PhenomNN
from tests.helpers import affine, close, example, inverse, randomized, symmetric


def parts(steps, alpha):
    hg, h, w, x = example()
    model = PhenomNN(hidden_dim=5, lambda0=2, lambda1=3, alpha=alpha, steps=steps)
    net = randomized(model.build_encoder(4, 2))
    clique, star = (h @ torch.diag(v) @ h.T + torch.eye(7) for v in (w, w * inverse(h.sum(0))))
    return (
        net.embed(hg, x),
        2 * symmetric(clique) + 3 * symmetric(star),
        affine(net.first, x).relu(),
    )


def test_two_steps_follow_the_update():
    actual, a, initial = parts(steps=2, alpha=0.4)
    y = initial
    for _ in range(2):
        y = 0.6 * y + 0.4 * torch.diag(1 / (a.sum(1) + 1)) @ (a @ y + initial)
    close(actual, y)


def test_many_steps_reach_the_minimum_of_the_energy():
    actual, a, initial = parts(steps=200, alpha=1)
    close(actual, torch.linalg.solve(torch.diag(a.sum(1)) - a + torch.eye(7), initial))
