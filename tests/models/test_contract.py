"""What every registered model must do, in each of its variants."""

import copy
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch

import hgzoo
from hgzoo import Dataset, Hypergraph, Split
from hgzoo.core import NeighbourSampler, chunks
from hgzoo.estimators import MiniBatchEstimator
from hgzoo.registry import model_class
from hgzoo.testing import maker
from hgzoo.testing.checks import CHECKS, learns
from hgzoo.testing.examples import planted, planted_parts, ribbon
from hgzoo.testing.gradients import recording
from tests.fake_device import fake_device
from tests.helpers import LargestTensor

VARIANTS = {
    "chgnn": [
        {"augmentation": "random", "classifier": "mlp", "mean_aggregation": False},
        {"augmentation": "none", "homogeneity_weights": False, "lambda_h": 0, "lambda_ne": 0},
    ],
    "ed-hnn": [{"message_layers": 2, "num_layers": 2, "alpha": 0.5}],
    "graphcl": [{"augmentation": kind, "ratio": 0.3} for kind in ("mask", "edge", "subgraph")],
    "t-hypergnn": [{"order": 4, "num_layers": 2}],
    "hyperconv": [{"attention": True}],
    "hypergcn": [{"fast": True}, {"mediators": False}],
    "hnhn": [{"num_layers": 2}],
    "hypernd": [{"p": 10.0}],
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
    return maker(name, device=request.config.getoption("device"), **params)


def proba(model, data, split=None):
    return model.fit(data, split or data.split("per-class:6")).predict_proba(data.hypergraph)


@pytest.mark.parametrize("check", [c for c in CHECKS.values() if c is not learns])
def test_it_keeps_the_public_contract(make, check):
    check(make)


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_it_has_tests_of_its_own(name):
    assert (Path(__file__).parent / f"test_{name.replace('-', '')}.py").exists()


def test_patience_ends_a_training_that_does_not_gain(make):
    if "patience" not in make().get_params():
        assert make().kind == "closed-form" or make().name == "hypeboy"
        return
    data, epochs = planted(), []
    make(epochs=40, patience=1, lr=1e-30).fit(data, data.split(), on_epoch=epochs.append)
    *gains, last = (epoch.loss for epoch in epochs)
    assert gains == sorted(gains, reverse=True)
    assert last >= gains[-1]


def test_its_plain_network_is_the_one_that_fit_trains(make):
    if (model := make()).kind == "closed-form":
        return
    data = planted(sparse=True)
    hg, split = data.hypergraph, data.split()
    network = hgzoo.create_network(model.name, hg, 3, **model.get_params())
    fitted = model.fit(data, split).network_
    is_label_free = model.kind == "self-supervised"
    labels = [] if is_label_free else [split.train, data.labels[split.train]]
    network.loss(hg, *labels).backward()
    assert all(p.grad.isfinite().all() for p in network.encoder.parameters())

    network.eval().encoder.load_state_dict(fitted.encoder.state_dict())
    expected = model.embed(hg) if is_label_free else model.decision_function(hg)
    answer = network.embed if is_label_free else network
    for x in (None, hg.features.clone(), hg.features.to_dense()):
        np.testing.assert_allclose(answer(hg, x).detach().cpu(), expected, atol=1e-4)
    assert network(hg).shape == (90, 3)


def test_it_learns(make):
    learns(make, floor=0.75)


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_the_defaults_learn_many_classes_from_dense_features(name):
    rng, labels = np.random.default_rng(0), np.arange(240) // 6
    x = 100 * (rng.normal(size=(40, 80))[labels] + rng.normal(size=(240, 80)))
    data = Dataset(Hypergraph(np.arange(240).reshape(-1, 3), features=x), labels)
    split = data.split("per-class:3")
    assert hgzoo.create_model(name).fit(data, split).evaluate(data, split)["accuracy"] > 0.8


def test_gradients_come_in_every_step_and_stay_moderate(make):
    with recording(model := make()) as gradients:
        proba(model, planted())
    assert set(model.network_.parameters()) <= set(gradients.names)
    for parameter, name in gradients.names.items():
        assert len(gradients.sizes[parameter]) == model.epochs or "warm_up" in vars(model), name
        assert max(gradients.sizes[parameter]) < 1e3, name


def test_a_fitted_model_follows_the_hypergraph_it_is_given(make):
    edges, x, _ = planted_parts()
    expected = proba(model := make(), planted())
    rewired = Hypergraph([[(v + 1) % 90 for v in edge] for edge in edges], features=x)
    assert np.allclose(model.predict_proba(rewired), expected, atol=1e-5) == (model.name == "mlp")
    assert model.embed(rewired).shape == (90, 16) or model.kind == "closed-form"


def test_weight_two_equals_listing_a_hyperedge_twice_or_the_model_says_so(make):
    edges, x, labels = planted_parts()
    weighted = Hypergraph(edges, features=x, weights=[2] * 20 + [1] * (len(edges) - 20))
    model = make()
    if not model.uses_weights:
        with pytest.warns(UserWarning, match="ignores hyperedge weights"):
            proba(model, Dataset(weighted, labels))
        return
    unweighted = proba(model, planted())
    if model.network_.sizes.used:  # it has parameters for each hyperedge, so it takes no more
        return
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
            assert {t.device for t in model.network_.state_dict().values()} == {device}


def test_after_training_in_batches_it_predicts_what_one_pass_does(make):
    if not hasattr(make(), "batch_size"):
        with pytest.raises(hgzoo.InputError, match="takes no batch_size"):
            make(batch_size=8)
        return
    edges, x, labels = planted_parts(sparse=True)
    ring = [[v, (v + 1) % 90] for v in range(90)]  # far-flung, so that samples have rims
    hg = Hypergraph(ring + edges[:6], features=x, weights=np.arange(96) % 3 + 1)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # MLP ignores the weights
        thin = {"fanout": 1} if "fanout" in make().get_params() else {}
        model = make(batch_size=8, **thin).fit(Dataset(hg, labels), Split(train=range(20)))
    whole = copy.copy(model)
    whole.batch_size = None
    np.testing.assert_allclose(model.predict_proba(hg), whole.predict_proba(hg), atol=1e-5)
    np.testing.assert_allclose(model.embed(hg), whole.embed(hg), atol=1e-4)


def test_training_on_samples_with_room_for_every_neighbour_sees_what_one_pass_does(make):
    if not hasattr(model := make(), "batch_size"):
        return
    data, split = ribbon(sparse=True)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # MLP ignores the weights
        network, hg = model.fit(data, split).network_, data.hypergraph
    sampler = NeighbourSampler(model.prepare(hg), model.hops(), fanout=90)
    model.batch_size = 8
    with torch.no_grad():
        sampled = model._in_batches(network, hg, torch.arange(40), sampler)
    np.testing.assert_allclose(sampled, model.decision_function(hg)[:40], atol=1e-4)


def test_predicting_in_chunks_changes_nothing(make, monkeypatch):
    data = planted()
    hg = data.hypergraph
    wide = Hypergraph([*hg.hyperedges(), range(40)], features=hg.features)  # keeps factors apart
    model = make(epochs=1, hidden_dim=40).fit(Dataset(wide, data.labels), data.split())
    expected = model.decision_function(wide), model.embed(wide)
    monkeypatch.setattr(chunks, "MAX_VALUES", 500)
    np.testing.assert_allclose(model.decision_function(wide), expected[0], atol=1e-4)
    np.testing.assert_allclose(model.embed(wide), expected[1], atol=1e-4)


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
    if getattr(make(), "p", 1) != 1 or make().name == "hypernd":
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
    "grid": 1,
    "hidden_dim": 8,
    "lambda_sim": 100,
    "max_pairs": 1,
    "max_steps": 1,
    "normalize": "rows",
    "p_tau": 0.05,
    "sample_size": 10,
    "stalks": 2,
    "use_norm": False,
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
        base = maker(name, **gates, **variant)(epochs=5).get_params()
        value = base[key]
        if (name, key) == ("graphcl", "augmentation"):
            other = "mask"
        elif (name, key) == ("unigcnii", "use_norm"):
            other = True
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
        for key in hgzoo.create_model(name).get_params().keys() - {"device", "patience"}
        if not any(matters(key, variant, data) for data in datasets for variant in variants)
    ]
    assert idle == (["seed"] if name in ("hypernd", "zen") else [])  # those draw nothing
