import io
import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hgzoo
from hgzoo import Groups
from hgzoo.experiments import cross_validation
from hgzoo.models.mlp import MLP
from hgzoo.tasks import Metric
from hgzoo.testing import maker
from hgzoo.testing.examples import planted_parts
from tests.helpers import command

FILES = "--hyperedges groups.csv --features nodes.csv"
CLASSES = np.array(["=SUM(A1)", "[red]x", "-1"])


def table(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(
        io.StringIO(result.stdout), dtype={"node": str, "label": str}, index_col="node"
    )


def export(hg, x, labels, known):
    ids = pd.Index([f"{node:04}" for node in range(hg.num_nodes)], name="node")
    Groups.from_hypergraph(hg, ids).to_pandas().to_csv("groups.csv", index=False)
    pd.DataFrame(x, ids).to_csv("nodes.csv")
    pd.DataFrame({"label": labels}, ids).iloc[known].to_csv("known.csv")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges, x, labels = planted_parts()
    export(hgzoo.Hypergraph(edges, 90), x, CLASSES[labels], range(18))


def test_fit_says_what_it_read_and_estimates_without_seeing_held_labels():
    result = command(f"fit {FILES} --labels known.csv --model hgnn --save m --folds 3")
    assert "Read 90 nodes and 66 hyperedges" in result.stderr
    assert "Labels: 18 (=SUM(A1): 6, [red]x: 6, -1: 6)" in result.stderr
    rows = dict(line.split("  ", 1) for line in result.stdout.splitlines()[3:8])
    baselines = ["logistic regression", "label propagation", "the commonest label"]
    assert list(rows) == ["hgnn", "hgnn, without hyperedges", *baselines]
    assert rows["the commonest label"].split()[:4] == ["33.3", "±", "0.0", "16.7"]
    header = command(f"predict m {FILES} --probabilities").stdout.splitlines()[0]
    assert header == "node,label,confidence,given,-1,'=SUM(A1),[red]x"
    assert set(table(command(f"predict m {FILES}"))["label"]) == {"'=SUM(A1)", "[red]x", "-1"}
    exact = json.loads(command(f"predict m {FILES} --format json").stdout)
    assert (exact[0]["node"], exact[0]["label"]) == ("0000", "=SUM(A1)")

    edges, x, _ = planted_parts()
    export(hgzoo.Hypergraph(edges, 90), x, np.random.default_rng(0).integers(3, size=90), range(60))
    noise = command(f"fit {FILES} --labels known.csv --model hgnn --save m --folds 3").stdout
    assert float(noise.splitlines()[3].split()[1]) < 50


def test_the_verdict_needs_more_than_noise():
    verdict = partial(cross_validation.verdict, metric=Metric("accuracy", "Accuracy"))
    assert verdict([0.9, 0.8, 0.85], [0.5, 0.42, 0.46]) == "The hyperedges help (+39.0 points)."
    assert "do not help" in verdict([0.5, 0.42, 0.46], [0.9, 0.8, 0.85])
    assert "do not show" in verdict([0.9, 0.5, 0.7], [0.6, 0.7, 0.7])
    error = Metric("rmse", "RMSE", higher_is_better=False, is_percent=False)
    assert (
        verdict([5, 4, 6], [8, 7.1, 8.9], metric=error) == "The hyperedges help (-3.000 in RMSE)."
    )


def test_cora_as_csv_scores_what_bench_does():
    data = hgzoo.load_dataset("cora")
    split, hg = data.split(seed=3), data.hypergraph
    export(hg, hg.features.to_dense().numpy().astype(int), data.labels, split.train)
    options = "--seed 3 --set epochs=30"
    command(
        f"fit {FILES} --labels known.csv --model hgnn --presets-of cora --folds 0 --save m "
        f"{options}"
    )
    predicted = table(command(f"predict m {FILES}"))["label"].astype(int).to_numpy()
    [run] = json.loads(command(f"bench --models hgnn --runs 1 --format json {options}").stdout)
    assert (predicted == data.labels)[split.test].mean() == pytest.approx(
        run["accuracy"], abs=1e-12
    )


def test_bench_takes_the_files_in_place_of_a_dataset():
    result = command(f"bench {FILES} --labels known.csv --models mlp --runs 1 --set epochs=2")
    assert result.stdout.startswith("groups.csv, ratio:0.5, 1 run")
    assert "cora" not in result.stdout


@pytest.mark.parametrize("name", hgzoo.list_models())
def test_every_model_takes_new_nodes_and_shuffled_files_after_loading(name):
    data = hgzoo.read("groups.csv", "nodes.csv", "known.csv")
    predictor = hgzoo.Predictor(maker(name)(epochs=2, hidden_dim=8)).fit(data)
    predictor.save("m")
    groups, nodes = (pd.read_csv(file, dtype=str) for file in ("groups.csv", "nodes.csv"))
    groups.loc[len(groups)] = ["fresh", "new"]
    later = hgzoo.read(groups[::-1], nodes.iloc[::-1, ::-1])
    if not predictor.model.is_inductive:
        with pytest.raises(hgzoo.InputError, match="cannot take new nodes"):
            predictor.predict(later)
        return
    before, after = (
        p.predict(d).set_index("node")
        for p, d in [(predictor, data), (hgzoo.Predictor.load("m"), later)]
    )
    assert "new" in after.index
    near = 0.05 if name in ("auto", "dphgnn", "ehnn") else 1e-5  # there the new node reaches others
    np.testing.assert_allclose(after["confidence"][before.index], before["confidence"], atol=near)


@pytest.mark.parametrize("name", ["groups.csv", "groups.txt"])
def test_without_features_a_new_node_is_known_by_its_hyperedges(name):
    def write(groups):
        if name.endswith("txt"):
            return Path(name).write_text("\n".join(" ".join(group) for group in groups.values()))
        Groups.from_lists(groups).to_pandas().to_csv(name, index=False)

    groups = {"p": ["a", "b"], "q": ["b", "c"], "r": ["x", "y"], "s": ["y", "z"]}
    write(groups)
    Path("known.csv").write_text("node,label\na,left\nc,left\nx,right\nz,right\n")
    assert (
        "commonest"
        in command(
            f"fit --hyperedges {name} --labels known.csv --model mlp --save m --folds 2"
        ).stdout
    )
    write(
        {
            "t": ["lost", "gone"],
            "s": ["z", "y", "new"],
            "r": ["x", "y"],
            "q": ["b", "c"],
            "p": ["b", "a"],
        }
    )
    result = command(f"predict m --hyperedges {name}")
    assert table(result)["label"][["new", "x", "a", "c"]].tolist() == [
        "right",
        "right",
        "left",
        "left",
    ]
    assert "2 nodes are in no hyperedge that the model knows" in result.stderr


@pytest.mark.parametrize(
    ("options", "name", "width"), [("", "auto", None), ("--model gmi --set epochs=2", "gmi", 4)]
)
def test_without_labels_a_label_free_model_embeds(options, name, width):
    assert command(f"fit {FILES} --save m {options} --set hidden_dim=4").exit_code == 0
    model = hgzoo.load_model("m")
    assert model.name == name
    width = width or model.network_.encoder.axes.shape[1]
    assert table(command(f"embed m {FILES}")).shape == (90, width)
    assert "fitted without labels" in command(f"predict m {FILES}").stderr


@pytest.mark.usefixtures("scratch_registry")
def test_a_model_that_cannot_take_new_nodes_says_so():
    hgzoo.register("fixed")(type("Fixed", (MLP,), {"is_inductive": False}))
    command(f"fit {FILES} --labels known.csv --model fixed --save m --folds 0")
    assert len(table(command(f"predict m {FILES}"))) == 90
    Path("groups.csv").write_text(Path("groups.csv").read_text() + "1,new\n")
    assert "fixed cannot take new nodes" in command(f"predict m {FILES}").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"fit {FILES} --save m --model hgnn", "hgnn needs labels"),
        (f"fit {FILES} --labels known.csv --save known.csv", "it is a file"),
        ("fit --hyperedges absent.csv --save m", "cannot read absent.csv"),
        (
            "bench --features nodes.csv",
            "give --hyperedges, or --features with the columns to --group-by",
        ),
        (f"bench {FILES}", "this needs labels"),
        (f"predict absent {FILES}", "not a saved hgzoo model"),
    ],
)
def test_a_mistake_gives_status_2(line, message):
    result = command(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]


def test_predict_reads_its_files_as_fit_did():
    Path("edges.txt").write_text("a b\nb c\nc a\nc d\n")
    Path("nodes.csv").write_text("id,x,y,label\na,1,0,p\nb,0,1,\nc,1,1,\nd,0,0,q\n")
    files = "--hyperedges edges.txt --features nodes.csv"
    command(f"fit {files} --lift cliques --model hgnn --folds 0 --save m")
    expected = table(command(f"predict m {files} --lift cliques"))
    pd.read_csv("nodes.csv")[["y", "x", "id"]].to_csv("nodes.csv", index=False)
    pd.testing.assert_frame_equal(table(command(f"predict m {files}")), expected)
    assert (
        "fitted with --lift cliques" in command(f"predict m {files} --lift neighbourhoods").stderr
    )
