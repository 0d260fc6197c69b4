import math

import pytest
import torch
import torch.nn.functional as F

from hgzoo import Hypergraph
from hgzoo.nn import MembershipContrast, contrast, info_nce, negative_sums, sample_rows
from tests.helpers import close, cosines, randomized

U = torch.tensor([[1.0, 0], [0, 1], [1, 1]])
V = torch.tensor([[1.0, 1], [0, 2], [-1, 1]])


def test_info_nce_on_worked_values():
    close(info_nce(U, V, 0.5, same_view=True), 1.665771)
    close(info_nce(U, V, 0.5), 1.179418)


@pytest.mark.parametrize("tau", [0.005, 0.02, 1.0])
def test_info_nce_and_its_gradient_equal_cross_entropy_at_any_temperature(tau, monkeypatch):
    monkeypatch.setattr(contrast, "_BLOCK_ROWS", 4)
    a, b = torch.randn(2, 9, 3, requires_grad=True)
    logits, diagonal = cosines(a, b) / tau, torch.arange(9)
    expected = (F.cross_entropy(logits, diagonal) + F.cross_entropy(logits.T, diagonal)) / 2
    loss = info_nce(a, b, tau)
    close(loss, expected)
    close(*(torch.stack(torch.autograd.grad(value, [a, b])) for value in (loss, expected)), 1e-3)


@pytest.mark.parametrize("rows", [0, 1])
def test_info_nce_is_zero_without_negatives(rows):
    close(info_nce(U[:rows], V[:rows], 0.5, same_view=True, adaptive=True), 0)


def test_a_zero_row_has_a_moderate_gradient():
    a = (U * torch.tensor([[1], [0], [1]])).requires_grad_()
    assert torch.autograd.grad(info_nce(a, V, 0.5, same_view=True), a)[0].abs().max() < 2


def test_the_adaptive_temperature_is_a_constant_tau_over_s():
    a = torch.tensor([[1.0, 0]] * 3, requires_grad=True)
    b = torch.tensor([[1.0, 0], [0.6, 0.8], [-0.6, 0.8]])
    sums, near, same = negative_sums(a, b, 0.5, adaptive=True), math.exp(0.36 / 0.5), math.exp(2)
    close(sums, [[near + 1, same + 1, same + near], [2 * same, 2 * near, 2]])
    close(torch.autograd.grad(sums[0, 0], a)[0][0], math.exp(0.72) * 0.6 / 0.5 * b[1])


def test_sampling_starts_above_the_limit():
    assert sample_rows(4, 4).tolist() == [0, 1, 2, 3]
    assert len(sample_rows(100, 10).unique()) == 10
    assert not torch.equal(sample_rows(100, 10), sample_rows(100, 10))


def test_a_sample_gives_the_exact_loss_less_a_constant_and_its_gradient():
    x, weight = torch.randn(2, 400, 8), torch.randn(8, 8, requires_grad=True)

    def loss_and_gradient(limit):
        rows = sample_rows(400, limit)
        loss = info_nce(x[0, rows] @ weight, (x[0] + x[1])[rows] @ weight, 0.5)
        return loss.detach() - math.log(limit), torch.autograd.grad(loss, weight)[0].flatten()

    loss, gradient = loss_and_gradient(400)
    losses, gradients = map(
        torch.stack, zip(*(loss_and_gradient(100) for _ in range(50)), strict=True)
    )
    close(losses.mean(), loss, 0.02)
    assert F.cosine_similarity(gradients.mean(0), gradient, dim=0) > 0.98


@pytest.mark.parametrize("negatives", [1, 3])
def test_membership_contrast_shuffles_each_side_among_what_is_present(negatives, monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda n: torch.arange(n).roll(-1))
    edges, present = [[0, 1], [2], [1, 2, 3]], torch.tensor([True, False, True])
    loss = randomized(MembershipContrast(2, 3, tau=0.4, max_pairs=6, negatives=negatives))
    a, b = torch.randn(3, 2), torch.randn(4, 3)
    mass = ((a @ loss.form.weight @ b.T + loss.bias).sigmoid() / 0.4).exp()
    losses = [
        -(mass[e, v] / (mass[e, v] + negatives * mass[2 - e, v])).log()
        - (mass[e, v] / (mass[e, v] + negatives * mass[e, (v + 1) % 4])).log()
        for e in (0, 2)
        for v in edges[e]
    ]
    pairs = Hypergraph(edges).members
    close(loss(pairs, a, b, present), sum(losses) / 5)

    loss.max_pairs = 5  # so two pairs are drawn: here the first and the fifth
    monkeypatch.setattr(torch, "randint", lambda high, size: torch.tensor([0, 4])[: size[0]])
    close(loss(pairs, a, b, present), (losses[0] + losses[3]) / 2)
