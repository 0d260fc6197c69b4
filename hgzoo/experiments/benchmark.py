"""``hgzoo.bench``."""

import os
from typing import Unpack

import pandas as pd

from hgzoo.errors import InputError
from hgzoo.experiments.executors.job import OnRunEpoch
from hgzoo.experiments.plan import Choices, Datasets, Models, Request
from hgzoo.experiments.records import OnProgress, to_frame
from hgzoo.experiments.runner import Resources, run_grid
from hgzoo.experiments.sweeps import Lists, Sweep


def bench(
    models: Models = "all",
    datasets: Datasets = "cora",
    *,
    runs: int = 5,
    seed: int = 0,
    sweep: Lists | None = None,
    perturb: Lists | None = None,
    efficiency: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    on_progress: OnProgress | None = None,
    on_epoch: OnRunEpoch | None = None,
    **choices: Unpack[Choices],
) -> pd.DataFrame:
    """Fits and scores each model on each dataset, and returns a row per run.

    Args:
        models: names, in a list or separated by commas; a group; or ``all``.
        datasets: likewise; a list may also hold :class:`Dataset` objects.
        runs: run r has the seed ``seed + r``, and gives every model the same split.
        sweep: values of parameters, like ``{"num_layers": [1, 2, 4], "gat.heads": [1, 8]}``. Each
            model runs at every combination of those that it has. They are columns of the result.
        perturb: likewise the levels of :func:`hgzoo.perturb`, like ``{"label-noise": [0, 0.2]}``.
        efficiency: adds the columns ``num_parameters``, ``epoch_seconds``, ``predict_seconds`` and
            ``fit_memory_bytes``.
        jobs: runs at once; by default one per core, or one on a GPU. No score depends on it.
            With 0 they run in this process, where a debugger reaches them and errors are raised.
        timeout: seconds after which a run is ended and marked.
        scheduler: the address of a Dask scheduler whose workers do the runs.
        out: a folder that keeps each run; one that it already holds is not repeated.
        on_progress: is called with all the records, the one that has just ended (None at the
            start), and whether that was already stored.
        on_epoch: is called after each epoch as in ``fit``, and ``epoch.run`` says whose it is. The
            runs are then done in this process, unless ``jobs``, ``timeout`` or ``scheduler`` asks
            for workers. Those call a copy of it.
        choices: ``task``, ``protocol``, ``preset``, ``config``, ``params`` and ``device``.
    """
    if on_epoch is not None and (jobs, timeout, scheduler) == (None, None, None):
        jobs = 0  # in a worker, what it adds to the caller's lists or writers would be lost
    resources = Resources(jobs, timeout, scheduler, out, on_epoch)
    request = Request(models, datasets, **choices)
    varied = Sweep(request.models, sweep, perturb)
    if both := set(sweep or ()) & set(choices.get("params") or ()):
        raise InputError(f"{min(both)} is both set and swept; leave one out")
    records = run_grid(request.grid(runs, seed, varied), resources, on_progress)
    return to_frame(records, seed, efficiency)
