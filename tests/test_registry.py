import tomllib
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest

import hgzoo
from hgzoo import InputError
from hgzoo.estimators import Count, Probability
from hgzoo.experiments.plan import Request
from hgzoo.models.hgnn import HGNN
from hgzoo.registry import config_files, dataset_info, model_class, presets
from hgzoo.registry.parameters import parameter_notes
from hgzoo.testing.examples import planted


def test_the_groups_cover_the_shipped_models_and_name_real_datasets():
    chgnn, tpgcl, newer, leaderboard = config_files.groups("model").values()
    labelled = {n for n in hgzoo.list_models() if model_class(n).kind != "self-supervised"}
    assert set(leaderboard) == labelled | {"tricl"}
    assert (len(chgnn), len(tpgcl)) == (14, 10)
    assert {*chgnn, *tpgcl, *newer} == set(hgzoo.list_models())
    assert all(dataset_info(n) for names in config_files.groups("dataset").values() for n in names)


@pytest.mark.parametrize("name", ["tp-gcl", "TP_GCL", "TpGcl"])
def test_names_ignore_case_and_separators(name):
    assert hgzoo.create_model(name).name == "tp-gcl"


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("chgn", {}, "did you mean chgnn"),
        ("transformer-xl", {}, "choose from auto, hypernd"),
        ("hgnn", {"epoch": 5}, "hgnn parameter 'epoch'; did you mean epochs"),
        ("mlp", {"self_loops": True}, "unknown mlp parameter"),
        ("hgnn", {"epochs": 0}, "epochs=0: it should be greater than or equal to 1"),
        ("hgnn", {"epochs": 2.5}, "epochs=2.5"),
        ("hgnn", {"dropout": 1}, "less than 1"),
        ("hgnn", {"lr": float("nan")}, "finite"),
        ("hgnn", {"seed": -1}, "seed=-1"),
        ("unignn", {"variant": "sag"}, "'sage', 'gin'"),
        ("gat", {"hidden_dim": 20}, r"hidden_dim \(20\) to be a multiple of heads \(8\)"),
        ("hgnn", {"dataset": "corra"}, "did you mean cora"),
        ("hgnn", {"preset": "papr"}, "did you mean paper"),
    ],
)
def test_mistakes_are_named(name, params, message):
    with pytest.raises(InputError, match=message):
        hgzoo.create_model(name, **params)


def test_text_and_numpy_values_become_the_declared_types():
    model = hgzoo.create_model("hgnn", epochs=np.int64(3), lr="1e-3", self_loops="false")
    assert (type(model.epochs), model.lr, model.self_loops) == (int, 0.001, False)


def test_later_settings_win(monkeypatch):
    file = {"paper": {"lr": 0.1, "epochs": 7, "source": "a", "cora": {"epochs": 8, "dropout": 0.1}}}
    monkeypatch.setattr(presets, "read_config", lambda model: file)
    model = hgzoo.create_model("hgnn", dataset="Cora", preset="paper", dropout=0.2)
    assert (model.hidden_dim, model.lr, model.epochs, model.dropout) == (64, 0.1, 8, 0.2)
    assert hgzoo.create_model("hgnn", preset="paper").epochs == 7


def test_auto_has_one_configuration_for_every_dataset():
    models = [hgzoo.create_model("auto", dataset=name) for name in hgzoo.list_datasets()]
    assert all(model.get_params() == hgzoo.create_model("auto").get_params() for model in models)


