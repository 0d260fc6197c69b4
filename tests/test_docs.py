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
