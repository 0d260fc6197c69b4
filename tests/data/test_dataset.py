import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hgzoo import Dataset, Hypergraph, InputError, Split


def dataset(labels):
    return Dataset(Hypergraph([], num_nodes=len(labels)), labels)


@given(st.lists(st.integers(4, 9), min_size=2, max_size=4), st.integers(1, 3), st.integers(0, 99))
def test_per_class_takes_k_of_each_and_tests_on_the_rest(sizes, k, seed):
    data = dataset(np.repeat(np.arange(len(sizes)), sizes))
    split = data.split(f"per-class:{k}", seed)
    assert np.bincount(data.labels[split.train]).tolist() == [k] * len(sizes)
    assert sorted([*split.train, *split.test]) == list(range(sum(sizes)))


def test_the_seed_alone_decides_the_split():
    data = dataset(np.arange(100) % 2)
    first, again, other = (data.split("per-class:5", seed).train.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seed", range(5))
def test_ratio_trains_on_every_class(seed):
    data = dataset(["rare", *["common"] * 99])
    split = data.split("ratio:0.1/0.25", seed)
    assert [len(part) for part in (split.train, split.val, split.test)] == [10, 25, 65]
    assert 0 in split.train


@pytest.mark.parametrize(
    "labels",
    [
        ["a", None, "b", "a", np.nan, "b"],
        np.array([1, np.nan, 2, 1, np.nan, 2]),
        pd.Series([1, None, 2, 1, None, 2], dtype="Int64"),
        pd.Series(["a", None, "b", "a", None, "b"], dtype="category"),
        torch.tensor([1, np.nan, 2, 1, np.nan, 2]),
    ],
)
def test_unlabelled_nodes_are_in_no_split(labels):
    data = dataset(labels)
    split = data.split("per-class:1")
    assert sorted([*split.train, *split.test]) == [0, 2, 3, 5]
    with pytest.raises(InputError, match="node 4, which has no label"):
        data.labels_of(np.array([0, 4]))


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("per-class:3", "class 'b' has 2"),
        ("per-class:0", "unknown protocol"),
        ("ratio:50", "less than 1"),
        ("ratio:0.5/0.5", "less than 1"),
        ("ratio:0.99", "leaves none"),
        ("random", "use per-class:K"),
    ],
)
def test_bad_protocols_are_named(protocol, message):
    with pytest.raises(InputError, match=message):
        dataset(list("aaabb")).split(protocol)


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0, 1], "each of the 3 nodes"), ([1, "1", 2], "int, str"), ([None] * 3, "no node has")],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(InputError, match=message):
        Dataset(Hypergraph([[0, 1, 2]]), labels)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"train": [0, 1], "test": [1]}, "node 1 is in both train and test"),
        ({"train": [0], "val": [2], "test": [2]}, "node 2 is in both val and test"),
        ({"train": [3, 3]}, "node 3 is in train more than once"),
        ({"train": [0], "test": [-1]}, "test holds the node -1"),
        ({"train": [0.5]}, "integer"),
        ({"train": []}, "at least one"),
    ],
)
def test_bad_splits_are_named(parts, message):
    with pytest.raises(InputError, match=message):
        Split(**parts)


def test_a_mask_is_not_read_as_the_nodes_0_and_1():
    assert Split(train=torch.tensor([False, False, True, True])).train.tolist() == [2, 3]


def test_seeds_take_the_published_splits_in_turn():
    splits = [Split(train=[0], test=[1]), Split(train=[1], test=[0])]
    data = Dataset(Hypergraph([[0, 1]]), [0, 1], published=splits)
    assert [data.split("Published", seed).train[0] for seed in range(3)] == [0, 1, 0]
