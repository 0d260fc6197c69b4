from itertools import combinations

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from hgzoo import Dataset, Hypergraph, Split
from hgzoo.core import overlap
from hgzoo.core.overlap import homogeneity, overlappness
from hgzoo.models.chgnn import CHGNN
from hgzoo.models.chgnn.loss import Embeddings, mean_similarity
from hgzoo.models.chgnn.views import (
    MASK,
    PRESERVE,
    REMOVE,
    ViewGenerator,
    masking_probability,
    random_view,
)
from hgzoo.nn import info_nce
from hgzoo.testing.examples import planted
from tests.helpers import close, randomized, supervision

HG = Hypergraph([[0, 1, 2], [1, 2, 3], [1, 2], [3, 4], [4]], num_nodes=6)
X = torch.tensor([[1.0], [2], [4], [8], [16], [32]])


def test_eq_1_to_3_on_worked_values():
    close(homogeneity(HG), [0.841131, 0.841131, 0.952574, 0.731059, 1])
    close(overlappness(HG), [1, 2, 2, 5 / 4, 3 / 2, 0])
    close(masking_probability(HG, 0.2, 0.8), [0, 0.344010, 0.344010, 0.110747, 0.201233, 0])
    close(masking_probability(HG, 0.2, 0.3), [0, 0.3, 0.3, 0.110747, 0.201233, 0])


def test_equal_overlappness_masks_every_member_alike():
    close(masking_probability(Hypergraph([range(3)] * 2, 4), 0.2, 0.8), [0.2, 0.2, 0.2, 0])


@pytest.mark.parametrize("seed", range(4))
def test_small_and_large_hyperedges_together_match_the_definitions(seed, monkeypatch):
    monkeypatch.setattr(overlap, "_BLOCK", 50)
    rng = np.random.default_rng(seed)
    edges = [set(rng.choice(70, size, replace=False)) for size in [2, 3, 5, 9, 16, 17, 25, 30] * 2]
    hg = Hypergraph(edges, num_nodes=70)

    degrees = [[sum({*pair} <= f for f in edges) for pair in combinations(e, 2)] for e in edges]
    close(homogeneity(hg).logit(), [np.mean(d) for d in degrees], 1e-3)
    egonets = [[e for e in edges if v in e] for v in range(70)]
    close(
        overlappness(hg), [sum(map(len, ego)) / max(len(set().union(*ego)), 1) for ego in egonets]
    )


def test_past_the_budget_estimates_agree_with_the_exact_values(monkeypatch):
    rng = np.random.default_rng(0)
    edges = [rng.choice(300, size, replace=False) for size in [1, 10, 20, 40, 80] * 6]
    weights = rng.uniform(0.5, 1.5, len(edges))
    whole, sampled = (Hypergraph(edges, 301, weights=weights) for _ in range(2))
    exact = homogeneity(whole), overlappness(whole)
    monkeypatch.setattr(overlap, "_BUDGET", 500)
    monkeypatch.setattr(overlap, "_BUDGET_PER_MEMBERSHIP", 0)
    assert 0 < (homogeneity(sampled) - exact[0]).abs().mean() < 0.01
    assert 0 < (overlappness(sampled) - exact[1]).abs().mean() < 0.07 * exact[1].mean()
    assert overlappness(sampled)[300] == 0


def test_a_hub_in_30_000_hyperedges_stays_linear():
    star = Hypergraph([[0, v] for v in range(1, 30_001)])
    close(homogeneity(star), torch.ones(30_000).sigmoid())
    close(overlappness(star)[:2], [60_000 / 30_001, 1])


def unit_encoder(**params):
    encoder = CHGNN(hidden_dim=1, **params).build_encoder(1, 1).eval()
    for weight in encoder.parameters():
        torch.nn.init.ones_(weight)
    return encoder


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"mean_aggregation": False}, [2.962639, 10.745639, 12.745639, 20.697980, 40.772703, 32]),
        ({"mean_aggregation": True}, [3.333333, 5.319235, 7.319235, 16.076622, 30.310725, 32]),
        (
            {"mean_aggregation": False, "homogeneity_weights": False},
            [1 + 7 / 3, 2 + 10, 4 + 10, 8 + 14 / 3 + 12, 16 + 28, 32],
        ),
    ],
)
def test_eq_5_on_worked_values(params, expected):
    close(unit_encoder(**params).embed(HG, X)[:, 0], expected)


