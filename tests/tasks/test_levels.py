import copy
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hgzoo
from hgzoo import Dataset, Hypergraph, InputError, Split
from hgzoo.data.levels import copies, twins
from hgzoo.data.protocols import draw_split, stratified_folds
from hgzoo.nn.readouts import Readout, Widths
from hgzoo.registry import find_task, model_class
from hgzoo.tasks.baselines import additive_effects
from hgzoo.testing import maker
from tests.fake_device import fake_device
from tests.helpers import close, supervision
from tests.tasks.level_examples import LEVELS, example

ABLE = [
    n
    for n in hgzoo.list_models()
    if not model_class(n).refusal(find_task("classification").on("hyperedge"))
]


def fitted(name, data, split=None, **params):
    return maker(name)(**params).fit(data, split or data.split())


def main_score(model, data):
    return next(iter(model.evaluate(data, data.split()).values()))


@pytest.mark.parametrize("name", ["auto", "hgnn", "dgi"])
@pytest.mark.parametrize("task", ["classification", "regression", "multi-label"])
@pytest.mark.parametrize("level", LEVELS)
def test_every_kind_is_learned_and_saved_on_every_level(level, task, name, tmp_path):
    data = example(level, task)
    model = fitted(name, data, epochs=60)
    assert main_score(model, data) > (0.7 if task == "regression" else 0.9)
    model.save(tmp_path)
    outputs = hgzoo.load_model(tmp_path).decision_function(data.hypergraph)
    assert len(outputs) == len(data.labels)
    np.testing.assert_allclose(outputs, model.decision_function(data.hypergraph), atol=1e-5)


@pytest.mark.parametrize("name", ABLE)
def test_every_encoder_works_on_every_level(name):
    for data in (example(level, count=20) for level in LEVELS):
        if data.level == "hypergraph" and name in ("dphgnn", "hypergt"):
            with pytest.raises(InputError, match=f"{name} cannot do"):
                fitted(name, data)
            continue
        probabilities = fitted(name, data).predict_proba(data.hypergraph)
        assert probabilities.shape == (len(data.labels), 2)
        assert probabilities[:, 0].std() > 0


def test_the_closed_forms_for_nodes_say_that_they_do_no_other_level():
    assert set(hgzoo.list_models()) - set(ABLE) == {"zen", "hypernd"}
    with pytest.raises(InputError, match=r"zen cannot do .* labels no hyperedge"):
        fitted("zen", example("hyperedge"))
    with pytest.raises(InputError, match="clustering needs labels on nodes"):
        example("hyperedge").with_task("clustering")


@pytest.mark.parametrize("name", ["auto", "hgnn", "whatsnet"])
@pytest.mark.parametrize("level", LEVELS)
def test_neither_the_order_of_members_nor_test_labels_change_anything(level, name):
    data, shuffled = example(level), example(level, shuffle=1)
    split, changed = data.split(), copy.copy(data)
    changed.labels = data.labels.copy()
    changed.labels[split.test] = np.where(data.labels[split.test] == "a", "b", "a")
    assert np.array_equal(shuffled.split().test, split.test)
    first, *others = (
        fitted(name, own, split).predict_proba(own.hypergraph) for own in (data, shuffled, changed)
    )
    assert first.std() > 0
    assert all(np.array_equal(first, own) for own in others)


@pytest.mark.parametrize("name", ["auto", "hgnn", "whatsnet", "dgi"])
@pytest.mark.parametrize("level", LEVELS)
def test_every_tensor_is_on_the_models_device(level, name, monkeypatch):
    data = example(level, count=30)
    expected = fitted(name, data).predict_proba(data.hypergraph)
    with fake_device(monkeypatch) as device:
        model = fitted(name, data)
        np.testing.assert_allclose(model.predict_proba(data.hypergraph), expected, atol=1e-3)
        assert {t.device for t in model.network_.state_dict().values()} == {device}


@pytest.mark.parametrize("name", ["auto", "hgnn"])
@pytest.mark.parametrize("level", LEVELS)
def test_a_model_answers_for_items_that_it_never_saw(level, name):
    model, later = fitted(name, example(level), epochs=60), example(level, count=40, seed=1)
    assert (model.predict(later.hypergraph) == later.labels).mean() > 0.9


def stars(count, seed):
    """The label of a node is whether it is the one that all hyperedges share."""
    rng, parts, labels = np.random.default_rng(seed), [], []
    for size in rng.integers(7, 16, count):
        hub, *rest = rng.permutation(size)
        parts.append(Hypergraph([[hub, *rng.choice(rest, 2, False)] for _ in range(7)], int(size)))
        labels += [node == hub for node in range(size)]
    return Dataset(Hypergraph.batch(parts), labels, protocol="ratio:0.7"), parts


