import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hgzoo
from hgzoo.experiments.sources import check_installed, source_of
from hgzoo.models.mlp import MLP
from hgzoo.registry import model_class
from hgzoo.registry.config_files import FOLDER
from hgzoo.testing.examples import planted

MODEL = """
from __future__ import annotations
from dataclasses import dataclass
import hgzoo
from hgzoo.estimators import Count
from hgzoo.models.mlp import MLP

@hgzoo.register("mine")
@dataclass(kw_only=True, eq=False)
class Mine(MLP):
    epochs: Count = 2

    def build_encoder(self, in_dim, out_dim):
        from trial_helpers.words import WORD
        raise ValueError(WORD)
"""

SCRIPT = """
from dataclasses import dataclass
from hgzoo.experiments.sources import source_of
from hgzoo.models.mlp import MLP

RATE = 1

def define():
    @dataclass(kw_only=True, eq=False)
    class Mine(MLP):
        kind_of: str = "a"
        def lr_at(self, epoch):
            return RATE if self.kind_of in {"a", "b", "c"} else 0
    return Mine

print(source_of(define()).fingerprint)
RATE = 2
print(source_of(define()).fingerprint)
"""


def test_a_result_folder_is_scored_again_after_any_edit_of_hgzoo(tmp_path):
    for package in (Path(hgzoo.__file__).parent, FOLDER):
        shutil.copytree(package, tmp_path / package.name)

    def accuracy():
        line = "-m hgzoo bench --models zen --runs 1 --out out --format json"
        printed = subprocess.check_output([sys.executable, *line.split()], cwd=tmp_path)
        return json.loads(printed)[0]["accuracy"]

    assert accuracy() > 0.5
    with (tmp_path / "hgzoo" / "tasks" / "classification.py").open("a") as scoring:
        scoring.write("Classification.score = lambda *_: {'accuracy': 0.25, 'macro_f1': 0.25}\n")
    assert accuracy() == 0.25


@pytest.mark.usefixtures("scratch_registry")
def test_every_file_of_an_imported_package_counts_and_no_other_neighbour(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "trial_helpers" / "deep").mkdir(parents=True)
    hgzoo.load_plugin(tmp_path / "model.py")

    def after_writing(name):
        (tmp_path / name).write_text("x = 1")
        return source_of(model_class("mine")).fingerprint

    first = after_writing("trial_helpers/words.py")
    assert after_writing("plots.py") == first
    assert after_writing("trial_helpers/deep/imported_by_a_computed_name.py") != first


def test_a_notebooks_class_depends_on_a_file_that_its_method_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    cell = {"__name__": "__main__", "MLP": MLP}
    exec("class Mine(MLP):\n    def lr_at(self, epoch):\n        import trial_rates", cell)
    fingerprints = set()
    for rate in (1, 2):
        (tmp_path / "trial_rates.py").write_text(f"RATE = {rate}")
        fingerprints.add(source_of(cell["Mine"]).fingerprint)
    assert len(fingerprints) == 2


@pytest.mark.usefixtures("scratch_registry")
def test_an_edited_helper_gives_a_new_key_and_the_workers_run_it(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "trial_helpers").mkdir()
    for word in ("old", "new"):  # of one length and in one second, which fools a .pyc
        (tmp_path / "trial_helpers" / "words.py").write_text(f"WORD = {word!r}")
        hgzoo.load_plugin(tmp_path / "model.py")
        [status] = hgzoo.bench("mine", planted(), runs=1, out=tmp_path)["status"]
        assert status == f"failed: ValueError: {word} (model.py, line 15)"
    assert len(list(tmp_path.glob("runs/*.json"))) == 2


def test_a_scripts_class_has_one_fingerprint_in_any_process_until_it_changes():
    processes = [
        subprocess.Popen([sys.executable, "-c", "\n" * n + SCRIPT], stdout=subprocess.PIPE)
        for n in range(2)
    ]
    one, two = (process.communicate()[0].split() for process in processes)
    assert one == two
    assert one[0] != one[1]


def test_a_worker_with_other_code_refuses():
    hashes = source_of(MLP).installed
    check_installed(hashes)
    with pytest.raises(ImportError, match="worker's hgzoo is missing or differs"):
        check_installed(hashes | {"hgzoo": "0"})


def test_a_script_needs_no_guard_and_may_postpone_its_annotations(tmp_path):
    model = MODEL.replace("from trial_helpers.words import WORD", "WORD = self.epochs")
    (tmp_path / "script.py").write_text(f"{model}print(hgzoo.bench('mine', runs=1)['status'][0])")
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True)
    assert printed.startswith("failed: ValueError: 2")
