import json
from pathlib import Path

import numpy as np
import pytest

import hgzoo
from hgzoo.errors import NotFittedError
from hgzoo.experiments.reproduce import Experiment, experiments, plan
from hgzoo.experiments.runner import Resources, run_grid
from hgzoo.reports.comparison import Comparison
from hgzoo.reports.plots import _draw
from hgzoo.testing.examples import planted
from tests.helpers import command

pytestmark = pytest.mark.usefixtures("scratch_registry")


@pytest.fixture
def declare(monkeypatch, scratch_registry):
    hgzoo.register_dataset("small")(planted)

    def declare(*panels, **fields):
        panels = [{"datasets": ["small"]} | panel for panel in panels]
        common = {"title": "Trial", "source": "Nobody", "runs": 2, "development": True}
        monkeypatch.setitem(experiments(), "trial", Experiment(panels=panels, **common | fields))

    return declare


@pytest.mark.parametrize("name", experiments())
def test_every_declared_run_is_valid_and_every_quoted_figure_has_a_cell(name, monkeypatch):
    data = hgzoo.load_dataset("cora")
    monkeypatch.setattr("hgzoo.experiments.plan.load_dataset", lambda name: data)
    for panel, points in plan(name, runs=1):
        rows = {point.variant or point.model for point in points}
        columns = {point.dataset for point in points} | set(panel.protocols)
        assert set(panel.quoted) - rows <= {"H-GCL", "USA-GCL"}
        assert all(set(figures) <= columns for figures in panel.quoted.values())
        assert len(panel.sweep) == {"lines": 1, "heatmap": 2}.get(panel.kind, 0)
        if panel.variants and not panel.sweep:  # no two rows are the same model
            assert len({point.runs[0].record.key for point in points}) == len(points)


def test_a_table_has_ours_the_papers_and_the_difference(declare, tmp_path):
    quoted = {"mlp": {"small": 50.0}, "Other": {"small": 60.0}}
    declare({"models": ["mlp", "gcn"], "quoted": quoted}, slow={"small": ["gcn"]}, slow_runs=1)
    result = command(f"reproduce trial --set epochs=3 --out {tmp_path} --format markdown")

    data, scores = planted(), []
    for seed in range(2):
        split = data.split(seed=seed)
        model = hgzoo.create_model("mlp", epochs=3, seed=seed).fit(data, split)
        nodes = [node for node in split.test if node % 5]
        scores.append(100 * (model.predict(data.hypergraph) == data.labels)[nodes].mean())
    mean = round(np.mean(scores), 1)
    assert (
        f"| mlp | {mean} ± {np.std(scores, ddof=1):.1f} (50.0, {mean - 50:+.1f}) |" in result.stdout
    )
    assert "| Other, quoted only | - (60.0) |" in result.stdout
    assert "all test nodes" in result.stdout
    assert len(list(tmp_path.glob("runs/gcn-*"))) == 1


def test_the_leaderboard_marks_a_figure_from_its_second_source(tmp_path):
    options = f"--dataset cora --runs 1 --jobs 0 --set epochs=2 --out {tmp_path} --format markdown"
    table = command(f"reproduce leaderboard --models hgnn,mlp,unignn {options}").stdout
    rows = {line.split()[1]: line for line in table.splitlines() if line.startswith("| ")}
    assert "(79.4, " in rows["hgnn"]
    assert "(75.3†, " in rows["mlp"]
    assert "(" not in rows["unignn"]
    assert "† is quoted from DHG-Bench" in table


def test_an_encoder_is_trained_once_a_seed_and_ablations_have_a_table_of_their_own(
    declare, tmp_path
):
    protocols = {"few": "per-class:2", "half": "ratio:0.5"}
    variants = {"as it is": {}, "narrow": {"hidden_dim": 4}}
    declare({"models": ["dgi"], "protocols": protocols}, {"models": ["dgi"], "variants": variants})
    assert command(f"reproduce trial --set epochs=2 --out {tmp_path}").exit_code == 0
    runs = [json.loads(file.read_text()) for file in tmp_path.glob("runs/*.json")]
    assert (len(runs), len({run["fit_seconds"] for run in runs})) == (8, 4)  # two encoders a seed
    assert {run["params"]["hidden_dim"] for run in runs if not run["varied"]} == {256}
    report = command(f"report {tmp_path} --format markdown").stdout
    assert "| dgi (ablation=narrow) |" in report


def test_each_kind_of_plot_is_drawn_with_its_scores_in_their_places(declare, tmp_path):

    declare(
        {
            "kind": "heatmap",
            "models": ["mlp"],
            "sweep": {"epochs": [1, 30], "lr": [1e-9, 0.1, 0.2]},
        },
        {"kind": "lines", "models": ["mlp"], "sweep": {"epochs": [1, 2, 4]}},
        {"kind": "embeddings", "models": ["gcn"]},
        {"kind": "views", "models": ["chgnn"]},
        runs=1,
    )
    files = command(f"reproduce trial --set epochs=2 --out {tmp_path}").stdout.split()
    assert [Path(file).read_bytes()[:4] for file in files] == [b"\x89PNG", b"%PDF"]

    planned = plan("trial", "mlp")
    grid = [run for point in planned[0][1] for run in point.runs]
    measured = Comparison(experiments()["trial"], run_grid(grid, Resources(out=tmp_path)))
    heatmap = _draw(measured, planned[:1]).axes[0]
    untrained, trained, _ = heatmap.images[0].get_array()[1]
    assert (heatmap.get_xlabel(), heatmap.get_ylabel()) == ("lr", "epochs")
    assert untrained < 60 < trained


def test_chgnn_shows_two_different_views_until_it_is_saved(tmp_path):
    data = planted()
    model = hgzoo.create_model("chgnn", epochs=2).fit(data, data.split())
    one, two = model.sample_views(data.hypergraph)
    assert 0.3 < one.mean() < 0.9
    assert one.shape == (data.hypergraph.num_memberships,)
    assert (one != two).any()
    model.save(tmp_path)
    with pytest.raises(NotFittedError, match="not saved"):
        hgzoo.load_model(tmp_path).sample_views(data.hypergraph)
