"""What every registered model must do, in each of its variants."""

import copy
import random
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import hgzoo
from hgzoo import Dataset, Hypergraph, Split
from hgzoo.estimators import MiniBatchEstimator, training
from hgzoo.registry import model_class
from tests.fake_device import fake_device
from tests.helpers import planted, planted_parts

VARIANTS = {
    "chgnn": [
        {"augmentation": "random", "classifier": "mlp", "mean_aggregation": False},
        {"augmentation": "none", "homogeneity_weights": False, "lambda_h": 0, "lambda_ne": 0},
    ],
    "graphcl": [{"augmentation": kind, "ratio": 0.3} for kind in ("mask", "edge", "subgraph")],
    "hyperconv": [{"attention": True}],
    "hypergcn": [{"fast": True}, {"mediators": False}],
    "hnhn": [{"num_layers": 2}],
    "hypersage": [{"p": 2.0}],
    "tp-gcl": [{"order": 4, "symmetric": True, "head": True, "embedding": "mean"}],
    "unignn": [{"use_norm": False}, *({"variant": v} for v in ("gin", "gcn", "gat", "gcnii"))],
}
CASES = [
    pytest.param((name, params), id="-".join([name, *map(str, params.values())]))
    for name in hgzoo.list_models()
    for params in [{}, *VARIANTS.get(name, [])]
]


@pytest.fixture(params=CASES)
def make(request):
    name, params = request.param
    base = {"epochs": 3, "hidden_dim": 16, "device": request.config.getoption("device")}
    return lambda **more: hgzoo.create_model(name, **base | params | more)


def proba(model, data, split=None):
    return model.fit(data, split or data.split("per-class:6")).predict_proba(data.hypergraph)


@pytest.fixture
def gradients(monkeypatch):
    """The gradient of every trained parameter, at every step."""
    seen, step = {}, training.Adam.step

    def recording(self, lr):
        for group in self._groups.values():
            for parameter, *_ in group:
                seen.setdefault(parameter, []).append(parameter.grad)
        step(self, lr)

    monkeypatch.setattr(training.Adam, "step", recording)
    return seen


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_it_has_tests_of_its_own(name):
    assert (Path(__file__).parent / f"test_{name.replace('-', '')}.py").exists()


@pytest.mark.parametrize("sparse", [False, True])
def test_it_learns(make, sparse):
    data = planted(sparse=sparse)
    model = make(epochs=100, hidden_dim=32, lr=0.01).fit(data, data.split())
    assert model.evaluate(data, data.split())["accuracy"] > 0.75  # chance is a third


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_the_defaults_learn_many_classes_from_dense_features(name):
    rng, labels = np.random.default_rng(0), np.arange(240) // 6
    x = 100 * (rng.normal(size=(40, 80))[labels] + rng.normal(size=(240, 80)))
    data = Dataset(Hypergraph(np.arange(240).reshape(-1, 3), features=x), labels)
    split = data.split("per-class:3")
    assert hgzoo.create_model(name).fit(data, split).evaluate(data, split)["accuracy"] > 0.8


def test_outputs_agree_with_each_other_and_repeat(make):
    data = planted()
    model, hg = make(), data.hypergraph
    probabilities = proba(model, data)
    np.testing.assert_allclose(probabilities.sum(1), np.ones(90), rtol=1e-5)
    np.testing.assert_array_equal(model.predict(hg), probabilities.argmax(1))
    np.testing.assert_array_equal(model.predict_proba(hg), probabilities)
    np.testing.assert_array_equal(model.embed(hg), model.embed(hg))
    assert model.embed(hg).shape == (90, 16)


def test_the_seed_alone_decides_the_result(make):
    data, model = planted(sparse=True), make()
    first = proba(model, data)
    torch.rand(5)
    np.testing.assert_array_equal(proba(model, data), first)  # now with cached operators
    np.testing.assert_array_equal(proba(make(), planted(sparse=True)), first)


@pytest.mark.parametrize("sparse", [False, True])
def test_inputs_and_global_random_state_are_left_alone(make, sparse):
    def state():
        numpy_state = np.random.get_state()  # noqa: NPY002
        return (
            torch.get_rng_state().tolist(),
            [state.tolist() for state in torch.cuda.get_rng_state_all()],
            numpy_state[1].tolist(),
            numpy_state[2],
            random.getstate(),
        )

    edges, x, labels = planted_parts(sparse=sparse)
    data, before = planted(sparse=sparse), state()
    proba(make(normalize="none"), data)
    assert state() == before
    assert data.hypergraph.hyperedges() == [sorted(edge) for edge in edges]
    np.testing.assert_array_equal(data.hypergraph.inputs.to_dense(), x)
    np.testing.assert_array_equal(data.labels, labels)


@pytest.mark.parametrize("protocol", ["per-class:6", "ratio:0.2/0.2"])
def test_test_labels_change_nothing(make, protocol):
    data = planted()
    split, labels = data.split(protocol), data.labels.copy()
    labels[split.test] = np.arange(len(split.test)) % 5 - 1  # two new classes among them
    changed = Dataset(data.hypergraph, labels)
    np.testing.assert_array_equal(proba(make(), changed, split), proba(make(), data, split))


