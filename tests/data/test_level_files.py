import io

import numpy as np
import pandas as pd
import pytest

import hgzoo
from hgzoo import HIF, InputError, Predictor
from tests.helpers import command
from tests.tasks.level_examples import LEVELS, example

KEYS = {
    "hyperedge": ["hyperedge"],
    "membership": ["hyperedge", "node"],
    "hypergraph": ["hypergraph"],
}


def tables(level, prefix="", **options):
    """Memberships and labels. Within each hypergraph, ids count from 0."""
    data = example(level, **options)
    hg = data.hypergraph
    frame = pd.DataFrame({"hyperedge": hg.members.rows, "node": hg.members.columns})
    if level == "hypergraph":
        wholes = hg.boundaries.nodes[frame["node"]]
        frame = (frame - frame.groupby(wholes).transform("min")).assign(hypergraph=wholes)
    frame = frame.astype(str)
    frame[KEYS[level][0]] = prefix + frame[KEYS[level][0]]
    return frame, frame[KEYS[level]].drop_duplicates().assign(label=data.labels).reset_index(
        drop=True
    )


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("model", ["auto", "hgnn --set epochs=60 --folds 2"])
@pytest.mark.parametrize("level", LEVELS)
def test_two_commands_label_the_items_of_each_level(level, model, write, tmp_path):
    memberships, labels = tables(level)
    known = labels[: len(labels) * 3 // 4]
    files = f"--hyperedges {write('all.csv', memberships)}"
    fit = command(
        f"fit {files} --labels {write('known.csv', known)} --save {tmp_path}/m --model {model}"
    )
    assert f"Labels of {level}s: {len(known)}" in fit.stderr
    assert "logistic regression" in fit.stdout

    later, truth = tables(level, "new ", count=30, seed=1)
    for source, expected, given in (
        (files, labels, len(known)),
        (f"--hyperedges {write('later.csv', later)}", truth, 0),
    ):
        answers = pd.read_csv(
            io.StringIO(command(f"predict {tmp_path}/m {source}").stdout), dtype=str
        )
        assert [*answers] == [*KEYS[level], "label", "confidence", "given"]
        both = answers.merge(expected, on=KEYS[level], validate="1:1")
        assert len(both) == len(answers) == len(expected)
        assert (both["label_x"] == both["label_y"]).mean() > 0.9
        assert (both["given"] == both["label_y"]).sum() == both["given"].count() == given


@pytest.mark.parametrize("level", LEVELS)
def test_later_items_that_reuse_the_fits_ids_are_not_taken_for_those(level):
    (memberships, labels), (later, truth) = tables(level), tables(level, count=40, seed=1)
    predictor = Predictor().fit(hgzoo.read(memberships, labels=labels))
    join = None
    if level == "membership":
        with pytest.raises(InputError, match="`join='members'`"):
            predictor.predict(predictor.read(later))
        join = "members"
    answers = predictor.predict(predictor.read(later), join=join).merge(truth, on=KEYS[level])
    assert len(answers) == len(truth)
    assert (answers["label_x"] == answers["label_y"]).mean() > 0.9
    assert answers["given"].notna().mean() < 0.2


@pytest.mark.parametrize("level", LEVELS)
def test_labels_among_the_memberships_go_to_what_they_are_constant_within(level):
    memberships, labels = tables(level)
    if level == "membership":  # one node has two roles, so they are not the nodes' own
        labels.loc[0, "label"] = "c"
    data = hgzoo.read(memberships.merge(labels))
    assert data.level == level
    assert (
        data.labels.tolist() == hgzoo.read(memberships, labels=labels, level=level).labels.tolist()
    )
    assert not data.attributed[1].attributes.given


@pytest.mark.parametrize(
    ("labels", "options", "level"),
    [
        ("node,group\na,x\nb,y\n", {}, "node"),
        ("name,group\na,x\nb,y\n", {}, "node"),
        ("group,kind\n1,x\n2,y\n", {}, "hyperedge"),
        ("kind,group\nx,1\ny,2\n", {}, "hyperedge"),
        ("id,kind\n1,x\n2,y\n", {"level": "hyperedge"}, "hyperedge"),
        ("node,group,role\na,1,x\nb,1,y\n", {}, "membership"),
        ("node,group,label\na,1,x\nb,1,y\n", {"level": "node"}, "node"),
    ],
)
def test_the_key_columns_say_which_level_is_meant(labels, options, level, write):
    edges = write("edges.csv", "group,node\n1,a\n1,b\n2,b\n2,c\n")
    data = hgzoo.read(edges, labels=write("labels.csv", labels), **options)
    assert (data.level, data.labels[:2].tolist()) == (level, ["x", "y"])


@pytest.mark.parametrize("title", ["recipe", "ingredient"])
def test_a_title_that_the_labels_share_shows_the_header(title, write):
    edges = write("edges.csv", "recipe,ingredient\npie,egg\npie,milk\nsoup,leek\nsoup,milk\n")
    ids = {"recipe": ["pie", "soup"], "ingredient": ["egg", "leek"]}[title]
    labels = write("labels.csv", pd.DataFrame({title: ids, "taste": ["sweet", "salty"]}))
    predictor = Predictor().fit(hgzoo.read(edges, labels=labels))
    answers = predictor.predict(predictor.read(edges))
    assert dict(answers.dropna().iloc[:, [0, -1]].to_numpy()) == {ids[0]: "sweet", ids[1]: "salty"}


def test_ids_are_local_to_their_hypergraph(write):
    edges = write("edges.csv", "molecule,members\ng,a|b\ng,b|c\nh,a|b\n")
    features = write("atoms.csv", "molecule,node,mass\ng,a,1\ng,b,2\ng,c,3\nh,b,5\nh,a,4\nh,z,6\n")
    labels = write("labels.csv", "molecule,node,label\ng,a,x\nh,a,y\n")
    data = hgzoo.read(edges, features, labels, hypergraph_column="molecule")
    assert data.dataset.hypergraph.hyperedges() == [[0, 1], [1, 2], [3, 4]]
    assert data.dataset.hypergraph.boundaries.nodes.tolist() == [0, 0, 0, 1, 1, 1]
    answers = Predictor().fit(data).predict(data).dropna()
    assert answers[["hypergraph", "node", "given"]].to_numpy().tolist() == [[*"gax"], [*"hay"]]
    with pytest.raises(InputError, match="needs the column 'molecule' too"):
        hgzoo.read(
            edges, labels=write("bare.csv", "node,label\na,x\n"), hypergraph_column="molecule"
        )


def purchases():
    """Only the quantities tell the two kinds of product apart."""
    rng = np.random.default_rng(0)
    rows = [
        (f"b{e}", f"p{v}", 1 + 5 * (v % 2) + rng.integers(3))
        for e in range(90)
        for v in rng.choice(60, 4, False)
    ]
    frame = pd.DataFrame(rows, columns=["hyperedge", "node", "quantity"])
    return frame, pd.DataFrame(
        {"node": [f"p{v}" for v in range(40)], "label": ["few", "many"] * 20}
    )


@pytest.mark.parametrize("column", ["quantity", "weight"])
def test_quantities_reach_auto_at_the_fit_and_in_later_files(column, tmp_path):
    frame, labels = purchases()
    frame = frame.rename(columns={"quantity": column})
    Predictor().fit(data := hgzoo.read(frame, labels=labels)).save(tmp_path)
    assert data.dataset.hypergraph.attributes.given == [
        "membership_weights" if column == "weight" else "membership_features"
    ]
    predictor = Predictor.load(tmp_path)
    for source in (frame, frame.drop(columns=column)):  # the fit's own are remembered
        answers = predictor.predict(predictor.read(source))
        assert (
            answers["label"] == np.where(answers["node"].str[1:].astype(int) % 2, "many", "few")
        ).all()
    later = predictor.read(pd.DataFrame({"hyperedge": "b1", "node": ["x", "y"], column: [7, 2]}))
    assert predictor.predict(later)["label"].tolist() == ["many", "few"]
    assert predictor.explain(later, "x")["name"][0] == "many"


def test_further_columns_that_give_away_the_labels_or_the_order_are_left_out():
    frame, labels = purchases()
    copy = frame["node"].map(labels.set_index("node")["label"])
    frame = frame.assign(line=range(1, 361), checked=copy, odd=["1 kg", "?!"] * 10 + [2] * 340)
    data = hgzoo.read(frame, labels=labels)
    assert data.attributed[0].names("membership", "hyperedge") == ["quantity"]
    means = frame.groupby("node")["quantity"].mean().rename("label").reset_index()
    data = hgzoo.read(frame[["hyperedge", "node", "quantity"]], labels=means, task="regression")
    assert "give the labels away, and are no features: quantity" in data.notes[0]


def test_hyperedges_get_features_from_constant_columns_a_table_or_hif():
    edges = pd.DataFrame(
        {"hyperedge": [*"xxyyzz"], "node": [*"abbcca"], "price": [0.5, 0.5, 0.25, 0.25, 1, 1]}
    )
    labels = pd.DataFrame({"hyperedge": [*"xy"], "label": [*"uv"]})
    own = pd.DataFrame({"hyperedge": [*"zxy"], "price": [1, 0.5, 0.25]})
    document = {
        "edges": [{"edge": e, "attrs": {"price": price}} for e, price in own.to_numpy()],
        "incidences": [{"edge": e, "node": v} for e, v, _ in edges.to_numpy()],
    }
    for source, more in ((edges, None), (edges.iloc[:, :2], own), (HIF.from_dict(document), None)):
        data = hgzoo.read(source, labels=labels, hyperedge_features=more)
        found = dict(
            zip(
                data.groups.hyperedges,
                data.dataset.hypergraph.hyperedge_features[:, 0].tolist(),
                strict=True,
            )
        )
        assert found == {"x": 0.5, "y": 0.25, "z": 1}


def test_ratings_are_predicted_for_new_pairs_of_known_users_and_films():
    rng = np.random.default_rng(0)
    users, films = np.divmod(rng.permutation(900), 30)
    stars = (users % 3 + films % 2 + 1).astype(float)
    frame = pd.DataFrame(
        {"hyperedge": [f"u{u}" for u in users], "node": [f"m{m}" for m in films], "stars": stars}
    )
    predictor = Predictor().fit(
        data := hgzoo.read(frame[:600], label_column="stars", task="regression")
    )
    answers = predictor.predict(predictor.read(frame[600:].drop(columns="stars"))).merge(frame)
    assert len(answers) == 300
    assert (answers["value"] - answers["stars"]).abs().mean() < 0.1
    alone = predictor.predict(predictor.read(answers.iloc[:1, :2]))
    assert alone["value"][0] == pytest.approx(answers["value"][0], abs=1e-4)
    assert "node-and-hyperedge-means" in predictor.cross_validate(data).scores["model"].tolist()
