import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hgzoo.experiments.statistics import Ranking, boards, holm, paired_p, ranking
from tests.helpers import record, records


def test_holm_steps_down_and_never_falls():
    adjusted = holm({"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "e": 0.6})
    assert adjusted == pytest.approx({"d": 0.025, "a": 0.04, "c": 0.09, "b": 0.09, "e": 0.6})


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(values):
    adjusted = holm(dict(enumerate(values)))
    assert all(p <= adjusted[i] <= min(1, p * len(values)) for i, p in enumerate(values))


def test_the_paired_test_has_the_closed_form_of_two_degrees_of_freedom():
    t = 2 / (1 / math.sqrt(3))  # mean 2, standard deviation 1
    assert paired_p([1, 2, 3]) == pytest.approx(1 - t / math.sqrt(2 + t**2))
    assert (paired_p([0, 0]), paired_p([0.1, 0.1])) == (1, 0)


def test_models_are_paired_by_split_against_the_best_whole_cell():
    best = records("best", [0.51, 0.72, 0.93, 0.9])
    close = records("close", [0.50, 0.70, 0.90])[
        ::-1
    ]  # unpaired, the gap would vanish in the spread
    lucky = [record("lucky", 0.99), record("lucky", seed=1, status="failed: x")]
    elsewhere = records("elsewhere", [0.1, 0.2], split_fingerprint="other")
    [board] = boards(close + lucky + best + elsewhere)
    assert board.p_values() == pytest.approx({"close": 1 - math.sqrt(12 / 14)})


def test_ranks_share_ties_and_match_the_tables_of_demsar():
    scores = {"p": [3, 2, 1], "q": [3, 1, 2], "r": [2, 2, 1], "s": [3, 2, 1]}
    runs = [
        record(m, s / 4, dataset=d) for d in scores for m, s in zip("abc", scores[d], strict=True)
    ]
    ranked = ranking(boards([*runs, record("partial", 0.9, dataset="p")]))
    assert ranked.ranks == {"a": 1.125, "b": 2.125, "c": 2.75}
    assert ranked.critical_difference == pytest.approx(2.343 * math.sqrt(12 / 24), abs=1e-3)
    # 12 · 4 / 12 · (Σ rank² − 12) = 5.375, over 1 − 6 / 96 for the tie; two degrees of freedom.
    assert ranked.friedman_p == pytest.approx(math.exp(-5.375 / (1 - 6 / 96) / 2))


def test_two_protocols_of_one_dataset_are_not_two_datasets():
    runs = [record(m, protocol=protocol) for m in "ab" for protocol in ("published", "ratio:0.1")]
    assert ranking(boards(runs)) is None


def test_groups_are_the_longest_runs_within_the_critical_difference():
    ranks = {"a": 1.0, "b": 1.8, "c": 2.0, "d": 2.9, "e": 5.0}
    assert Ranking(ranks, 9, 0.0, 1.0).groups() == [["a", "b", "c"], ["c", "d"]]
