import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import command

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "docs" / "example"
SNIPPETS = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
]


@pytest.mark.usefixtures("scratch_registry")
@pytest.mark.parametrize("code", SNIPPETS)
def test_python_examples_run(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "example"))
    exec(code, {"__name__": "__main__"})
    printed = capsys.readouterr().out
    assert printed
    assert "failed" not in printed


@pytest.mark.parametrize(
    ("page", "folder"), [("README.md", "."), ("docs/tutorial.md", "docs/example")]
)
def test_the_commands_for_own_files_run_and_predict_well(page, folder, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path / "docs" / "example")
    monkeypatch.chdir(tmp_path / folder)
    blocks = re.findall(r'```sh title="steps"\n(.*?)```', (ROOT / page).read_text("utf-8"), re.S)
    for step in "".join(blocks).splitlines():
        line, _, target = step.removeprefix("hgzoo ").partition(" > ")
        result = command(line + " --set epochs=60" * line.startswith("bench"))
        assert result.exit_code == 0, result.stderr
        Path(target or "printed").write_text(result.stdout, encoding="utf-8")
    labels = pd.read_csv("predictions.csv", index_col="node")["label"]
    assert labels[["charcoal", "cocoa", "bagels"]].tolist() == ["barbecue", "baking", "breakfast"]


def titled(page, title):
    return re.findall(f'```\\w+ title="{title}"\n(.*?)```', (ROOT / page).read_text("utf-8"), re.S)


@pytest.mark.usefixtures("scratch_registry")
def test_the_commands_for_a_papers_experiments_run_on_the_example_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lazy_walk.py").write_text(*titled("docs/extending.md", "lazy_walk.py"))
    for step in "".join(titled("docs/sweeps.md", "steps")).splitlines():
        line = step.removeprefix("hgzoo ")
        result = command(line + " --set epochs=2 --runs 1 --jobs 0" * line.startswith("bench"))
        assert result.exit_code == 0, result.stderr
    assert {file.name for file in tmp_path.rglob("*.png")} == {
        *("depth.png", "noise.png", "curves-num-layers.png", "curves-label-noise.png")
    }
    tables = Path("results/report/tables.tex").read_text()
    assert r"LazyWalk (stay=0, self\_loops=false) &" in tables
    assert r"\label{tab:efficiency-on-cora}" in tables


@pytest.mark.usefixtures("scratch_registry")
def test_the_model_written_in_dgl_passes_the_checks(tmp_path):
    (file := tmp_path / "dgl_attention.py").write_text(*titled("docs/dgl.md", file.name))
    result = command(f"check dgl-attention --plugin {file}")
    assert result.exit_code == 0, result.stdout


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # TensorBoard's own
def test_the_callback_writes_curves_that_tensorboard_reads(tmp_path, monkeypatch):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    monkeypatch.chdir(tmp_path)
    exec(*titled("docs/sweeps.md", "to_tensorboard.py"), {"__name__": "__main__"})
    losses = events.EventAccumulator("logs/hgnn/cora/seed-0").Reload().Scalars("loss")
    assert [event.step for event in losses] == list(range(1, 201))
    assert losses[-1].value < losses[0].value
