import numpy as np
import pytest

import hgzoo
from hgzoo import InputError
from hgzoo.data import catalogue
from hgzoo.data.label_features import noisy_labels
from hgzoo.registry import dataset_info, resolve_dataset
from hgzoo.testing.examples import planted
from tests.helpers import command


@pytest.fixture
def senate(monkeypatch):
    """A stand-in for the download."""
    load = catalogue._load.__wrapped__
    monkeypatch.setattr(
        catalogue, "_load", lambda name, own: planted() if name == "senate" else load(name, own)
    )


@pytest.mark.parametrize(("noise", "expected"), [(1.0, 0.760), (0.6, 0.881)])
def test_reading_two_columns_scores_what_the_normal_distribution_says(noise, expected):
    """That is Φ(1 / (σ √2))."""
    labels = np.arange(20_000) % 2
    x = noisy_labels(labels, noise)
    assert (x[:, :2].argmax(1) == labels).mean() == pytest.approx(expected, abs=0.01)
    assert x.shape == (20_000, 100)
    assert x[:, 2:].std(0) == pytest.approx(np.full(98, noise), abs=0.03)


def test_the_draw_never_changes():
    np.testing.assert_allclose(noisy_labels(np.array([1]), 1)[0, :2], [1.764052, 1.400157], 1e-6)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("House_100:.60", "house-100:0.6"),
        ("house-100:1.0", "house-100"),
        ("house-100:0", "house-100:0"),
        ("house-100: 10", "house-100:10"),
        ("house-100:0.00001", "house-100:0.00001"),
    ],
)
def test_a_noise_level_has_one_spelling(typed, name):
    assert resolve_dataset(typed) == resolve_dataset(name) == name
    assert dataset_info(name).noised == "house"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cora:0.6", "cora takes no noise level"),
        ("house-100:-1", "a number such as 0.6"),
        ("house-100:nan", "a number such as 0.6"),
        ("house-100:", "a number such as 0.6"),
        ("hous-100:0.6", "did you mean house-100"),
    ],
)
def test_a_wrong_noise_level_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        hgzoo.load_dataset(name)
    assert dataset_info(name) is None


def test_the_name_sets_the_noise(senate):
    clean, noisy = (hgzoo.load_dataset(f"senate-100:{level}") for level in (0, 0.5))
    x = clean.hypergraph.features.to_dense().numpy()
    np.testing.assert_array_equal(x, np.eye(100)[planted().labels])
    assert (noisy.hypergraph.features.numpy() - x).std() == pytest.approx(0.5, abs=0.02)
    assert (noisy.name, noisy.protocol) == ("senate-100:0.5", "ratio:0.5/0.25")


def test_each_noise_level_is_a_dataset_of_a_table_with_the_same_preset(senate):
    options = "--models mlp --runs 1 --jobs 0 --set epochs=2 --format markdown"
    table = command(f"bench --dataset senate-100,senate-100:.6 {options}").stdout
    assert "| senate-100 | senate-100:0.6 |" in table
    one, other, plain = (
        hgzoo.create_model("mlp", dataset=name).get_params()
        for name in ("senate-100", "senate-100:0.6", None)
    )
    assert one == other != plain
    assert "76%" in command("datasets senate-100:0.6").stdout