def test_a_view_is_the_hypergraph_without_those_memberships():
    view = torch.tensor([1.0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 0])
    smaller = Hypergraph([[0, 2], [], [1, 2], [3, 4], []], num_nodes=6)
    encoder = unit_encoder(homogeneity_weights=False)
    torch.testing.assert_close(encoder.encode(HG, X, view), encoder.encode(smaller, X))


def test_the_three_operations(monkeypatch):
    chosen = [PRESERVE, MASK, REMOVE, MASK, PRESERVE]
    generator = ViewGenerator(1, 4, bound=1, p_node=0.2, p_tau=0.8)
    monkeypatch.setattr(generator, "logits", lambda *_: 100.0 * torch.eye(3)[chosen])
    views, operations = zip(*(generator(HG, X) for _ in range(1500)), strict=True)
    assert operations[0].argmax(1).tolist() == chosen
    kept = [1, 1, 1, 0.656, 0.656, 0.889, 0, 0, 0.889, 0.799, 1]  # 1 − p_v where masked
    close(torch.stack(views).mean(0), kept, 0.025)


def test_a_random_view_removes_whole_hyperedges():
    hg = Hypergraph([[0, 1]] * 4000)
    sizes = hg.members.row_sums(random_view(hg, 0.2))
    assert set(sizes.tolist()) == {0, 2}
    close((sizes == 0).float().mean(), 0.2, 0.02)


def parts(**params):
    data, model = planted(), CHGNN(hidden_dim=8, **params)
    inputs = data.hypergraph, data.hypergraph.inputs, supervision(data, data.split())
    return model.build_objective(9, 3), model.build_encoder(9, 3), *inputs


@pytest.mark.parametrize("term", ["sim", "cls", "h", "c", "e", "nc", "ne", "ec"])
def test_every_term_alone_trains_both_generators(term):
    loss, *inputs = parts()
    loss.terms(*inputs)[term].backward()
    assert len(loss.generators) == 2
    assert all(0 < p.grad.abs().max() < 100 for p in loss.generators.parameters())


def test_the_similarity_loss_drives_the_generators_apart():
    loss, encoder, hg, x, task = parts(logit_bound=5)
    optimizer, history = torch.optim.SGD(loss.generators.parameters(), lr=3), []
    for _ in range(60):
        optimizer.zero_grad()
        history.append(loss.terms(encoder, hg, x, task)["sim"])
        history[-1].backward()
        optimizer.step()
    assert history[0] > 0.4
    close(history[-1], 1 - 2 / 3, 0.02)  # its minimum: the two differ on every hyperedge


def test_a_generator_learns_which_hyperedges_to_remove_but_not_to_remove_none():
    hg = Hypergraph([[v, v + 1] for v in range(0, 80, 2)])
    x = torch.eye(2).repeat_interleave(40, 0)  # two kinds of hyperedge
    generator = ViewGenerator(2, 4, bound=1, p_node=0.2, p_tau=0.8)
    optimizer = torch.optim.Adam(generator.parameters(), lr=0.05)
    for _ in range(100):
        optimizer.zero_grad()
        view, _ = generator(hg, x)
        (-3 * view[:40].sum() - view[40:].sum()).backward()  # all are useful, the first kind more
        optimizer.step()
    removed = generator.logits(hg, x).softmax(1)[:, REMOVE]
    assert removed[:20].max() < 0.15
    assert removed[20:].min() > 1 / 3


@pytest.mark.parametrize(
    ("params", "terms"),
    [
        ({}, "sim cls h c e nc ne ec"),
        ({"augmentation": "random", "lambda_h": 0}, "cls c e nc ne ec"),
        ({"lambda_c": 0, "lambda_e": 0}, "sim cls h nc ne ec"),
        ({"augmentation": "none", "lambda_nc": 0, "lambda_ne": 0, "lambda_ec": 0}, "cls h c e"),
    ],
)
def test_table_v_switches(params, terms):
    loss, *inputs = parts(**params)
    assert list(loss.terms(*inputs)) == terms.split()


