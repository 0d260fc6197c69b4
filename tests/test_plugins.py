import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hgzoo
from hgzoo.errors import NameTakenError, PluginWarning
from tests.helpers import command

pytestmark = pytest.mark.usefixtures("scratch_registry")

HEAD = "import hgzoo\nfrom hgzoo.models.mlp import MLP\n"
QUICK = "--runs 2 --jobs 2 --set epochs=2 --format json"


def model(name):
    return f"{HEAD}@hgzoo.register({name!r})\nclass Mine(MLP): pass\n"


def install(folder, entries, monkeypatch):
    """What pip leaves behind, for entry points and their modules' text."""
    info = folder / "trial-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: trial\nVersion: 1.0\n")
    lines = [f"{target.split(':')[0]} = {target}" for target in entries]
    (info / "entry_points.txt").write_text("\n".join(["[hgzoo.models]", *lines]))
    for target, text in entries.items():
        (folder / f"{target.split(':')[0]}.py").write_text(text)
    monkeypatch.syspath_prepend(folder)


def test_the_example_of_the_docs_installs_and_takes_every_step(tmp_path):
    pytest.importorskip("pip")
    page = (Path(__file__).parent.parent / "docs" / "extending.md").read_text("utf-8")
    blocks = dict(re.findall(r'```\w+ title="(.*?)"\n(.*?)```', page, re.S))
    package, site = tmp_path / "package", tmp_path / "site"
    package.mkdir()
    for name in ("lazy_walk.py", "pyproject.toml"):
        (package / name).write_text(blocks[name])

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            [sys.executable, "-m", *arguments],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    offline = "--no-index --no-build-isolation --disable-pip-version-check"
    python("pip", "install", *offline.split(), "--target", site, package)
    quick = {"tune": "--trials 2 --runs 1 --set epochs=2", "bench": "--runs 2 --set epochs=2"}
    for step in blocks["steps"].splitlines():
        step = step.replace(",citeseer,ca-cora", "").replace("chgnn-paper,tp-gcl", "hgnn")
        python(*step.split(), *quick.get(step.split()[1], "").split())
    assert "LazyWalk & " in (tmp_path / "results" / "report" / "tables.tex").read_text()


def test_a_broken_entry_point_is_named_and_the_rest_load(tmp_path, monkeypatch):
    entries = {
        "trial_a": model("half") + "import absent_library",
        "trial_b:Mine": model("whole"),
        "trial_c:Mine": f"{HEAD}class Mine(MLP): pass",
        "trial_d": "raise SystemExit",
    }
    install(tmp_path, entries, monkeypatch)
    with pytest.warns(PluginWarning) as caught:
        names = hgzoo.list_models()
    first, second, third = (str(warning.message) for warning in caught)
    assert re.search(r"trial_a .* 'absent_library' \(trial_a.py, line 5\)", first)
    assert "Mine lacks @hgzoo.register" in second
    assert "trial_d" in third
    assert ("whole" in names, "half" in names) == (True, False)
    assert hgzoo.list_models() == names  # and no second warning


def test_a_duplicate_name_is_an_error_that_names_both(tmp_path, monkeypatch):
    install(tmp_path, {"trial_a": model("same"), "trial_b": model("SAME")}, monkeypatch)
    with pytest.raises(NameTakenError, match=r"taken by trial_a.Mine, so trial_b.Mine"):
        hgzoo.list_models()
    (tmp_path / "file.py").write_text(model("HGNN"))
    result = command(f"models --plugin {tmp_path}/file.py")
    assert result.exit_code == 2
    assert "taken by hgzoo.models.hgnn.HGNN" in result.stderr
    with pytest.raises(NameTakenError, match="dataset name 'Cora'"):
        hgzoo.register_dataset("Cora")(lambda: None)


@pytest.mark.filterwarnings("always::hgzoo.errors.PluginWarning")
def test_files_bring_models_and_datasets_to_parallel_workers(tmp_path):
    files = {
        "random.py": model("one") + "print('hello')",
        "sub/random.py": model("two") + "Mine.lr_at = lambda self, epoch: print('hi') or 0.01",
        "broken.py": "def (",
        "idle.py": HEAD,
        "data.py": "import hgzoo\nfrom hgzoo.testing.examples import planted\n"
        "hgzoo.register_dataset('small')(planted)\n"
        "hgzoo.register_dataset('lost')(lambda: open('absent.csv'))",
    }
    (tmp_path / "sub").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    plugins = " ".join(f"--plugin {tmp_path / name}" for name in files)
    result = command(f"bench {plugins} --models one,two --dataset Small,lost {QUICK}")
    runs = json.loads(result.stdout)
    assert [run["status"] == "ok" for run in runs] == [True] * 4 + [False] * 4
    assert runs[0]["accuracy"] == runs[2]["accuracy"]
    assert "absent.csv" in runs[4]["status"]
    assert "broken.py was not loaded: SyntaxError" in result.stderr
    assert "idle.py was not loaded: LookupError: it registers nothing" in result.stderr
    assert "small" in command("datasets").stdout
    assert "per-class:6" in command("datasets small").stdout