@pytest.mark.parametrize("classes", [[1, 2, 3], ["ant", "bee", "cicada"]])
def test_predictions_use_the_callers_labels_after_loading_too(make, classes, tmp_path):
    data, model, names = planted(), make(), np.array(classes)
    expected = proba(make(), data)
    proba(model, Dataset(data.hypergraph, names[data.labels]))
    model.save(tmp_path)
    loaded = hgzoo.load_model(tmp_path, model.device)
    assert loaded.get_params() == model.get_params()
    for fitted in (model, loaded):
        np.testing.assert_array_equal(fitted.predict_proba(data.hypergraph), expected)
        np.testing.assert_array_equal(fitted.predict(data.hypergraph), names[expected.argmax(1)])


def test_every_parameter_gets_a_gradient(make, gradients):
    model = make()
    proba(model, planted())
    assert set(model.network_.parameters()) <= set(gradients)
    for parameter, steps in gradients.items():
        assert all(gradient is not None for gradient in steps), parameter.shape
        assert 1e-9 < max(gradient.abs().max() for gradient in steps) < 1e3, parameter.shape


def test_a_fitted_model_follows_the_hypergraph_it_is_given(make):
    edges, x, _ = planted_parts()
    model = make()
    expected = proba(model, planted())
    order = np.random.default_rng(0).permutation(90)
    renamed = [np.argsort(order)[edge] for edge in edges[::-1]]
    permuted = model.predict_proba(Hypergraph(renamed, features=x[order]))
    np.testing.assert_allclose(permuted, expected[order], atol=1e-5)

    rewired = model.predict_proba(Hypergraph(renamed, features=x))
    assert np.allclose(rewired, expected, atol=1e-5) == (model.name == "mlp")
    assert model.predict(Hypergraph([[0, 1, 2]], features=x[:5])).shape == (5,)


def test_isolated_nodes_keep_their_features(make):
    hg = Hypergraph([[0, 1]], features=[[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]])
    scores = proba(make(), Dataset(hg, [0, 0, 1, 1]), Split(train=[0, 2]))
    assert np.abs(scores[2] - scores[3]).max() > 1e-4


X = np.random.default_rng(0).normal(size=(6, 3))
ODD = {
    "trailing isolated nodes": {"hyperedges": [[0, 1], [1, 2, 3]], "features": X},
    "more hyperedges than nodes": {
        "hyperedges": [[0], [1], [2], [0, 1], [0, 2], [1, 2], [0, 1, 2]],
        "features": X[:3],
    },
    "empty hyperedges": {"hyperedges": [[], [0, 1, 2], []], "features": X},
    "only an empty hyperedge": {"hyperedges": [[]], "features": X},
    "only singletons": {"hyperedges": [[0], [1], [1]], "features": X},
    "no hyperedge": {"hyperedges": [], "features": X},
    "a plain graph": {"hyperedges": [[0, 1], [1, 2], [0, 2], [2, 3]], "features": X},
    "identical egonets": {"hyperedges": [range(6), range(6)], "features": X},
    "negative, constant and zero rows": {
        "hyperedges": [[0, 1, 2], [2, 3]],
        "features": [[-1, -2], [1, -1], [0, 0], [5, 5]],
    },
    "all features zero": {"hyperedges": [[0, 1, 2]], "features": np.zeros((4, 3))},
    "all features equal": {"hyperedges": [[0, 1, 2]], "features": np.ones((4, 3))},
    "huge features": {"hyperedges": [[0, 1, 2]], "features": X * 1e30},
    "features with a gradient": {
        "hyperedges": [[0, 1, 2]],
        "features": torch.tensor(X, requires_grad=True),
    },
    "no features": {"hyperedges": [[0, 1], [1, 2, 3]], "num_nodes": 5},
    "nothing but nodes": {"hyperedges": [], "num_nodes": 2},
    "zero weights": {"hyperedges": [[0, 1, 2], [2, 3]], "features": X, "weights": [0, 0]},
}


@pytest.mark.filterwarnings("ignore:mlp ignores hyperedge weights")
@pytest.mark.parametrize("case", ODD)
def test_odd_hypergraphs_give_finite_outputs_and_gradients(make, case, gradients):
    hg = Hypergraph(**ODD[case])
    for normalize in ("auto", "rows"):
        data = Dataset(hg, np.arange(hg.num_nodes) % 2)
        scores = proba(make(normalize=normalize), data, Split(train=[0, 1]))
        assert scores.shape == (hg.num_nodes, 2)
        assert np.isfinite(scores).all()
    assert all(g is None or g.isfinite().all() for steps in gradients.values() for g in steps)


def test_weight_two_equals_listing_a_hyperedge_twice_or_the_model_says_so(make):
    edges, x, labels = planted_parts()
    weighted = Hypergraph(edges, features=x, weights=[2] * 20 + [1] * (len(edges) - 20))
    model = make()
    if not model.uses_weights:
        with pytest.warns(UserWarning, match="ignores hyperedge weights"):
            proba(model, Dataset(weighted, labels))
        return
    unweighted = proba(model, planted())
    twice = model.predict_proba(Hypergraph(edges + edges[:20], features=x))
    np.testing.assert_allclose(model.predict_proba(weighted), twice, atol=1e-5)
    assert np.abs(twice - unweighted).max() > 1e-4


