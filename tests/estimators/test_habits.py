"""scikit-learn's habits, early stopping, and what a model of one's own may choose."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from sklearn.base import clone
from torch import nn

import hgzoo
from hgzoo import Dataset, Hypergraph, InputError, Split
from hgzoo.errors import NotFittedError
from hgzoo.estimators import MiniBatchEstimator
from hgzoo.models.hgnn import HGNN
from hgzoo.nn import Linear, mean_to_hyperedges, sum_to_nodes
from hgzoo.testing.examples import planted, planted_parts


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_a_clone_has_the_same_parameters_and_preset(name):
    model = hgzoo.create_model(name, dataset="cora", seed=4)
    twin = clone(model).set_params()
    assert twin is not model
    assert twin.get_params(deep=True) == model.get_params(deep=False)
    assert twin.few_label_preset == model.few_label_preset


def test_a_clone_is_unfitted_and_a_changed_model_must_be_fitted_again():
    data = planted()
    model = HGNN(epochs=2).fit(data, data.split())
    assert len(model.set_params(device="cpu").predict(data.hypergraph)) == 90
    for unfitted in (clone(model), model.set_params(lr="0.5")):
        with pytest.raises(NotFittedError):
            unfitted.predict(data.hypergraph)
    assert model.lr == 0.5


def test_set_params_gives_the_model_that_creating_it_would():
    assert HGNN().set_params(num_layers=8).get_params() == HGNN(num_layers=8).get_params()
    assert HGNN(dropout=0.5).set_params(num_layers=8).dropout == 0.5

    model = hgzoo.create_model("hgnn", dataset="cora", epochs=7)
    model.hidden_dim = 12
    with pytest.warns(UserWarning, match="holds for num_layers=2 alone"):
        deep = clone(model).set_params(num_layers=8)
    assert deep.get_params() == HGNN(num_layers=8, epochs=7, hidden_dim=12).get_params()
    assert deep.set_params(num_layers=2).get_params() == model.get_params()


def test_a_preset_that_a_fit_set_aside_stays_so():
    data = hgzoo.load_dataset("cora")
    model = hgzoo.create_model("hgnn", dataset="cora", epochs=1).fit(data, data.split("ratio:0.5"))
    assert model.set_params(device="cpu").weight_decay is None
    assert len(model.predict(data.hypergraph)) == 2708


def test_a_mistake_in_set_params_changes_nothing():
    model = hgzoo.create_model("gat")
    for params, message in [({"lr": 0.5, "head": 2}, "did you mean"), ({"heads": 5}, "multiple")]:
        with pytest.raises(InputError, match=message):
            model.set_params(**params)
    assert model.get_params() == hgzoo.create_model("gat").get_params()


def test_patience_counts_from_the_best_validation_epoch_which_is_kept():
    data, epochs, params = planted(), [], {"lr": 0.3, "anneal": False}
    split = data.split("ratio:0.1/0.4")
    model = hgzoo.create_model("mlp", patience=5, **params).fit(data, split, on_epoch=epochs.append)

    def shorter(count):
        fitted = hgzoo.create_model("mlp", epochs=count, **params).fit(data, split)
        return np.array_equal(*(m.predict_proba(data.hypergraph) for m in (model, fitted)))

    assert len(epochs) < 100
    assert shorter(len(epochs) - 5)
    assert not shorter(len(epochs) - 6)


def test_on_epoch_stops_by_calling_stop_and_not_by_what_it_returns():
    data, seen = planted(), []

    def watch(epoch):
        seen.append(epoch.number)
        if epoch.number == 4:
            epoch.stop()
        return True  # as a progress bar's update does

    stopped = HGNN(anneal=False).fit(data, data.split(), on_epoch=watch)
    short = HGNN(anneal=False, epochs=4).fit(data, data.split())
    assert seen == [1, 2, 3, 4]
    np.testing.assert_array_equal(*(m.predict_proba(data.hypergraph) for m in (stopped, short)))


def test_a_model_chooses_its_optimizer_which_follows_the_schedule():
    rates = []

    class Watched(torch.optim.SGD):
        def step(self):
            rates.append(self.param_groups[0]["lr"])
            super().step()

    class BySGD(HGNN):
        def build_optimizer(self, groups):
            return Watched([group | {"lr": 2 * group["lr"]} for group in groups])

    class ByAdam(HGNN):
        def build_optimizer(self, groups):
            return torch.optim.Adam(groups)

    data = planted()
    BySGD(epochs=6, lr=0.1).fit(data, data.split())
    assert rates == pytest.approx([0.2] * 5 + [0.1])
    own, usual = (kind(epochs=9).fit(data, data.split()) for kind in (ByAdam, HGNN))
    np.testing.assert_allclose(*(m.predict_proba(data.hypergraph) for m in (own, usual)), atol=1e-4)


class Gated(nn.Module):
    def __init__(self, in_dim, out_dim, hyperedges):
        super().__init__()
        self.linear, self.gates = Linear(in_dim, out_dim), nn.Parameter(torch.ones(hyperedges))

    def forward(self, hg, x):
        return sum_to_nodes(hg, mean_to_hyperedges(hg, self.linear(x)), self.gates)


@dataclass(kw_only=True, eq=False)
class Gates(MiniBatchEstimator):
    is_inductive = False

    def build_encoder(self, in_dim, out_dim):
        return Gated(in_dim, out_dim, self.size_of("hyperedges"))


@pytest.mark.usefixtures("scratch_registry")
def test_parameters_sized_by_the_hypergraph_train_save_and_refuse_other_sizes(tmp_path):
    data, model = planted(), hgzoo.register("gates")(type("Own", (Gates,), {}))(epochs=5)
    hg, (edges, x, _) = data.hypergraph, planted_parts()
    gates = model.fit(data, data.split()).network_.encoder.gates
    assert len(gates) == 66 + 90  # with the self-loops
    assert gates.std() > 0
    model.save(tmp_path)
    loaded = hgzoo.load_model(tmp_path)
    np.testing.assert_array_equal(loaded.predict_proba(hg), model.predict_proba(hg))
    for answer in (loaded.predict, hgzoo.create_network("gates", hg, 3)):
        with pytest.raises(InputError, match=r"each of 156 hyperedges.*gives it 155"):
            answer(Hypergraph(edges[1:], features=x))
    with pytest.raises(InputError, match="takes no batch_size"):
        Gates(batch_size=5).fit(data, data.split())
    with pytest.raises(InputError, match="other ones in every step"):
        Gates().fit(edges := data.with_task("hyperedge-prediction"), edges.split())
    with pytest.raises(InputError, match="is_inductive = False"):
        type("Claims", (Gates,), {"is_inductive": True})().fit(data, data.split())


@pytest.mark.parametrize("batch_size", [None, 4])
def test_a_model_can_ask_for_dense_input(batch_size):
    class Squares(nn.Linear):
        def forward(self, hg, x):
            return super().forward(torch.cat([x, x**2], dim=1))

    class Dense(HGNN):
        needs_dense_input = True

        def build_encoder(self, in_dim, out_dim):
            return Squares(2 * in_dim, out_dim)

    data = Dataset(Hypergraph([[0, 1]], features=np.eye(10)), np.arange(10) % 2)
    model = Dense(batch_size=batch_size, epochs=30).fit(data, Split(train=range(10)))
    assert model.predict(data.hypergraph).tolist() == data.labels.tolist()