@torch.no_grad()
def test_eq_20_adds_its_weighted_terms_across_the_views(monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda n: torch.arange(n).roll(1))
    weights = {"sim": 0.3, "h": 2, "c": 3, "e": 5, "nc": 7, "ne": 11, "ec": 13}
    model = CHGNN(
        hidden_dim=4, adaptive_temperature=False, **{f"lambda_{k}": w for k, w in weights.items()}
    )
    loss, encoder = randomized(model.build_objective(1, 2)), model.build_encoder(1, 2)
    task = supervision(Dataset(HG, [0, 1] * 3), Split(train=[0, 3]))
    one, two = (
        Embeddings(torch.randn(6, 4), torch.randn(5, 4), torch.randn(6, 2)) for _ in range(2)
    )
    chosen = torch.eye(3)[torch.tensor([[0, 0, 0, 0, 0], [0, REMOVE, 0, 0, REMOVE]])]
    for generator, operations in zip(loss.generators, chosen, strict=True):
        result = operations[HG.members.rows, PRESERVE], operations
        monkeypatch.setattr(generator, "forward", lambda *_, result=result: result)
    monkeypatch.setattr(encoder, "encode", lambda hg, x, view: one if view.all() else two)

    def cross(contrast, a, b, pairs, among):
        d = (a @ contrast.form.weight @ b.T + contrast.bias).sigmoid() / 0.5
        before = dict(zip(among, np.roll(among, 1), strict=True))
        sides = [[d[before[i], j] - d[i, j], d[i, j - 1] - d[i, j]] for i, j in pairs if i in among]
        return F.softplus(torch.tensor(sides)).sum(1).mean()

    def mse(view):
        return F.mse_loss(loss.regressor(view.hyperedges).flatten(), homogeneity(HG))

    same = [(v, v) for v in range(6)]
    members = [(e, v) for e, group in enumerate(HG.hyperedges()) for v in group]
    crossed = [(one, two, [0, 1, 2, 3, 4]), (two, one, [0, 2, 3])]
    expected = {
        "sim": 1 - 4 / 15,
        "cls": sum(F.cross_entropy(v.clusters[[0, 3]], torch.tensor([0, 1])) for v in (one, two)),
        "h": (mse(one) + mse(two)) / 2,
        "c": info_nce(*(loss.cluster_head(v.clusters).T for v in (one, two)), 0.5),
        "e": info_nce(*(loss.hyperedge_head(v.hyperedges) for v in (one, two)), 0.5),
        "nc": sum(cross(loss.nc, a.nodes, b.clusters, same, range(6)) for a, b, _ in crossed),
        "ne": sum(cross(loss.ne, a.hyperedges, b.nodes, members, e) for a, b, e in crossed),
        "ec": sum(cross(loss.ec, a.hyperedges, b.clusters, members, e) for a, b, e in crossed),
    }
    for name, value in loss.terms(encoder, HG, X, task).items():
        close(value, weights.get(name, 1) * expected[name])
    close(loss(encoder, HG, X, task), sum(weights.get(k, 1) * v for k, v in expected.items()))


def test_class_similarity_is_the_mean_cosine_of_distinct_pairs():
    assert mean_similarity(torch.tensor([[2.0, 0], [0, 1], [3, 4]])) == pytest.approx(1.4 / 3)


@pytest.mark.parametrize(("gate", "term"), [("epsilon_c", "c"), ("epsilon_e", "e")])
def test_each_gate_opens_its_own_contrast(gate, term):
    def terms(**params):
        torch.manual_seed(0)
        loss, *inputs = parts(**{"epsilon_c": -2, "epsilon_e": -2} | params)
        return loss.terms(*inputs)

    shut, opened = terms(), terms(**{gate: 2})
    assert [name for name in shut if shut[name] != opened[name]] == [term]
    assert terms(adaptive_temperature=False, **{gate: 2}) == shut
