"""Carries out runs on all the cores, one thread each."""

import copy
import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from importlib import import_module
from typing import Any

import joblib
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from hgzoo.errors import DownloadError, InputError
from hgzoo.estimators import Estimator, SelfSupervisedEstimator
from hgzoo.experiments.grid import Datasets, Models, Run, plan
from hgzoo.experiments.workspace import WORKSPACE

OK = "ok"


@dataclass(frozen=True)
class Result:
    """The record of one run. Scores are fractions, and NaN if the run failed."""

    model: str
    dataset: str
    run: int
    status: str  #: ``ok``, or why not.
    accuracy: float = math.nan
    macro_f1: float = math.nan
    fit_seconds: float = math.nan


def bench(
    models: Models = "all",
    datasets: Datasets = "cora",
    *,
    protocol: str | None = None,
    preset: str = "default",
    runs: int = 5,
    seed: int = 0,
    params: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """Fits and scores each model on each dataset, and returns a row per run.

    Args:
        models: names, in a list or separated by commas; a group; or ``all``.
        datasets: likewise; a list may also hold :class:`Dataset` objects.
        protocol: how to split; by default each dataset's own.
        preset: ``default``, or ``paper`` for the published settings.
        runs: run r has the seed ``seed + r``, and gives every model the same split.
        params: ``{"epochs": 50, "gat.heads": 4}``. They win over ``config``, and that over presets.
        config: a TOML file with a table of parameters per model.
        jobs: processes; by default one per core, or one on a GPU. Results do not depend on it.
        device: ``cpu``, ``cuda`` or ``cuda:N``.
    """
    grid = plan(
        models,
        datasets,
        protocol=protocol,
        preset=preset,
        runs=runs,
        seed=seed,
        params=params,
        config=config,
        device=device,
    )
    return to_frame(result for _, result in sorted(execute(grid, jobs)))


def to_frame(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, results), columns=[field.name for field in fields(Result)])


def execute(grid: list[Run], jobs: int | None = None) -> Iterator[tuple[int, Result]]:
    """Yields each run's place in the grid and its result, as soon as it ends."""
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise InputError(f"jobs must be a positive integer, not {jobs!r}")
    waiting = dict(enumerate(grid))
    on_gpu = any(run.model.torch_device.type != "cpu" for run in grid)
    workers = min(jobs or (1 if on_gpu else joblib.cpu_count()), len(grid))
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        pool = joblib.Parallel(
            workers, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
    try:
        for place, result in pool([joblib.delayed(_attempt)(*item) for item in waiting.items()]):
            del waiting[place]
            yield place, result
    except BrokenProcessPool:
        for place, run in waiting.items():
            yield place, _result(run, "failed: a worker process died, perhaps out of memory")
    finally:
        WORKSPACE.close()


def _attempt(place: int, run: Run) -> tuple[int, Result]:
    if isinstance(run.split, DownloadError):
        return place, _result(run, f"failed: {run.split}")
    try:
        data = WORKSPACE.open(run)
        model = copy.copy(run.model)  # so that the grid does not keep every fitted network
        with run_conditions(model):
            start = time.perf_counter()
            model.fit(data, run.split)
            seconds = time.perf_counter() - start
            return place, _result(run, OK, **model.evaluate(data, run.split), fit_seconds=seconds)
    except Exception as error:  # one broken model must not cost the whole table
        return place, _result(run, " ".join(f"failed: {type(error).__name__}: {error}".split()))


def _result(run: Run, status: str, **scores: float) -> Result:
    return Result(run.model.name, run.dataset, run.number, status, **scores)


@contextmanager
def run_conditions(model: Estimator) -> Iterator[None]:
    """Sums depend on how they are split over threads, so every run uses one, in any process."""
    if isinstance(model, SelfSupervisedEstimator):
        import_module("sklearn.linear_model")  # the probe's import is no part of a fit's time
    threads = torch.get_num_threads()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            yield
    finally:
        torch.set_num_threads(threads)
