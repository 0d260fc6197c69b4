import numpy as np
import pytest

import hgzoo
from hgzoo import Dataset, Hypergraph, InputError, Split
from hgzoo.experiments.plan import Request
from hgzoo.experiments.tuning.objective import scoring_for
from hgzoo.testing import maker
from hgzoo.testing.examples import planted, planted_parts


def test_per_class_can_have_validation_nodes_and_keeps_its_training_nodes():
    data = planted()
    split = data.split("per-class:6/4")
    assert np.bincount(data.labels[split.val]).tolist() == [4, 4, 4]
    assert np.array_equal(split.train, data.split("per-class:6").train)
    assert len(split.test) == 60
    with pytest.raises(InputError, match="needs 31 nodes of each class"):
        data.split("per-class:20/11")


@pytest.mark.parametrize("has_features", [True, False])
@pytest.mark.parametrize("name", ["hgnn", "dgi", "chgnn", "zen", "auto"])
def test_nothing_of_the_test_nodes_reaches_the_fit(name, has_features):
    (edges, x, labels), split = planted_parts(), planted().split("inductive-ratio:0.5/0.2")
    assert np.array_equal(split.hidden, split.test)
    assert np.array_equal(split.train, planted().split("ratio:0.5/0.2").train)
    other_x, moved = x.copy(), dict(zip(split.test, np.roll(split.test, 1), strict=True))
    other_x[split.test] = 50
    hg = Hypergraph(edges, 90, x if has_features else None)
    other = Hypergraph(
        [[moved.get(v, v) for v in e] for e in edges], 90, other_x if has_features else None
    )

    def same(split):
        one, two = (
            maker(name)().fit(Dataset(own, labels), split).network_.state_dict()
            for own in (hg, other)
        )
        return all(np.array_equal(one[key], two[key]) for key in one)

    assert same(split)
    assert not same(split.replaced(hidden=()))
    model = maker(name)(epochs=60).fit(data := Dataset(hg, labels), split)
    assert model.evaluate(data, split)["accuracy"] > 0.6


def test_a_positional_encoding_which_saw_the_test_nodes_is_left_out():
    data = planted()
    data = Dataset(data.hypergraph.annotated(np.ones((90, 4), np.float32), None), data.labels)
    model = maker("hgnn")().fit(data, data.split("inductive-per-class:9"))
    assert (model.columns_.count, len(model.predict(data.hypergraph))) == (9, 90)


def test_bench_agrees_with_python_and_leaves_out_a_model_that_cannot():
    data, protocol = planted(), "inductive-ratio:0.5"
    runs = hgzoo.bench("dgi", data, runs=1, protocol=protocol, params={"epochs": 3}, jobs=0)
    model = hgzoo.create_model("dgi", epochs=3).fit(data, split := data.split(protocol))
    assert runs["accuracy"][0] == model.evaluate(data, split)["accuracy"]
    assert set(hgzoo.list_models()) - set(Request("all", data, protocol=protocol).models) == {
        "hypergt",
        "hypernd",
    }
    with pytest.raises(InputError, match="no inductive protocol"):
        hgzoo.create_model("hypernd").fit(data, split)


def test_tuning_hides_the_test_nodes_and_those_of_each_fold():
    [problem] = Request("mlp", planted(), protocol="inductive-ratio:0.5").problems
    for _, split, scored in scoring_for(problem, range(1), 3, False).fits:
        assert set(split.hidden) == {*problem.split(0).test, *scored}


def test_it_is_refused_where_there_are_no_test_nodes_to_hide():
    hg = planted().hypergraph
    for data in (
        planted().with_task("clustering"),
        Dataset(hg, np.arange(66) % 2, level="hyperedge"),
    ):
        with pytest.raises(InputError, match="labels of nodes"):
            data.split("inductive-ratio:0.5")
    with pytest.raises(InputError, match="node 1 is hidden"):
        Split(train=[0, 1], hidden=[1])
