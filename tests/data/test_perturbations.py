import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hgzoo
from hgzoo import Dataset, Hypergraph, InputError, Split, perturb
from hgzoo.data.perturbations import PERTURBATIONS
from hgzoo.testing.examples import planted, planted_parts
from tests.helpers import hypergraphs


def contents(data, split):
    hg, labels = data.hypergraph, np.full(len(data.labels), -1)
    labels[split.train] = data.labels[split.train]
    return {
        "feature": hg.features.to_dense().numpy(),
        "membership": hg.incidence().toarray(),
        "label": labels,
    }


def changes(name, level, seed=0, sparse=True):
    data = planted(sparse=sparse)
    split = data.split("per-class:10/5")
    before, after = contents(data, split), contents(*perturb(data, split, {name: level}, seed))
    kind = name.partition("-")[0]
    assert all(np.array_equal(before[other], after[other]) for other in before.keys() - {kind})
    assert np.array_equal(contents(data, split)[kind], before[kind])  # the original stays
    return before[kind], after[kind]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("name", sorted(PERTURBATIONS.keys() - {"feature-noise"}))
def test_the_share_is_exact_and_a_higher_level_includes_a_lower_one(name, sparse):
    (before, lower), (_, higher) = (changes(name, level, sparse=sparse) for level in (0.2, 0.4))
    count = 30 if name.startswith("label") else np.count_nonzero(before)
    assert ((before != lower).sum(), (before != higher).sum()) == (
        round(0.2 * count),
        round(0.4 * count),
    )
    assert np.array_equal(lower[before != lower], higher[before != lower])
    assert np.array_equal(lower, changes(name, 0.2, sparse=sparse)[1])
    assert not np.array_equal(lower, changes(name, 0.2, seed=1, sparse=sparse)[1])
    assert (higher.sum() > before.sum()) == (name == "membership-add") or "membership" not in name


def test_noise_is_in_units_of_each_columns_spread():
    x = np.random.default_rng(0).normal(size=(4000, 2)) * [1, 1000]
    data = Dataset(Hypergraph([[0, 1]], features=x), np.arange(4000) % 2)
    noisy = perturb(data, data.split(), {"feature-noise": 0.5})[0].hypergraph.features.numpy()
    np.testing.assert_allclose((noisy - x).std(0), [0.5, 500], rtol=0.05)


def test_only_training_labels_are_read_or_changed_and_every_class_keeps_one():
    data = planted()
    split, levels = data.split("per-class:10/5"), {"label-noise": 1, "label-drop": 0.5}
    others = np.append(split.val, split.test)
    changed = data.labels.copy()
    changed[others] = 7
    (one, thinned), (two, _) = (
        perturb(d, split, levels) for d in (data, Dataset(data.hypergraph, changed))
    )
    assert np.array_equal(one.labels[split.train], two.labels[split.train])
    assert np.array_equal(one.labels[others], data.labels[others])
    assert np.array_equal(np.append(thinned.val, thinned.test), others)
    assert (one.labels != data.labels)[thinned.train].all()
    assert sorted(data.labels[perturb(data, split, {"label-drop": 1})[1].train]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("regression", [0.5, 1.5, 2.5, None]),
        ("multi-label", [["a"], ["a", "b"], ["b"], None]),
        ("classification", ["x", "yy", "zzz", None]),
    ],
)
def test_any_kind_of_label_is_flipped_to_another_of_the_training_labels(task, labels):
    data = Dataset(Hypergraph([[0, 1, 2, 3]]), labels, task=task)
    flipped = perturb(data, Split(train=[0, 1]), {"label-noise": 1})[0]
    assert flipped.labels[:3].tolist() == data.labels[[1, 0, 2]].tolist()


@given(st.lists(hypergraphs(), min_size=1, max_size=3), st.sampled_from([0.5, 10]))
def test_added_memberships_stay_within_their_hypergraph_until_it_is_full(parts, level):
    batch = Hypergraph.batch([Hypergraph(edges, n, weights=w) for edges, n, w in parts])
    hg = perturb(Dataset(batch, None), Split(train=[0]), {"membership-add": level})[0].hypergraph
    room = sum(len(edges) * n for edges, n, _ in parts)
    assert hg.num_memberships == min(round((1 + level) * batch.num_memberships), room)
    nodes, hyperedges = hg.incidence().nonzero()
    assert np.array_equal(hg.boundaries.nodes[nodes], hg.boundaries.hyperedges[hyperedges])
    assert hg.weights.tolist() == batch.weights.tolist()


def test_a_positional_encoding_does_not_keep_the_dropped_memberships():
    hg = Hypergraph(planted_parts()[0], features=np.ones((90, 1)))
    data = Dataset(hg.annotated(np.ones((90, 9), np.float32), None), np.arange(90) % 3)

    def encoding(**levels):
        return perturb(data, data.split(), levels)[0].hypergraph.positional_encoding

    assert encoding(feature_mask=0.5).sum() == 810
    assert encoding(membership_drop=1) is None
    assert not encoding(membership_drop=0.5)[81:].any()  # nodes in no hyperedge


@pytest.mark.parametrize(
    ("levels", "task", "message"),
    [
        ({"label-nois": 0.1}, None, "did you mean label-noise"),
        ({"label-noise": 20}, None, "from 0 to 1"),
        ({"label-noise": "20%"}, None, "such as 0.2"),
        ({"feature-mask": 0.1}, None, "has none"),
        ({"label-drop": 0.1}, "clustering", "needs training labels"),
        ({"membership-add": 0.1}, "hyperedge-prediction", "what is to be predicted"),
    ],
)
def test_mistakes_are_named(levels, task, message):
    data = Dataset(Hypergraph([[0, 1]]), [0, 1], task=task)
    with pytest.raises(InputError, match=message):
        hgzoo.perturb(data, Split(train=[0]), levels)
