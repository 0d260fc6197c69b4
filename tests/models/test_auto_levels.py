from types import SimpleNamespace

import numpy as np
import scipy.sparse as sp
import torch
from sklearn import kernel_ridge
from sklearn.ensemble import ExtraTreesRegressor

import hgzoo
from hgzoo import Dataset, Hypergraph
from hgzoo.models.auto.forest import Forest
from hgzoo.models.auto.hidden_layer import pmi_embedding
from hgzoo.models.auto.invariants import statistics
from hgzoo.models.auto.kernel_ridge import KernelRidge
from hgzoo.models.auto.reader import Labels
from hgzoo.models.auto.standing import standing


def test_standing_is_a_rank_and_gaps_to_the_others():
    values, ids = np.array([[1.0], [7], [4], [9], [2], [2]]), np.array([0, 0, 0, 1, 2, 2])
    # A row that does not count is compared with the others, and they are not compared with it.
    np.testing.assert_allclose(
        standing(values, ids, np.arange(6) != 1)[:3],
        [[1 / 4, -3, -3, -3], [5 / 6, 4.5, 6, 3], [3 / 4, 3, 3, 3]],
    )
    found = standing(values, ids, np.ones(6, bool))
    expected = [[1 / 6, -4.5, -3, -6], [5 / 6, 4.5, 6, 3], [0.5, 0, 3, -3]] + [[0.5, 0, 0, 0]] * 3
    np.testing.assert_allclose(found, expected)


def test_a_hypergraphs_statistics_depend_on_nothing_but_its_shape():
    one, renumbered = (
        Hypergraph([[0, 1, 2], [1, 2], [2, 3]]),
        Hypergraph([[0, 1], [3, 1], [1, 2, 3]]),
    )
    rows = statistics(Hypergraph.batch([one, Hypergraph([], 2), renumbered]))
    np.testing.assert_allclose(rows[[0, 2]], statistics(one)[[0, 0]], atol=1e-4)
    # Nodes, hyperedges, memberships, ordered pairs of each that touch, and maximal hyperedges.
    np.testing.assert_allclose(np.expm1(rows[0, :6]), [4, 3, 7, 8, 6, 2], atol=1e-2)


def test_the_stored_forest_answers_as_scikit_learn_does():
    x = np.random.default_rng(0).normal(size=(60, 5)).astype(np.float32)
    y, forest = np.stack([x[:, 0] > 0, x[:, 1]], 1), Forest(3, for_classes=False)
    forest._grow(x[:40], y[:40])
    own = ExtraTreesRegressor(
        200, min_samples_leaf=2, max_features=0.2, max_leaf_nodes=5000, random_state=3
    )
    np.testing.assert_allclose(forest._scores(x), own.fit(x[:40], y[:40]).predict(x), atol=1e-5)


def test_members_that_keep_the_same_company_get_the_same_embedding():
    sets = sp.csr_array(Hypergraph([[0, 2], [1, 2], [3, 4], [3, 4]]).incidence().T)
    rows = pmi_embedding(sets)
    np.testing.assert_allclose(rows[[1, 3]] @ rows[0], [1, 0], atol=1e-5)


def test_it_finds_a_class_that_only_a_combination_of_members_shows(tmp_path):
    rng = np.random.default_rng(0)
    first, second = rng.integers(2, size=(2, 900))
    edges = np.stack([first, 2 + second, rng.integers(4, 300, 900)], 1)
    data = Dataset(Hypergraph(edges), first ^ second, level="hyperedge")
    model = hgzoo.create_model("auto").fit(data, split := data.split())
    pool = model.network_.encoder
    inputs = pool.reader(hg := model._shown(data.hypergraph), hg.inputs)
    network = pool.new_experts()["network"]
    scores = network.learner(inputs)(inputs.labels, torch.tensor(split.test))
    assert (scores.argmax(1).numpy() == data.labels[split.test]).mean() > 0.9
    assert model.evaluate(data, split)["accuracy"] > 0.95


def test_a_role_is_read_from_how_a_member_compares_with_the_others():
    """The strongest member wins, and only the labels of other hyperedges show who is strong."""
    rng = np.random.default_rng(0)
    edges = np.sort([rng.choice(30, 3, replace=False) for _ in range(700)])
    strengths = rng.permutation(30)[edges]
    wins = strengths == strengths.max(1, keepdims=True)
    data = Dataset(Hypergraph(edges), wins.ravel(), level="membership")
    split = data.split()
    assert hgzoo.create_model("auto").fit(data, split).evaluate(data, split)["accuracy"] > 0.9


def test_the_kernel_expert_is_kernel_ridge_regression():
    x, y = torch.randn(30, 3), torch.randn(20, 2)
    inputs = SimpleNamespace(features=SimpleNamespace(dense=x), ordinals=x[:, :0])
    learn = KernelRidge(for_classes=False).learner(inputs)
    found = learn(Labels(torch.arange(20), y), torch.arange(20, 30))
    gamma = 2 / torch.cdist(x, x).square().mean().item()
    own = kernel_ridge.KernelRidge(alpha=1.5, kernel="rbf", gamma=gamma).fit(x[:20], y - y.mean(0))
    np.testing.assert_allclose(found - y.mean(0), own.predict(x[20:]), atol=1e-3)
