import re

from hgzoo.reports.contents import Contents
from hgzoo.reports.curves import curves_figure
from hgzoo.reports.latex import to_latex
from tests.helpers import record, records
from tests.reports.test_tables import texts


def swept(model, accuracies, axes, **varied):
    return records(model, accuracies, axes=axes, varied=varied)


def test_a_curve_has_a_column_and_a_point_for_each_value_in_order():
    runs = [r for k in (4, 1, 2) for r in swept("a", [k / 10, k / 10 + 0.1], ("k",), k=k)]
    contents = Contents(runs + swept("b", [0.3, 0.3], ("k",)) + records("a", [0.9]))
    plain, table = contents.tables()
    assert texts(plain)[0][:2] == ("a", "90.0")
    assert table.header == ["Model", "1", "2", "4"]
    assert texts(table) == [
        ("a", "15.0 ± 7.1", "25.0 ± 7.1", "45.0 ± 7.1"),
        ("b", *["30.0 ± 0.0"] * 3),
    ]
    assert [entry.emphasis for entry in table.rows[0][1:]] == ["second", "second", "best"]

    [axes] = curves_figure(*contents.curves()).axes
    curve, constant = axes.lines
    assert curve.get_xydata().round(6).tolist() == [[1, 15], [2, 25], [4, 45]]
    assert (constant.get_linestyle(), set(constant.get_ydata())) == ("--", {30})
    assert axes.get_xscale() == "log"


def test_switches_give_an_ablation_table_with_differences():
    axes = ("gate", "loss")
    points = [(True, 1.0, 0.7004), (True, 0.0, 0.6596), (False, 1.0, 0.71)]
    runs = [
        r for gate, loss, score in points for r in swept("a", [score], axes, gate=gate, loss=loss)
    ]
    contents = Contents(runs + swept("hgnn", [0.5], axes))
    [table] = contents.tables()
    assert table.header[:4] == ["Model", "Accuracy (%)", "Difference", "Macro-F1 (%)"]
    assert [row[:3] for row in texts(table)] == [
        ("a (gate=true, loss=1)", "70.0", ""),
        ("a (gate=true, loss=0)", "66.0", "-4.0"),
        ("a (gate=false, loss=1)", "71.0", "+1.0"),
        ("hgnn", "50.0", ""),
    ]
    assert not contents.curves()


def test_a_second_axis_makes_panels_that_each_have_the_baseline_and_a_failure_shows():
    axes, runs = ("gate", "label-noise"), []
    for level in (0, 0.5):
        noise = {"label-noise": level}
        runs += swept("a", [0.8], axes, gate=True, **noise) + swept("b", [0.6], axes, **noise)
        status = "failed: x" if level else "ok"
        runs.append(record("a", 0.7, axes=axes, varied={"gate": False} | noise, status=status))
    contents = Contents(runs)
    assert texts(contents.tables()[0])[2] == ("a (gate=false)", "70.0", "failed")
    drawn = [
        [line.get_ydata().tolist() for line in own.lines]
        for own in curves_figure(*contents.curves()).axes
    ]
    assert drawn == [[[80, 80], [60, 60]], [[60, 60], [70]]]


def test_the_efficiency_table_has_medians_and_no_empty_column():
    costs = {"num_parameters": 92231, "predict_seconds": 0.00123}
    runs = [
        record("a", seed=s, fit_memory_bytes=m, **costs) for s, m in enumerate([9e7, 1e7, 12e6])
    ]
    table = Contents(runs).tables(efficiency=True)[-1]
    assert table.header == ["Model", "Parameters", "Fit (s)", "Predict (ms)", "Memory (MB)"]
    assert texts(table) == [("a", "92,231", "2.0", "1.2", "12")]
    assert len(Contents(records("a", [0.5])).tables(efficiency=True)) == 1  # stored without costs


def test_latex_has_papers_names_distinct_labels_and_no_column_of_dashes():
    runs = [record(m, dataset=d) for d in ("ca-cora", "é", "è") for m in ("hgnn-plus", "tp-gcl")]
    text = to_latex(*Contents(runs, as_in_papers=True).tables())
    assert re.findall(r"^(\S+) &", text, re.M)[:3] == ["Model", "HGNN+", "TP-GCL"]
    assert re.findall(r"label\{tab:(.*)\}", text) == [
        "ca-cora",
        "table",
        "table-2",
        "classification",
    ]
    assert "Model & CA-Cora &" in text
    assert "Paper" not in text


def test_two_models_with_one_title_stay_two_rows():
    runs = [record("one", 0.5, model_title="Net"), record("two", 0.7, model_title="Net")]
    assert [row[0] for row in texts(Contents(runs, as_in_papers=True).tables()[0])] == [
        "one",
        "two",
    ]
