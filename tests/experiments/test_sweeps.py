"""Sweeps, perturbations, callbacks and costs, from ``bench`` to the report."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

import hgzoo
from hgzoo import InputError
from hgzoo.experiments.plan import Request
from hgzoo.experiments.sweeps import Sweep
from hgzoo.models.hgnn import HGNN
from hgzoo.reports.folder import Report
from hgzoo.testing.examples import planted
from tests.helpers import command

QUICK = {"runs": 2, "jobs": 0, "params": {"epochs": 4}}


@pytest.fixture
def small(scratch_registry):
    hgzoo.register_dataset("small", title="Small & co")(planted)
    return "--dataset small --runs 2 --set epochs=3 --jobs 0"


def test_each_point_is_the_fit_that_python_gives_and_all_models_get_the_same_damage():
    data, levels = planted(), {"label-noise": 0.3, "membership-drop": 0.5}
    sweep = {"hidden_dim": "8, 16,", "hgnn.self_loops": [False, "false", True]}
    runs = hgzoo.bench(
        "hgnn,dgi,zen", data, sweep=sweep, perturb=levels | {"label-noise": [0, 0.3]}, **QUICK
    )
    assert list(runs)[:7] == ["model", "dataset", "run", "hidden_dim", "self_loops", *levels]
    assert runs["model"].value_counts().to_dict() == {"hgnn": 16, "dgi": 8, "zen": 4}
    for row in runs.to_dict("records"):
        params = {key: row[key] for key in ("hidden_dim", "self_loops") if row[key] is not None}
        damaged = hgzoo.perturb(
            data, data.split(seed=row["run"]), {k: row[k] for k in levels}, row["run"]
        )
        model = hgzoo.create_model(
            row["model"], seed=row["run"], **params | (params and {"epochs": 4})
        )
        assert row["accuracy"] == model.fit(*damaged).evaluate(*damaged)["accuracy"]


def test_a_preset_for_one_depth_puts_no_step_into_a_curve():
    def decays(**sweep):
        grid = Request("hgnn", "cora").grid(1, 0, Sweep(["hgnn"], sweep))
        return [run.model.weight_decay for run in grid]

    assert decays(num_layers=[1, 2, 4]) == [None] * 3
    assert decays(lr=[0.1]) == [hgzoo.create_model("hgnn", dataset="cora").weight_decay] != [None]


def test_a_value_that_suits_only_some_models_is_left_out_for_the_others():
    request = Request("hgnn,chgnn", planted())
    with pytest.warns(UserWarning, match="left out, since chgnn cannot take num_layers=1"):
        grid = request.grid(1, 0, Sweep(request.models, {"num_layers": [1, 2]}))
    assert [(run.model.name, run.model.num_layers) for run in grid] == [
        ("hgnn", 1),
        ("hgnn", 2),
        ("chgnn", 2),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sweep layers=1,2", "did you mean num_layers"),
        ("--sweep num_layers=1,two", "cannot take num_layers='two'"),
        ("--sweep num_layers", "is not [MODEL.]KEY=V1,V2"),
        ("--sweep num_layers=", "--sweep has no value"),
        ("--sweep mlp.heads=1,2", "unknown mlp parameter"),
        ("--sweep gat.heads=1,2", "not among the chosen"),
        ("--sweep seed=1,2", "not a setting"),
        ("--sweep epochs=1,2", "both set and swept"),
        ("--perturb noise=0.1", "unknown perturbation"),
        ("--perturb label-noise=0,2", "from 0 to 1"),
        ("--figure a.png", "there is neither"),
        ("--sweep lr=0.1 --figure a.txt", ".png, .pdf or .svg"),
    ],
)
def test_a_mistake_is_found_before_any_run(small, options, message):
    result = command(f"bench --models mlp,hgnn {small} {options}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_one_command_gives_a_plugins_curve_and_the_report_has_every_depth(small, tmp_path):
    hgzoo.register("mine", title="Mine$")(type("Mine", (HGNN,), {}))
    line = f"bench --models mine,zen {small} --out {tmp_path} --sweep num_layers=4,1,2,8,3"
    result = command(f"{line} --figure {tmp_path}/new/depth.svg --format markdown")
    assert "| Model | 1 | 2 | 3 | 4 | 8 |" in result.stdout
    assert "same in each column: zen." in result.stdout
    assert ">Mine$</text>" in (tmp_path / "new" / "depth.svg").read_text()

    files = {file.name: file for file in hgzoo.report(tmp_path)}
    assert result.stdout in files["tables.md"].read_text() + "\n"
    assert files["curves-num-layers.png"].read_bytes()[:4] == b"\x89PNG"
    assert pd.read_csv(files["runs.csv"])["num_layers"].value_counts().tolist() == [2] * 5
    assert r"by num\_layers on Small \& co" in files["tables.tex"].read_text()


def test_a_sweep_reuses_plain_runs_grows_and_never_mixes_two_settings(tmp_path):
    def run(epochs=4, **options):
        stored = []
        options |= QUICK | {"params": {"epochs": epochs}, "out": tmp_path}
        hgzoo.bench("mlp", planted(), on_progress=lambda _, r, was: stored.append(was), **options)
        return sum(stored)

    def points():
        records = Report(tmp_path, "all", "all").records
        return [(r.varied.get("num_layers"), r.params["epochs"]) for r in records if not r.seed]

    assert run() == 0
    assert run(sweep={"num_layers": [1, 2]}) == 2
    assert run(sweep={"num_layers": [2, 3]}) == 2
    assert points() == [(None, 4), (1, 4), (2, 4), (3, 4)]
    assert run(epochs=5, sweep={"num_layers": [1]}) == 0
    assert points() == [(None, 4), (1, 5)]
    assert run(perturb={"label-noise": [0, 0.5]}) == 2


def test_a_callback_runs_here_knows_its_run_and_a_stopped_run_is_not_reused(tmp_path):
    seen = []

    def watch(epoch):
        seen.append((epoch.run.name, epoch.number))
        if epoch.run.seed == 1:
            epoch.stop()

    options = {"runs": 2, "params": {"epochs": 2}, "out": tmp_path, "sweep": {"lr": 0.1}}
    hgzoo.bench("mlp", planted(), on_epoch=watch, **options)
    assert seen == [
        ("mlp/planted/lr=0.1/seed-0", 1),
        ("mlp/planted/lr=0.1/seed-0", 2),
        ("mlp/planted/lr=0.1/seed-1", 1),
    ]
    hgzoo.bench("mlp", planted(), jobs=0, **options)
    assert [len(json.loads(f.read_text())["loss"]) for f in tmp_path.glob("runs/*.json")] == [2, 2]


def test_a_worker_calls_a_copy_of_the_callback_and_measures_the_runs_own_memory(tmp_path):
    folder = str(tmp_path)

    def note(epoch):
        Path(folder, str(os.getpid())).touch()

    runs = hgzoo.bench(
        "mlp",
        "cora",
        runs=2,
        jobs=1,
        params={"epochs": 3},
        sweep={"hidden_dim": [8, 2048]},
        on_epoch=note,
        efficiency=True,
    )
    assert [file.name != str(os.getpid()) for file in tmp_path.iterdir()] == [True]
    narrow, wide = runs.groupby("hidden_dim").min(numeric_only=True).to_dict("records")
    assert narrow["num_parameters"] == 1433 * 8 + 8 + 8 * 7 + 7
    # Adam keeps the weights, their gradients and two averages, of 4 bytes each.
    assert (
        narrow["fit_memory_bytes"] < 30e6 < 16 * wide["num_parameters"] < wide["fit_memory_bytes"]
    )
    assert narrow["epoch_seconds"] > 0 < narrow["predict_seconds"]


def test_a_callback_that_no_worker_can_be_sent_is_refused(tmp_path):
    with (tmp_path / "log").open("w") as log, pytest.raises(InputError, match="cannot be sent"):
        hgzoo.bench("mlp", planted(), jobs=1, on_epoch=lambda epoch: log.write("."))
