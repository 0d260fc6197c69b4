"""One training and its scores. It runs in a worker process, or with ``jobs=0`` in the caller's."""

import copy
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from hgzoo.core import Hypergraph
from hgzoo.data import Dataset, Split
from hgzoo.data.labels.kind import Labels
from hgzoo.data.split import Positions
from hgzoo.estimators import ClosedFormEstimator, Epoch, Estimator, SelfSupervisedEstimator
from hgzoo.tasks import Reference, Task

_LIBRARIES = ("dgl", "networkx", "numpy", "pandas", "scipy", "sklearn", "torch")


@dataclass(frozen=True)
class Job:
    """Runs that share a training: one, or several splits under one label-free encoder."""

    model: Any  #: An unfitted model or reference.
    task: Task
    labels: Labels | None
    splits: list[tuple[Split, Positions | None]]  #: Each with the part to score, if not the test.
    libraries: frozenset[str]  #: That the model imports, and whose versions are recorded.
    level: str = "node"
    protocol: str | None = None  #: It says what a model's own folds keep together.

    def run(self, hg: Hypergraph) -> list[dict[str, Any]]:
        """For each split, the fields of its record that are measured."""
        data = Dataset(hg, None, task=self.task, level=self.level, protocol=self.protocol)
        data.labels = data.labels if self.labels is None else self.labels  # they were checked
        model = copy.copy(self.model)
        epochs, scores = list[Epoch](), list[dict[str, float]]()
        with run_conditions(model):
            start = time.perf_counter()
            model.fit(data, self.splits[0][0], on_epoch=epochs.append)
            seconds = time.perf_counter() - start
            for split, scored in self.splits:
                model = model.with_probe(data, split) if scores else model
                scores.append(model.evaluate(data, split, *([] if scored is None else [scored])))
        common = {
            "fit_seconds": seconds,
            "versions": _versions(self.libraries),
            "loss": [float(f"{epoch.loss:.5g}") for epoch in epochs],
            "val_accuracy": [
                round(e.val_accuracy, 5) for e in epochs if e.val_accuracy is not None
            ],
        }
        return [common | {"scores": own} for own in scores]


def shares_encoder(model: Estimator | Reference) -> bool:
    """Whether labels are sure to reach its probe alone; a subclass could train in another way."""
    return isinstance(model, SelfSupervisedEstimator) and all(
        getattr(type(model), method) is getattr(SelfSupervisedEstimator, method)
        for method in ("fit", "_learn", "_build_network")
    )


@contextmanager
def run_conditions(model: Estimator | Reference) -> Iterator[None]:
    """Sums depend on how they are split over threads, so every run uses one, in any process."""
    import_solvers(model)
    threads = torch.get_num_threads()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            yield
    finally:
        torch.set_num_threads(threads)


def import_solvers(model: Estimator | Reference) -> None:
    """Loads the parts of scikit-learn that ``model`` will call."""
    if isinstance(model, SelfSupervisedEstimator | Reference):
        import_module("sklearn.linear_model")  # slow, and no part of a fit's time
        import_module("sklearn.cluster")  # its threads can be limited only once it is loaded
    if isinstance(model, ClosedFormEstimator):
        import_module("sklearn.ensemble")  # likewise, with the linear models


@cache
def _versions(others: frozenset[str]) -> dict[str, str]:
    loaded = sorted(sys.modules.keys() & {*_LIBRARIES, *others})
    found = {n: str(own) for n in loaded if (own := vars(sys.modules[n]).get("__version__"))}
    return {"python": platform.python_version(), "hgzoo": metadata.version("hgzoo")} | found
