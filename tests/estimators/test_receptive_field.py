import warnings
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

import hgzoo
from hgzoo.estimators import MiniBatchEstimator, SupervisedEstimator
from hgzoo.models.hgnn import HGNN
from hgzoo.nn import HGNNConv, Stack, sum_to_hyperedges, sum_to_nodes
from hgzoo.nn.training import Adam
from hgzoo.registry import model_class
from hgzoo.testing import maker
from hgzoo.testing.checks import local
from hgzoo.testing.examples import ribbon
from tests.fake_device import fake_device
from tests.helpers import LargestTensor, close
from tests.models.test_contract import VARIANTS

LOCAL = [name for name in hgzoo.list_models() if getattr(model_class(name), "is_local", False)]
FURTHER = {
    "ast": [{"num_layers": 2}],
    "gat": [{"max_pairs": 1}],
    "hgnn": [{"num_layers": 1}, {"num_layers": 3, "self_loops": False}],
    "phenomnn": [{"lambda0": 1.0, "steps": 2}],
    "whatsnet": [{"num_layers": 2}],
}
CASES = [
    pytest.param(name, params, id="-".join([name, *map(str, params.values())]))
    for name in LOCAL
    for params in [{}, *VARIANTS.get(name, []), *FURTHER.get(name, [])]
]


def without_dropout(name, **params):
    rates = [key for key in hgzoo.create_model(name).get_params() if key.endswith("dropout")]
    return maker(name, **params | dict.fromkeys(rates, 0.0))


def first_epoch(model, data, split, monkeypatch):
    """The gradients of its first step, and what that epoch reports."""
    gradients, epochs = [], []

    def keep(adam, lr):
        gradients.extend(parameter.grad for parameter in adam._parameters)

    monkeypatch.setattr(Adam, "step", keep)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the weights
        model.fit(data, split, on_epoch=lambda epoch: (epochs.append(epoch), epoch.stop()))
    return gradients, [epochs[0].loss, epochs[0].val_accuracy]


def test_every_supervised_model_that_can_be_is_local():
    supervised = {n for n in hgzoo.list_models() if model_class(n).kind == "supervised"}
    # Those attend to all nodes, take their mean, or have a loss on all of them.
    assert supervised - {"dphgnn", "ehnn", "hjrl", "hypergt"} == set(LOCAL)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(("name", "params"), CASES)
def test_its_gradients_are_those_of_the_whole_hypergraph(name, params, sparse, monkeypatch):
    (data, split), make = ribbon(sparse), without_dropout(name, **params)
    on_part, on_whole = make(), make()
    on_whole.is_local = False
    (own, reported), (expected, on_all) = (
        first_epoch(model, data, split, monkeypatch) for model in (on_part, on_whole)
    )
    _, x, _ = on_part._inputs_for(on_part.network_, data.hypergraph, torch.tensor(split.train))
    assert x.shape[0] < 150
    assert reported == pytest.approx(on_all, abs=1e-5)
    assert max(gradient.abs().max() for gradient in expected) > 1e-3
    for one, other in zip(own, expected, strict=True):
        close(one, other, 2e-5)


@pytest.mark.parametrize("count", [100, 200, 290])
@pytest.mark.parametrize("name", ["hgnn", "gat", "ast"])
def test_many_labels_reach_the_whole_in_some_layers_or_in_all(name, count, monkeypatch):
    (data, _), make = ribbon(), without_dropout(name, num_layers=3)
    order = np.random.default_rng(0).permutation(300)
    split = hgzoo.Split(train=order[:count], val=order[count:])
    on_whole = make()
    on_whole.is_local = False
    own, expected = (first_epoch(m, data, split, monkeypatch) for m in (make(), on_whole))
    assert own[1] == pytest.approx(expected[1], abs=1e-5)
    for one, other in zip(own[0], expected[0], strict=True):
        close(one, other, 2e-5)


@pytest.mark.parametrize("name", LOCAL)
def test_a_receptive_field_goes_to_the_device(name, monkeypatch):
    (data, split), model = ribbon(sparse=True), maker(name, epochs=1)()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the weights
        expected = model.fit(data, split).decision_function(data.hypergraph)
        with fake_device(monkeypatch):
            found = model.fit(data, split).decision_function(data.hypergraph)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_step_makes_nothing_of_the_size_of_the_hypergraph():
    n, sizes = 20_000, []
    x = np.random.default_rng(0).normal(size=(n, 4))
    data = hgzoo.Dataset(
        hgzoo.Hypergraph(np.arange(n).reshape(-1, 4), features=x), np.arange(n) % 2
    )

    def note(epoch):
        sizes.append(largest.size)
        largest.size = 0

    with LargestTensor() as largest:
        HGNN(epochs=2).fit(data, hgzoo.Split(train=[0, 5], val=[9]), on_epoch=note)
    assert sizes[0] >= n > 3 * sizes[1]


class ScaledByDegree(nn.Module):
    """It counts a node's hyperedges itself, and so finds too few at the rim of a part."""

    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.linear = hgzoo.nn.Linear(in_dim, out_dim)

    def forward(self, hg, x):
        degrees = sum_to_nodes(hg, torch.ones(hg.num_hyperedges, 1))
        return sum_to_nodes(hg, sum_to_hyperedges(hg, self.linear(x) / (degrees + 1)))


@dataclass(kw_only=True, eq=False)
class Counting(HGNN):
    def build_encoder(self, in_dim, out_dim):
        return self.stack(ScaledByDegree, in_dim, out_dim)


def test_a_subclass_is_local_only_while_it_keeps_the_encoder():
    class Slower(HGNN):
        def lr_at(self, epoch):
            return 1e-3

    class Doubled(HGNNConv):
        def forward(self, hg, x):
            return super().forward(hg, x) + self.linear(x)

    class OtherEncoder:
        build_encoder = Counting.build_encoder

    class Mixed(OtherEncoder, HGNN):
        pass

    assert Slower.is_local
    assert not Mixed.is_local
    assert not any(cls.is_local for cls in (Counting, MiniBatchEstimator, SupervisedEstimator))
    assert Stack(HGNNConv, [2, 2, 2]).takes_blocks
    assert not Stack(HGNNConv, [2, 2, 2], last_layer=Doubled).takes_blocks


def test_the_check_finds_a_false_claim():
    class Claiming(Counting):
        is_local = True

    class Normalizing(HGNN):
        is_local = True

        def build_encoder(self, in_dim, out_dim):
            return self.stack(HGNNConv, in_dim, out_dim, activation=nn.BatchNorm1d(64))

    with pytest.raises(AssertionError, match="other outputs than the whole"):
        local(lambda: Claiming(epochs=3))
    with pytest.raises(AssertionError, match="batch normalisation"):
        local(lambda: Normalizing(epochs=3))
