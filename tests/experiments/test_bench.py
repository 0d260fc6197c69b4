import os

import pandas as pd
import pytest
import torch

import hgzoo
from hgzoo import InputError
from hgzoo.experiments import plan
from hgzoo.models.mlp import MLP
from tests.helpers import planted

QUICK = {"epochs": 3, "hidden_dim": 8}


def test_a_row_is_the_fit_that_python_would_give():
    data = planted()
    frame = hgzoo.bench("hgnn, MLP", [data], runs=2, seed=7, params=QUICK, jobs=1)
    assert frame[["model", "dataset", "run", "status"]].to_numpy().tolist() == [
        [model, "planted", run, "ok"] for model in ("hgnn", "mlp") for run in (0, 1)
    ]
    split = data.split(seed=8)
    scores = hgzoo.create_model("mlp", seed=8, **QUICK).fit(data, split).evaluate(data, split)
    assert frame.loc[3, ["accuracy", "macro_f1"]].to_dict() == scores


def test_jobs_change_no_result_and_the_callers_threads_are_kept():
    torch.set_num_threads(2)
    serial, parallel = (
        hgzoo.bench("all", ["cora", planted()], runs=1, params=QUICK, jobs=jobs) for jobs in (1, 2)
    )
    assert (serial["status"] == "ok").all()
    pd.testing.assert_frame_equal(
        serial.drop(columns="fit_seconds"), parallel.drop(columns="fit_seconds"), check_exact=True
    )
    assert torch.get_num_threads() == 2


def test_a_failed_run_costs_only_its_own_row():
    frame = hgzoo.bench("mlp,hgnn", planted(), runs=1, params={"mlp.lr": 1e30, "epochs": 9}, jobs=1)
    assert frame["status"].str[:21].tolist() == ["failed: DivergedError", "ok"]
    assert frame["accuracy"].isna().tolist() == [True, False]


@pytest.mark.usefixtures("scratch_registry")
def test_workers_run_a_model_that_only_the_caller_registered():
    @hgzoo.register("mine")
    class Mine(MLP):
        pass

    frame = hgzoo.bench("mine,mlp", planted(), runs=1, params=QUICK, jobs=2)
    assert frame.loc[0, "accuracy"] == frame.loc[1, "accuracy"]


@pytest.mark.usefixtures("scratch_registry")
def test_a_dead_worker_is_a_status_not_an_exception():
    @hgzoo.register("dies")
    class Dies(MLP):
        def build_encoder(self, in_dim, out_dim):
            os._exit(1)

    frame = hgzoo.bench("dies", planted(), runs=2, jobs=2)
    assert frame["status"].str.contains("worker process died").tolist() == [True, True]


def test_params_win_over_the_file_and_a_named_model_over_all(tmp_path):
    config = tmp_path / "config.toml"
    text = "lr = 0.3\r\n[GAT]\r\nepochs = 4\r\nheads = 2\r\n[tricl]\r\nepochs = 1\r\n"
    config.write_bytes(text.encode("utf-8-sig"))
    params = {"mlp.epochs": "6", "epochs": "5", "attention_dropout": 0.1}
    gat, mlp = (run.model for run in plan("gat,mlp", runs=1, config=config, params=params))
    assert (gat.lr, gat.epochs, gat.heads, gat.attention_dropout) == (0.3, 5, 2, 0.1)
    assert (mlp.lr, mlp.epochs) == (0.3, 6)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"models": ","}, "no model was chosen"),
        ({"models": [MLP]}, "chosen by its name"),
        ({"datasets": [planted(), planted()]}, "two datasets are named 'planted'"),
        ({"params": {"heads": 2}}, "unknown parameter 'heads'"),
        ({"params": {"gat.heads": 2}}, "gat is not among the chosen models"),
        ({"params": {"seed": 2}}, "table's seed"),
        ({"config": "missing.toml"}, "cannot read missing.toml"),
        ({"protocol": "per-class:200"}, "class 2 has 180"),
        ({"runs": 0}, "runs must be"),
        ({"jobs": 0}, "jobs must be"),
    ],
)
def test_mistakes_are_raised_before_any_run(request_, message):
    with pytest.raises(InputError, match=message):
        hgzoo.bench(**{"models": "mlp"} | request_)


def test_groups_expand_in_place_without_repeats():
    names = [run.model.name for run in plan("gat, TPGCL_paper", "cora", runs=1)]
    assert names[:3] == ["gat", "chebnet", "gcn"]
    assert len(names) == 10