@pytest.mark.parametrize("sparse", [False, True])
def test_every_tensor_is_on_the_models_device(make, sparse, monkeypatch):
    data = planted(sparse=sparse)
    split = data.split("ratio:0.2/0.2")
    sizes = [{}, {"batch_size": 50}] if sparse and hasattr(make(), "batch_size") else [{}]
    models = [make(device="cpu", epochs=1, **size) for size in sizes]
    expected = [proba(model, data, split) for model in models]
    with fake_device(monkeypatch) as device:
        for model, on_cpu in zip(models, expected, strict=True):
            np.testing.assert_allclose(proba(model, data, split), on_cpu, atol=1e-4)
            assert {p.device for p in model.network_.parameters()} == {device}


def test_batches_with_room_for_every_neighbour_predict_what_one_pass_does(make):
    if not hasattr(make(), "batch_size"):
        with pytest.raises(hgzoo.InputError, match="takes no batch_size"):
            make(batch_size=8)
        return
    edges, x, labels = planted_parts(sparse=True)
    ring = [[v, (v + 1) % 90] for v in range(90)]  # far-flung, so that samples have rims
    hg = Hypergraph(ring + edges[:6], features=x, weights=np.arange(96) % 3 + 1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # MLP ignores the weights
        room = {"fanout": 90} if "fanout" in make().get_params() else {}
        model = make(batch_size=8, **room).fit(Dataset(hg, labels), Split(train=range(20)))
    whole = copy.copy(model)
    whole.batch_size = None
    np.testing.assert_allclose(model.predict_proba(hg), whole.predict_proba(hg), atol=1e-5)
    np.testing.assert_allclose(model.embed(hg), whole.embed(hg), atol=1e-4)


class LargestTensor(TorchDispatchMode):
    size = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        if isinstance(result, torch.Tensor) and result.layout == torch.strided:
            self.size = max(self.size, result.numel())
        return result


@pytest.fixture(scope="module")
def giant():
    n = 50_000
    edges = [range(n), *([v, v + 1] for v in range(0, n - 1, 5))]
    x = np.random.default_rng(0).normal(size=(n, 4))
    return Dataset(Hypergraph(edges, features=x), np.arange(n) % 2)


def test_a_hyperedge_of_50_000_nodes_needs_linear_memory(make, giant):
    with LargestTensor() as largest:
        scores = proba(make(epochs=1, hidden_dim=8), giant)
    assert np.isfinite(scores).all()
    assert 0 < largest.size < 100 * giant.hypergraph.num_memberships


def test_sparse_features_are_never_made_dense(make):
    if getattr(make(), "p", 1) != 1:
        pytest.skip("a power mean is taken before the first linear map")
    hg = Hypergraph([[v, v + 1, v + 2] for v in range(0, 300, 2)], features=np.eye(302, 5000))
    with LargestTensor() as largest:
        proba(make(epochs=1), Dataset(hg, np.arange(302) % 2))
    assert 0 < largest.size < 302 * 5000 / 4


OTHER_VALUES = {
    "augmentation": "none",
    "batch_size": 6,
    "classifier": "mlp",
    "embedding": "tensor",
    "epsilon_c": -2,
    "epsilon_e": -2,
    "fanout": 1,
    "heads": 2,
    "hidden_dim": 8,
    "lambda_sim": 100,
    "max_pairs": 1,
    "normalize": "none",
    "p_tau": 0.05,
    "sample_size": 10,
    "variant": "gcn",
    "weight_decay": 0.5,
}


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_every_constructor_parameter_changes_something(name):
    edges, x, labels = planted_parts()
    pairs = [[u, v] for edge in edges for u in edge for v in edge if u < v]
    datasets = [Dataset(Hypergraph(e, features=x), labels) for e in ([*edges, range(30)], pairs)]
    gates = {"epsilon_c": 2, "epsilon_e": 2} if name == "chgnn" else {}  # open from the start

    def matters(key, variant, data):
        base = model_class(name)(epochs=5, hidden_dim=16, **gates, **variant).get_params()
        value = base[key]
        if (name, key) == ("graphcl", "augmentation"):
            other = "mask"
        elif key in OTHER_VALUES:
            other = OTHER_VALUES[key]
        elif isinstance(value, bool):
            other = not value
        else:
            other = value + 1 if isinstance(value, int) else value / 2 or 0.5
        results = [proba(model_class(name)(**p), data) for p in (base, base | {key: other})]
        return not np.array_equal(*results)

    variants = [{}, *VARIANTS.get(name, [])]
    if issubclass(model_class(name), MiniBatchEstimator):
        variants.append({"batch_size": 45})
    idle = [
        key
        for key in hgzoo.create_model(name).get_params().keys() - {"device"}
        if not any(matters(key, variant, data) for data in datasets for variant in variants)
    ]
    assert idle == []
