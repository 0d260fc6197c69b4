from hgzoo.experiments.statistics import boards
from hgzoo.reports.latex import to_latex
from hgzoo.reports.plain import to_markdown
from hgzoo.reports.tables import dataset_tables, overview, summaries
from tests.helpers import record, records


def texts(table):
    return [tuple(entry.text for entry in row) for row in table.rows]


def test_cells_show_the_spread_and_never_hide_a_missing_run():
    statuses = {
        "gcn": ["ok", "failed: x"],
        "gat": ["failed: x", "timed out after 1 s"],
        "tricl": ["timed out after 1 s"] * 2,
        "tp-gcl": ["ok", "planned"],
        "chgnn": ["planned"] * 2,
    }
    others = [
        record(m, 0.9, seed, status=s) for m in statuses for seed, s in enumerate(statuses[m])
    ]
    table = dataset_tables(*boards(records("mlp", [0.6, 0.7]) + others))[0]
    assert texts(table) == [
        ("mlp", "65.0 ± 7.1", "59.3 ± 1.1", "55.0 ± 7.1", "1.5"),
        ("gcn", "90.0 (1 failed)", "62.6 ± 2.3", "80.0", "1.0"),
        ("gat", "failed", "62.5 ± 1.5", "", ""),
        ("tricl", "timed out", "74.9 ± 1.0", "", ""),
        ("tp-gcl", "90.0 (1/2)", "-", "80.0", "1.0"),
        ("chgnn", "", "75.7 ± 0.6", "", ""),
    ]
    assert "quoted" in table.note
    assert not any(row[1].emphasis for row in table.rows)


def test_a_figure_from_another_protocol_is_not_shown():
    table = dataset_tables(*boards([record(protocol="ratio:0.5")]))[0]
    assert (table.header, table.note) == (["Model", "Accuracy (%)", "Macro-F1 (%)", "Fit (s)"], "")


def test_the_best_the_second_and_the_significantly_worse_are_marked():
    runs = records("a", [0.1, 0.12, 0.09]) + records("b", [0.7, 0.72, 0.71])
    runs += records("c", [0.73, 0.66, 0.69]) + records("d", [0.71, 0.72, 0.7001])
    table = dataset_tables(*boards(runs))[0]
    marks = [(row[1].emphasis, row[1].text.endswith("†")) for row in table.rows]
    assert marks == [(None, True), ("best", False), ("second", False), ("best", False)]
    assert "Holm" in table.note


def test_the_overview_ranks_the_models_that_ran_everywhere():
    runs = [record("a", 0.5, dataset=d) for d in "pq"] + [record("b", 0.6, dataset=d) for d in "pq"]
    table = overview(boards([*runs, record("c", 0.9, dataset="p")]))
    assert table.header == ["Model", "p", "q", "Rank"]
    assert texts(table) == [
        ("a", "50.0", "50.0", "2.00"),
        ("b", "60.0", "60.0", "1.00"),
        ("c", "90.0", "-", "-"),
    ]
    assert [part.header for part in table.parts(2)] == [["Model", "p", "q"], ["Model", "Rank"]]


def test_a_critical_difference_is_given_only_after_a_rejection():
    def note(datasets):
        runs = [record(m, s, dataset=d) for d in datasets for m, s in [("a", 0.5), ("b", 0.6)]]
        return overview(boards(runs)).note

    assert "p = 0.12; no difference is shown" in note("pqrs")
    assert "p = 0.031; Nemenyi's critical difference is 0.80" in note("pqrstu")  # 1.96 / √6


def test_every_exported_caption_says_that_the_splits_overlap():
    runs = [run for dataset in "pqrstu" for run in records("a", [0.5, 0.6], dataset=dataset)]
    tables = summaries(boards(runs))
    lines = "\n".join(map(to_latex, tables)).splitlines()
    captions = [line for line in lines if line.startswith(r"\caption")]
    assert len(captions) == 6 + 2  # the overview is too wide for one table
    assert all("splits overlap" in text for text in [*captions, *map(to_markdown, tables)])
