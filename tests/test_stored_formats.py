"""What a release stored must open in every later one. Never regenerate a fixture: add a version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hgzoo
from hgzoo.estimators import saving
from hgzoo.experiments import records
from hgzoo.experiments.statistics import boards
from hgzoo.reports.tables import summaries
from hgzoo.tasks import HyperedgePrediction
from tests.helpers import command

FIXTURES = Path(__file__).parent / "fixtures"


def test_each_format_version_has_a_fixture():
    for kind, module in (
        ("models", saving),
        ("predictors", saving),
        ("scorers", saving),
        ("results", records),
    ):
        versions = range(1, module.FORMAT_VERSION + 1)
        assert all((FIXTURES / f"{kind}-{version}").is_dir() for version in versions)
    saved = {folder.name for folder in FIXTURES.glob("models-*/*/")}
    assert set(hgzoo.list_models()) <= saved


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("models-*/*/")), ids=lambda f: f.name)
def test_a_saved_model_predicts_what_it_did(folder):
    case = json.loads((folder.parent / "case.json").read_text())
    hg, model = hgzoo.Hypergraph(**case["hypergraph"]), hgzoo.load_model(folder)
    np.testing.assert_allclose(
        model.predict_proba(hg), case["probabilities"][folder.name], atol=1e-4
    )
    assert model.classes_.tolist() == ["ant", "bee"]


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("tasks-*/*/")), ids=lambda f: f.name)
def test_a_saved_model_of_numbers_or_several_labels_predicts_what_it_did(folder):
    case = json.loads((folder.parent / "case.json").read_text())
    predicted = hgzoo.load_model(folder).predict(hgzoo.Hypergraph(**case["hypergraph"]))
    for own, expected in zip(predicted, case["predictions"][folder.name], strict=True):
        assert own == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("results-*")), ids=lambda f: f.name)
def test_a_result_folder_reports_every_run(fixture, tmp_path):
    folder = shutil.copytree(fixture, tmp_path / "results")
    assert command(f"report {folder}").exit_code == 0
    assert (folder / "report" / "runs.csv").read_text() == (folder / "runs.csv").read_text()
    assert "Hypergraph Neural Networks" in (folder / "report" / "references.bib").read_text()


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("predictors-*/*/")), ids=lambda f: f.name)
def test_a_saved_predictor_reads_and_answers_as_it_did(folder):
    predictor = hgzoo.Predictor.load(folder)
    features = folder.parent / "nodes.csv" if folder.name == "with-features" else None
    answers = predictor.predict(predictor.read(folder.parent / "groups.txt", features))
    expected = pd.read_csv(folder / "predictions.csv")
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("scorers-*")), ids=lambda f: f.name)
def test_a_saved_hyperedge_predictor_scores_as_it_did(folder):
    predictor, groups = hgzoo.Predictor.load(folder), folder / "groups.txt"
    answers = predictor.score(predictor.read(groups), groups)
    pd.testing.assert_frame_equal(
        answers, pd.read_csv(folder / "scores.csv"), check_dtype=False, atol=1e-4
    )


def test_a_saved_predictor_keeps_its_reading_options_and_every_kind_of_column():
    folder = FIXTURES / "columns-2"
    predictor = hgzoo.Predictor.load(folder)
    answers = predictor.predict(predictor.read(folder / "pairs.txt", folder / "nodes.csv"))
    expected = pd.read_csv(folder / "predictions.csv")
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize(
    "folder", sorted(FIXTURES.glob("levels-*/*/*/")), ids=lambda f: f"{f.parent.name}-{f.name}"
)
def test_a_saved_predictor_of_any_level_answers_as_it_did(folder):
    predictor = hgzoo.Predictor.load(folder)
    answers = predictor.predict(predictor.read(folder.parent / "later.csv"))
    expected = pd.read_csv(folder / "predictions.csv").assign(given=None)  # all items are new
    pd.testing.assert_frame_equal(answers, expected, check_dtype=False, atol=1e-3)


def test_a_hyperedge_predictor_of_format_1_suggests_by_the_rankers_fixed_rule():
    predictor = hgzoo.Predictor.load(folder := FIXTURES / "scorers-1")
    best = predictor.suggest(predictor.read(folder / "groups.txt"), ["g"], top=2)
    assert set(best["node"]) == {"f", "h"}  # the only nodes that share a hyperedge with it


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("groups-*/*/")), ids=lambda f: f.name)
def test_a_saved_model_without_labels_answers_as_it_did(folder):
    predictor, files = hgzoo.Predictor.load(folder), folder.parent
    data = predictor.read(files / "groups.txt", files / "nodes.csv")
    questions = {
        "embed": lambda: predictor.embed(data),
        "score": lambda: predictor.score(data, files / "groups.txt"),
        "suggest": lambda: predictor.suggest(data, all_groups=True, top=1),
    }
    answers = list(folder.glob("*.csv"))
    assert answers
    for file in answers:
        found = questions[file.stem]()
        pd.testing.assert_frame_equal(found, pd.read_csv(file), check_dtype=False, atol=1e-3)


def test_runs_that_are_older_than_a_metric_report_alone_and_beside_newer_ones():
    stored = (FIXTURES / "results-2" / "runs").glob("*.json")
    old = [records.Record.model_validate_json(file.read_bytes()) for file in sorted(stored)]
    old = [record for record in old if record.task == "hyperedge-prediction"]
    style = HyperedgePrediction().style
    scores = old[0].scores | {"hit_rate": 0.5, "mrr": 0.25}
    new = old[0].model_copy(update={"model": "auto", "style": style, "scores": scores})

    # Format 1 stored no style, so its runs get today's.
    restyled = [record.model_copy(update={"style": style}) for record in old]
    assert len(summaries(boards(restyled))) == 2
    last = summaries(boards([*old, new]))[-1]
    rates = {row[0].text: row[1].text for row in last.rows}
    assert rates == {record.model: "" for record in old} | {"auto": "50.0"}
