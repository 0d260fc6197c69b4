import subprocess
import sys

import pytest

import hgzoo
from hgzoo.experiments.sources import check_installed, source_of
from hgzoo.models.mlp import MLP
from hgzoo.registry import model_class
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


def test_a_shipped_model_depends_on_what_it_imports_and_on_no_other_model():
    modules = set(source_of(model_class("chgnn")).installed)
    assert {"hgzoo.models.chgnn.views", "hgzoo.core.kernels", "hgzoo.estimators.training"} < modules
    assert not {"hgzoo.models.gat", "hgzoo.reports.latex", "hgzoo.experiments.grid"} & modules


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
    with pytest.raises(ImportError, match=r"worker's hgzoo\.models\.mlp is missing or differs"):
        check_installed(hashes | {"hgzoo.models.mlp": "0"})


def test_a_script_needs_no_guard_and_may_postpone_its_annotations(tmp_path):
    model = MODEL.replace("from trial_helpers.words import WORD", "WORD = self.epochs")
    (tmp_path / "script.py").write_text(f"{model}print(hgzoo.bench('mine', runs=1)['status'][0])")
    printed = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True)
    assert printed.startswith("failed: ValueError: 2")