@pytest.mark.parametrize("name", [name for name in hgzoo.list_models() if name != "auto"])
def test_presets_are_valid_and_say_where_they_came_from(name):
    file = tomllib.loads((config_files.FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    assert file["paper"]["source"]
    assert file["default"]["cora"]["source"]
    tables = {key for table in file.values() for key in table if isinstance(table[key], dict)}
    tables -= set(presets.PROTOCOLS)
    assert tables <= set(hgzoo.list_datasets())
    for protocol in presets.PROTOCOLS:
        assert all(map(dataset_info, file.get("quoted", {}).get(protocol, {}).keys() - {"source"}))
        for dataset, table in file.get(protocol, {}).items():
            params = hgzoo.create_model(name, dataset=dataset, protocol=protocol).get_params()
            assert "validation labels" in table.pop("source")
            assert params == hgzoo.create_model(name, **table).get_params()
    for preset, dataset in product(presets.PRESETS, tables):
        values = presets.preset_values(model_class(name), preset, dataset)
        params = hgzoo.create_model(name, dataset=dataset, preset=preset).get_params()
        assert values.items() <= params.items()
        assert params.get("sample_size", 0) <= 8192  # its square is held in memory


def test_a_quoted_figure_takes_its_own_source_and_protocol_or_the_files():
    assert presets.quoted("gcn", "cora") == presets.Quoted(
        62.6, 2.3, "per-class:20", "Song et al. (2024), Table III"
    )
    assert presets.quoted("gcn", "planetoid-cora") == presets.Quoted(
        81.5, 0.7, "published", "Li et al. (2024), Table 4"
    )
    assert presets.quoted("tricl", "ca-dblp") is None


def test_a_figure_is_quoted_under_its_own_protocol_and_noise_alone():
    half = "ratio:0.5/0.25"
    assert presets.quoted("ed-hnn", "senate-100", half) == presets.Quoted(
        64.79, 5.14, half, "HyperSheaflets (AAAI 2026), Table 1"
    )
    assert str(presets.quoted("ast", "walmart-100:0.6", half)) == "78.6"
    assert presets.quoted("ast", "walmart-100", half) is None
    assert presets.quoted("ast", "cora", "ratio:0.5") is None
    assert presets.quoted("ast", "cora", "per-class:20").mean == 64.6


@pytest.mark.parametrize(
    ("dataset", "protocol", "epochs"),
    [
        ("cora", None, 1),
        ("cora", "per-class:5", 1),
        ("cora", "ratio:0.5/0.25", 2),
        ("cora", "Inductive-Ratio:0.5/0.25", 2),
        ("cora", "ratio:0.5", 200),
        ("citeseer", "ratio:0.5/0.25", 200),
        ("house-100", None, 3),
        ("house-100", "per-class:20", 200),
    ],
)
def test_the_protocol_chooses_the_default_preset(dataset, protocol, epochs, monkeypatch):
    file = {
        "default": {"cora": {"epochs": 1}},
        "ratio:0.5/0.25": {"cora": {"epochs": 2}, "house-100": {"epochs": 3}},
    }
    monkeypatch.setattr(presets, "read_config", lambda model: file)
    assert hgzoo.create_model("hgnn", dataset=dataset, protocol=protocol).epochs == epochs


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_every_parameter_is_explained(name):
    assert set(hgzoo.create_model(name).get_params()) <= set(parameter_notes(model_class(name)))


@pytest.mark.usefixtures("scratch_registry")
def test_a_subclass_under_a_new_name_is_a_full_model(tmp_path):
    @dataclass(kw_only=True, eq=False)
    class Deep(HGNN):
        num_layers: Count = 3

    data = planted()
    with pytest.raises(InputError, match="register Deep"):  # it would load as a plain HGNN
        Deep(epochs=1).fit(data, data.split()).save(tmp_path)
    with pytest.raises(InputError, match="'H_GNN' is taken"):
        hgzoo.register("H_GNN")(Deep)
    with pytest.raises(InputError, match="'chgnn-paper' is taken"):
        hgzoo.register("chgnn-paper")(Deep)
    with pytest.raises(InputError, match="a letter or digit, then"):
        hgzoo.register("=deep")

    hgzoo.register("deep")(Deep)
    hgzoo.create_model("deep", epochs=1).fit(data, data.split()).save(tmp_path)
    assert type(hgzoo.load_model(tmp_path)) is Deep
    assert HGNN.name == "hgnn"


@pytest.mark.usefixtures("scratch_registry")
def test_a_definition_run_again_replaces_itself():
    for _ in range(2):

        @hgzoo.register("mine")
        class Mine(HGNN):
            pass

    assert model_class("mine") is Mine


@pytest.mark.usefixtures("scratch_registry")
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_ablation_differs_from_its_parent_in_the_ablated_part_alone(preset):
    @hgzoo.register("no-dropout")
    @dataclass(kw_only=True, eq=False)
    class NoDropout(HGNN):
        dropout: Probability = 0.0

    parent, child = (
        hgzoo.create_model(name, dataset="pubmed", preset=preset).get_params()
        for name in ("hgnn", "no-dropout")
    )
    assert parent["epochs"] != HGNN.epochs
    assert parent["dropout"] > 0
    assert child == parent | {"dropout": 0}


def test_a_model_without_published_settings_says_so():
    with pytest.warns(UserWarning, match="auto has no published settings"):
        hgzoo.create_model("auto", preset="paper")


def test_a_preset_for_few_labels_is_set_aside_under_a_ratio_as_bench_does():
    data = hgzoo.load_dataset("cora")
    model = hgzoo.create_model("ast", dataset="cora", epochs=1)
    model.lr = 0.123
    few = model.get_params()
    [run] = Request("ast", "cora", protocol="ratio:0.5", params={"epochs": 1}).grid(1, 0)
    plain = run.model.get_params() | {"lr": 0.123}
    assert few != plain == hgzoo.create_model("ast", epochs=1, lr=0.123).get_params()

    with pytest.raises(ZeroDivisionError):
        model.fit(data, data.split("ratio:0.5"), on_epoch=lambda _: 1 / 0)
    assert model.get_params() == few
    assert model.fit(data, data.split("ratio:0.5")).get_params() == plain
    assert model.fit(data, data.split("per-class:20")).get_params() == few
    own = hgzoo.Dataset(data.hypergraph, data.labels)  # for which the preset was asked by name
    assert model.fit(own, own.split("ratio:0.5")).get_params() == few


@pytest.mark.usefixtures("scratch_registry")
def test_a_preset_is_set_aside_at_another_depth_and_says_so():
    @hgzoo.register("deep")
    @dataclass(kw_only=True, eq=False)
    class Deep(HGNN):
        num_layers: Count = 4

    plain = hgzoo.create_model("hgnn", dataset="cora", preset="none", num_layers=4).get_params()
    assert plain == HGNN(num_layers=4).get_params()
    for name, params in (("hgnn", {"num_layers": "4"}), ("deep", {})):
        with pytest.warns(UserWarning, match="preset for cora holds for num_layers=2 alone"):
            assert hgzoo.create_model(name, dataset="cora", **params).get_params() == plain
    assert hgzoo.create_model("hgnn", dataset="cora", num_layers=2).dropout == 0.8