@pytest.mark.parametrize(
    ("name", "params"), [("auto", {}), ("ast", {}), ("ast", {"batch_size": 4})]
)
def test_a_model_of_some_hypergraphs_labels_the_nodes_of_others(name, params):
    (data, _), (later, parts) = stars(20, 0), stars(10, 1)
    split, of_node = data.split(), data.hypergraph.boundaries.nodes
    assert not set(of_node[split.train]) & set(of_node[split.test])
    model = hgzoo.create_model(name, **params).fit(data, split)
    assert (model.predict(later.hypergraph) == later.labels).mean() > 0.97
    assert (model.predict(parts[0]) == later.labels[: parts[0].num_nodes]).mean() > 0.9


def test_batches_of_hypergraphs_are_built_once_and_answer_as_the_whole_does(monkeypatch):
    data, built, select = example("hypergraph"), [], Hypergraph.select
    monkeypatch.setattr(Hypergraph, "select", lambda hg, own: built.append(0) or select(hg, own))
    model = fitted("hgnn", data, epochs=10, batch_size=20)
    assert len(built) == -(-len(data.split().train) // 20) + 6  # to train, and to validate
    assert main_score(model, data) > 0.9
    in_parts, model.batch_size = model.predict_proba(data.hypergraph), None
    np.testing.assert_allclose(model.predict_proba(data.hypergraph), in_parts, atol=1e-5)


@cache
def carrying(what):
    """A batch of pairs that only ``what`` tells apart, and their classes."""
    classes = np.random.default_rng(0).permutation(np.arange(100) % 2)
    values = [[1.0 + 4 * own] * (1 if what == "hyperedge_features" else 2) for own in classes]
    return Hypergraph.batch(Hypergraph([[0, 1]], **{what: own}) for own in values), classes


@pytest.mark.parametrize(
    ("level", "name"),
    [("node", "auto"), ("node", "whatsnet"), *((k, n) for k in LEVELS for n in ("auto", "hgnn"))],
)
@pytest.mark.parametrize("what", Widths._fields)
def test_what_hyperedges_and_memberships_carry_reaches_the_model(what, level, name):
    hg, classes = carrying(what)
    labels = classes.repeat(2 if level in ("node", "membership") else 1)
    data = Dataset(hg, labels, level=level, protocol="random-ratio:0.6")
    model = fitted(name, data, epochs=60)
    assert main_score(model, data) > 0.95
    with pytest.raises(InputError, match=f"1 columns of {what}, but this hypergraph has 0"):
        model.predict(Hypergraph([[0, 1]]))


def test_a_model_that_cannot_read_them_says_so():
    data = Dataset(Hypergraph([[0, 1], [2, 3]], membership_weights=[1, 2, 3, 4]), [0, 0, 1, 1])
    with pytest.warns(UserWarning, match="hgnn ignores membership weights"):
        fitted("hgnn", data, Split(train=[0, 2]))


def test_each_readout_equals_its_formula():
    parts = (
        Hypergraph([[0, 1], [1, 2]], membership_weights=[1, 3, 1, 1]),
        Hypergraph([[0]], membership_weights=[2]),
    )
    hg, x = Hypergraph.batch(parts), torch.tensor([[-8.0], [4.0], [2.0], [5.0]])

    def read(level):
        return Readout(level, 1, Widths.of(hg), torch.nn.Identity).read(hg, x)

    # Weighted means: (−8 + 3·4) / 4 = 1, (4 + 2) / 2 = 3, and 5.
    close(read("hyperedge")[:, :2], [[1, np.log(3) / 2], [3, np.log(3) / 2], [5, np.log(2) / 2]])
    close(read("membership")[:, :3], [[-8, 1, -8], [4, 1, 4], [4, 3, 12], [2, 3, 6], [5, 5, 25]])
    close(read("hypergraph")[:, :2], [[(0 + 4 + 2) / 3, (1 + 3) / 2], [5, 5]])


def test_copies_and_twins_are_found_however_they_are_numbered():
    assert copies(Hypergraph([[0, 1], [2], [1, 0], [0, 1, 2], [2]])).tolist() == [0, 1, 0, 2, 1]
    path, turned, star = (
        [[0, 1], [1, 2], [2, 3]],
        [[2, 0], [3, 1], [0, 3]],
        [[0, 1], [0, 2], [0, 3]],
    )
    assert twins(Hypergraph.batch(map(Hypergraph, (path, star, turned)))).tolist() == [0, 1, 0]
    coloured = (Hypergraph(path, features=np.eye(4)[:, [end]]) for end in (0, 1, 3))
    assert twins(Hypergraph.batch(coloured)).tolist() == [0, 1, 0]


@given(st.integers(0, 99), st.sampled_from(["ratio:0.4/0.2", "per-class:2", "folds:3"]))
def test_a_block_stays_in_one_part_unless_the_protocol_is_random(seed, protocol):
    rng, nodes = np.random.default_rng(seed), np.arange(90)
    labels, blocks = rng.permutation(nodes % 3), rng.permutation(nodes // 3)
    for prefix, is_parted in (("", False), ("random-", True)):
        split = draw_split(prefix + protocol, nodes, labels, seed, "", blocks)
        assert sum(map(len, split.parts().values())) == 90
        assert set(labels[split.train]) == {0, 1, 2}
        assert (sum(len({*blocks[own]}) for own in split.parts().values()) > 30) == is_parted


@given(st.integers(0, 99))
def test_no_fold_takes_all_of_a_class(seed):
    rng, nodes = np.random.default_rng(seed), np.arange(30)
    labels, blocks = rng.integers(9, size=30), rng.integers(12, size=30)
    folds = stratified_folds(nodes, labels, 3, seed, blocks)
    assert len({*np.concatenate([nodes[:0], *folds])}) == sum(map(len, folds))
    for fold in folds:
        assert set(np.delete(labels, fold)) == set(labels)
        assert not set(np.delete(blocks, fold)) & set(blocks[fold])


def test_five_seeds_test_each_item_once():
    data = example("hypergraph")
    tested = np.concatenate([data.split("folds:5", seed).test for seed in range(5, 10)])
    assert sorted(tested) == [*range(120)]


def test_memberships_are_split_as_their_labels_are_missing():
    roles, ratings = example("membership"), example("membership", "regression")
    hg, rows = roles.hypergraph, roles.hypergraph.members.rows.numpy()
    assert not set(rows[roles.split().train]) & set(rows[roles.split().test])
    assert ratings.protocol == "random-ratio:0.5"
    for data, is_missing, protocol in (
        (roles, np.arange(360) % 4 == 0, "random-ratio:0.5/0.25"),
        (ratings, rows % 4 == 0, "ratio:0.5"),
    ):
        labels = dict(
            zip(
                zip(rows, hg.members.columns.tolist(), strict=True),
                np.where(is_missing, None, data.labels),
                strict=True,
            )
        )
        assert Dataset(hg, labels, level="membership", task=data.task).protocol == protocol


def test_a_models_own_folds_keep_together_what_the_split_did():
    data = example("membership")
    assert len(set(supervision(data, data.split()).blocks)) <= len(data.split().train) / 3
    assert supervision(data, data.split("random-ratio:0.5")).blocks is None


def test_labels_of_memberships_in_a_doubtful_order_are_refused():
    hg = Hypergraph([[1, 0]])
    with pytest.raises(InputError, match="order of these labels is unclear"):
        Dataset(hg, ["asker", "answerer"], level="membership")
    assert Dataset(hg, {(0, 1): "asker"}, level="membership").labels.tolist() == [None, "asker"]
    with pytest.raises(InputError, match="node 2 has a label in hyperedge 0, but is no member"):
        Dataset(hg, {(0, 2): "asker"}, level="membership")


def test_additive_effects_solve_the_ridge_problem():
    sides, y = np.array([[0, 0, 1, 1, 1], [2, 3, 2, 3, 4]]), np.array([[2.0], [0], [1], [-1], [-2]])
    x = np.eye(5)[sides].sum(0)
    expected = np.linalg.solve(x.T @ x + 4 * np.eye(5), x.T @ y)
    np.testing.assert_allclose(additive_effects(sides, y, 5), expected, atol=1e-5)


@pytest.mark.parametrize("level", LEVELS)
def test_bench_and_tune_agree_with_python(level, tmp_path):
    data, params = example(level), {"hgnn.epochs": 5}
    table = hgzoo.bench(["hgnn", "auto"], [data], runs=1, params=params, out=tmp_path / "runs")
    assert table["model"].tolist() == ["logistic-regression", "hgnn", "auto"]
    model = hgzoo.create_model("hgnn", epochs=5).fit(data, data.split())
    assert table["accuracy"][1] == main_score(model, data)
    hgzoo.tune("hgnn", [data], trials=2, params=params, save=tmp_path / "tuned.toml")
    tuned = hgzoo.bench("hgnn", [data], runs=2, params=params, config=tmp_path / "tuned.toml")
    assert set(tuned["status"]) == {"ok"}


def test_levels_do_not_share_a_table():
    other = example("membership")
    other.name = "other"
    with pytest.raises(InputError, match="levels hyperedge and membership"):
        hgzoo.bench("hgnn", [example("hyperedge"), other])
