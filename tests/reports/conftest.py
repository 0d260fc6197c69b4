import pytest

from hgzoo import Paper
from hgzoo.experiments.store import Store
from tests.helpers import records

AWKWARD = [
    "=1+1",
    "[1] 50% a_b & $x^2$ #~{\\input",
    '</td><script>document.title="run"</script>',
    "Veličković 数据 \x1b[31m|*",
]


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Stored runs on seven datasets, some with awkward names, and a cell that timed out."""
    folder = tmp_path_factory.mktemp("results")
    paper = Paper(
        "Žofia O'Neil and B. {Two", 2027, "100% of A_b & {c", journal="J. #1", doi="10.1/a_b"
    )
    runs = []
    for dataset in ["cora", "p", "q", *AWKWARD]:
        common = {"dataset": dataset, "papers": [paper], "params": {"note": AWKWARD[2]}}
        curves = {"loss": [2, 1, 0.5], "val_accuracy": [0.3, 0.5, 0.6]} if dataset == "cora" else {}
        runs += records("gcn", [0.09, 0.10, 0.08], **common, **curves)
        runs += records("my_net", [0.70, 0.72, 0.71], **common)
        runs += records("mlp", [0.73, 0.66, 0.69], **common)
    runs += records("slow", [0, 0, 0], status=f"timed out {AWKWARD[2]}")
    store = Store(folder)
    store.announce(runs)
    for run in runs:
        store.save(run)
    return folder
