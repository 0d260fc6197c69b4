"""``create_network``. tests/models/test_contract.py holds every model's to its ``fit``."""

import copy
import pickle

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import hgzoo
from hgzoo import Hypergraph, InputError
from hgzoo.testing.examples import planted, planted_parts
from tests.fake_device import fake_device
from tests.helpers import close


@pytest.mark.parametrize("name", ["hgnn", "gcn", "hypersage"])  # each decays in its own way
def test_a_loop_with_its_optimizer_and_scheduler_is_the_fit(name):
    data, params = planted(sparse=True), {"epochs": 9, "dropout": 0, "input_dropout": 0, "seed": 3}
    hg, split = data.hypergraph, data.split()
    train, y = torch.tensor(split.train), torch.tensor(data.labels)
    network = hgzoo.create_network(name, hg, 3, **params)
    scheduler = network.scheduler(optimizer := network.optimizer(len(train)))
    for _ in range(network.model.epochs):
        optimizer.zero_grad()
        F.cross_entropy(network(hg)[train], y[train]).backward()
        optimizer.step()
        scheduler.step()
    close(
        network(hg), hgzoo.create_model(name, **params).fit(data, split).decision_function(hg), 1e-3
    )


def test_it_scales_features_and_keeps_those_of_isolated_nodes():
    edges, x, _ = planted_parts()
    small, large = (Hypergraph(edges, features=factor * x) for factor in (1, 1000))
    one, other = (hgzoo.create_network("hgnn", hg, 3, seed=0).eval()(hg) for hg in (small, large))
    close(one, other)
    assert (one[88] - one[89]).abs().max() > 0.01


def test_it_draws_from_torchs_generator_unless_it_has_a_seed():
    def first(**params):
        return next(hgzoo.create_network("mlp", planted().hypergraph, 3, **params).parameters())

    assert not torch.equal(first(), first())
    assert torch.equal(first(seed=1), first(seed=1))


def test_it_is_a_module_like_any_other(monkeypatch):
    hg = planted().hypergraph
    network = hgzoo.create_network("hypergcn", hg, 3).eval()
    expected = network(hg)
    blank = hgzoo.create_network("hypergcn", planted(seed=1).hypergraph, 3).eval()
    blank.load_state_dict(network.state_dict())
    for twin in (blank, pickle.loads(pickle.dumps(network)), copy.deepcopy(network).double()):
        close(twin(hg), expected)
    with fake_device(monkeypatch) as device:
        close(network.to(device)(hg).cpu(), expected)
        network.train().loss(hg, [0, 1], [0, 1]).backward()


@pytest.mark.parametrize("sparse", [False, True])
def test_features_and_weights_can_be_trained_through_it(sparse):
    hg = planted(sparse=sparse).hypergraph
    x, weights = hg.features.clone().requires_grad_(), torch.ones(66, requires_grad=True)
    hgzoo.create_network("hgnn", hg, 3)(hg.reweighted(weights), x).square().sum().backward()
    assert x.grad.to_dense().abs().sum() > 0
    assert weights.grad.abs().min() > 0


def test_without_features_it_reads_the_incidence_matrix():
    hg = Hypergraph(planted_parts()[0])
    assert hgzoo.create_network("hnhn", hg, 3)(hg, hg.features).shape == (hg.num_nodes, 3)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda hg, net: hgzoo.create_network("auto", hg, 3), "no network to train"),
        (lambda hg, net: hgzoo.create_network("hgnn", hg), "num_outputs must be"),
        (lambda hg, net: hgzoo.create_network("hgnn", planted(), 3), "pass data.hypergraph"),
        (lambda hg, net: net(hg.features, hg), "swap the two"),
        (lambda hg, net: net(hg, torch.ones(90, 4)), r"shape \(90, 9\)"),
        (lambda hg, net: net(hg, np.ones((90, 9))), "torch tensor"),
        (lambda hg, net: net(Hypergraph([[0, 1]], features=np.eye(2))), "9 feature columns"),
        (lambda hg, net: net.loss(hg), "training nodes and their classes"),
        (lambda hg, net: net.loss(hg, [0, 1], [1, 3]), "from 0 to 2"),
    ],
)
def test_mistakes_are_named(mistake, message):
    hg = planted().hypergraph
    with pytest.raises(InputError, match=message):
        mistake(hg, hgzoo.create_network("hgnn", hg, 3))
