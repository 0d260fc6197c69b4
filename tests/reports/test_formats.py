import io
import shutil
import subprocess

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import hgzoo
from hgzoo import Paper
from hgzoo.cli.display import print_results
from hgzoo.experiments.store import Store
from hgzoo.reports.latex import escape, to_bibtex
from hgzoo.reports.plain import to_markdown
from hgzoo.reports.tables import Entry, ReportTable
from tests.helpers import command
from tests.reports.conftest import AWKWARD


def printed(folder, options):
    result = command(f"report {folder} {options}")
    assert result.exit_code == 0
    return result.stdout


def test_latex_has_the_best_in_bold_and_the_second_underlined(folder):
    text = printed(folder, "--format latex --dataset cora --models mlp,my_net,gcn")
    assert [line.split(" & ")[:2] for line in text.splitlines()[8:11]] == [
        ["MLP", r"\underline{69.3 $\pm$ 3.5}"],
        [r"my\_net", r"\textbf{71.0 $\pm$ 1.0}"],
        ["GCN", r"9.0 $\pm$ 1.0$^\dagger$"],
    ]
    assert escape("[č数\\") == r"{[}{\v{c}}(U+6570)\textbackslash{}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_document_compiles_with_its_references(folder):
    written = hgzoo.report(folder)
    latex = "pdflatex -interaction=nonstopmode -halt-on-error report"
    for line in (latex, "bibtex report", latex):
        done = subprocess.run(line.split(), cwd=written[0].parent, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    assert "ranks-classification.pdf" in done.stdout.replace("\n", "")
    assert "O'Neil" in (folder / "report" / "report.bbl").read_text()


def test_each_paper_is_cited_once_under_its_own_key():
    hgnn = hgzoo.create_model("hgnn").paper
    assert hgnn in hgzoo.registry.CATALOGUE["ntu2012"].papers
    text = to_bibtex([hgnn, hgnn, Paper("Feng et al.", 2019, "Hypergraph things")])
    assert [line for line in text.splitlines() if line.startswith("@")] == [
        "@inproceedings{feng2019hypergraph,",
        "@misc{feng2019hypergraphx,",
    ]
    assert "author = {Feng and others}" in text


@pytest.mark.parametrize("name", [*AWKWARD[:3], "- a", "1. b", "![x](y)"])
def test_markdown_renders_a_name_as_it_is(name):
    source = to_markdown(ReportTable(name, [name], [[Entry(name)]], name))
    inline = [t for t in MarkdownIt().enable("table").parse(source) if t.type == "inline"]
    assert [[(c.type, c.content) for c in t.children] for t in inline] == [[("text", name)]] * 4


def test_csv_has_every_run_and_no_formula(folder):
    frame = pd.read_csv(io.StringIO(printed(folder, "--format csv")))
    assert len(frame) == 66
    assert frame.loc[0, ["model", "seed", "accuracy"]].tolist() == ["gcn", 0, 0.09]
    assert frame["accuracy"].isna().sum() == 3
    assert {"'=1+1", AWKWARD[1]} < set(frame["dataset"])


def test_the_terminal_gets_no_control_character_and_no_broken_figure(folder, capsys):
    print_results(Store(folder).latest()[0], 0, "table")
    shown = capsys.readouterr().out
    assert "[31m" in shown
    assert "\x1b" not in shown
    assert shown.count("71.0 ± 1.0") == 14
