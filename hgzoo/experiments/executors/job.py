"""One training and its scores. It runs in a worker process, or with ``jobs=0`` in the caller's."""

import copy
import platform
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache, partial
from importlib import import_module, metadata
from typing import Any, NamedTuple

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from hgzoo.core import Hypergraph
from hgzoo.data import Dataset, Split
from hgzoo.data.labels.kind import Labels
from hgzoo.data.perturbations import perturb
from hgzoo.data.split import Positions
from hgzoo.estimators import ClosedFormEstimator, Epoch, Estimator, SelfSupervisedEstimator
from hgzoo.experiments.records import Record
from hgzoo.tasks import Reference, Task

_LIBRARIES = ("dgl", "networkx", "numpy", "pandas", "scipy", "sklearn", "torch")


@dataclass(frozen=True)
class RunEpoch(Epoch):
    """What the ``on_epoch`` of a benchmark is told: an epoch, and whose it is."""

    run: Record  #: It has ``model``, ``dataset``, ``seed``, ``varied`` and a ``name`` of them all.


OnRunEpoch = Callable[[RunEpoch], object]


class JobPart(NamedTuple):
    """One run of a job."""

    split: Split
    scored: Positions | None  #: By default the test part.
    record: Record  #: As it was planned.


@dataclass(frozen=True)
class Job:
    """Runs that share a training: one, or several splits under one label-free encoder."""

    model: Any  #: An unfitted model or reference.
    task: Task
    labels: Labels | None
    parts: list[JobPart]
    libraries: frozenset[str]  #: That the model imports, and whose versions are recorded.
    level: str = "node"
    protocol: str | None = None  #: It says what a model's own folds keep together.
    on_epoch: OnRunEpoch | None = None

    def run(self, hg: Hypergraph) -> list[dict[str, Any]]:
        """For each part, the fields of its record that are measured."""
        whole = Dataset(hg, None, task=self.task, level=self.level, protocol=self.protocol)
        whole.labels = whole.labels if self.labels is None else self.labels  # they were checked
        model, scores = copy.copy(self.model), list[dict[str, float]]()
        history = _History(self.parts[0].record, self.on_epoch)
        with run_conditions(model):
            for split, scored, record in self.parts:
                data, split = perturb(whole, split, record.perturbations, record.seed)
                if scores:
                    model = model.with_probe(data, split)
                else:
                    seconds = _timed(partial(model.fit, data, split, on_epoch=history))
                scores.append(model.evaluate(data, split, *([] if scored is None else [scored])))
            costs = self._costs_of_predicting(model, data.hypergraph)
        common = history.fields() | costs | {"versions": _versions(self.libraries)}
        common["fit_seconds"] = seconds - history.callback_seconds
        return [common | {"scores": own} for own in scores]

    def _costs_of_predicting(self, model: Any, hg: Hypergraph) -> dict[str, Any]:
        if not isinstance(model, Estimator) or self.task.purpose != "benchmark":
            return {}
        answer = model.predict if self.task.is_supervised else model.embed
        return {
            "num_parameters": sum(p.numel() for p in model.network_.parameters()),
            "predict_seconds": None if self.task.hides_hyperedges else _timed(partial(answer, hg)),
        }


class _History:
    """An ``on_epoch`` that keeps the epochs and their times, and then calls the user's."""

    def __init__(self, run: Record, on_epoch: OnRunEpoch | None) -> None:
        self._run, self._on_epoch, self.callback_seconds = run, on_epoch, 0.0
        self._epochs, self._ends = list[Epoch](), list[float]()

    def __call__(self, epoch: Epoch) -> None:
        self._epochs.append(epoch)
        self._ends.append(time.perf_counter() - self.callback_seconds)
        if self._on_epoch is not None:
            told = RunEpoch(**asdict(epoch), run=self._run)
            self.callback_seconds += _timed(partial(self._on_epoch, told))
            if told.is_stopped:
                epoch.stop()

    def fields(self) -> dict[str, Any]:
        epochs, seconds = self._epochs, np.diff(self._ends)
        return {
            "loss": [float(f"{epoch.loss:.5g}") for epoch in epochs],
            "val_accuracy": [
                round(e.val_accuracy, 5) for e in epochs if e.val_accuracy is not None
            ],
            "epoch_seconds": float(np.median(seconds)) if len(seconds) else None,
            "was_stopped": any(epoch.is_stopped for epoch in epochs),
        }


def _timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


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
