"""Carries out a grid of runs, and stores each as it ends."""

import os
import time
import warnings
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from itertools import cycle
from numbers import Real

import loky
import pandas as pd

from hgzoo.data import Dataset
from hgzoo.data.perturbations import PERTURBATIONS
from hgzoo.errors import InputError, check_count
from hgzoo.experiments.executors import pools
from hgzoo.experiments.executors.job import Job, JobPart, OnRunEpoch, shares_encoder
from hgzoo.experiments.plan import Run, fingerprint
from hgzoo.experiments.records import OnProgress, Record
from hgzoo.experiments.sources import digest, source_of
from hgzoo.experiments.store import Store

_CLUSTER_JOBS = 256
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Resources:
    """Where runs are done and kept. No score depends on it."""

    jobs: int | None = None  #: Runs at once; 0 is one, in the caller's process.
    timeout: float | None = None  #: Seconds after which a run is ended, and marked.
    scheduler: str | None = None  #: The address of a Dask scheduler.
    out: str | os.PathLike[str] | None = None  #: A folder that keeps every run.
    on_epoch: OnRunEpoch | None = None  #: Is called where the run is done.

    def __post_init__(self) -> None:
        if self.jobs is not None:
            check_count(self.jobs, "jobs", least=0)
        if self.jobs == 0 and (self.timeout is not None or self.scheduler is not None):
            raise InputError("`jobs=0` runs in this process, with no `timeout` and no `scheduler`")
        if self.timeout is not None and not (isinstance(self.timeout, Real) and self.timeout > 0):
            raise InputError(f"timeout must be a number of seconds above 0, not {self.timeout!r}")

    def capacity(self, grid: list[Run]) -> int:
        """How many jobs of the ``grid`` to have under way."""
        if self.scheduler is not None:
            return self.jobs or _CLUSTER_JOBS
        devices = {run.model.torch_device.type for run in grid}  # also checks that they are there
        return self.jobs or (loky.cpu_count() if self.jobs is None and devices == {"cpu"} else 1)

    def pool(self, grid: list[Run]) -> AbstractContextManager[pools.Submit]:
        """Where the jobs of the ``grid`` go."""
        if self.jobs == 0:
            return pools.in_caller()
        classes = {type(own) for run in grid for own in (run.model, run.problem.task)}
        source = source_of(*classes, also=self.on_epoch)
        if self.scheduler is not None:
            return pools.on_cluster(source, self.timeout, self.scheduler)
        return pools.in_workers(source, self.timeout, self.capacity(grid))


def run_grid(
    grid: list[Run], resources: Resources, on_progress: OnProgress | None = None
) -> list[Record]:
    """Does the runs that ``resources.out`` does not hold yet, and returns a record for each run."""
    capacity, records = resources.capacity(grid), [run.record for run in grid]
    places, tell = {run: place for place, run in enumerate(grid)}, on_progress or (lambda *_: None)
    tell(records, None, False)
    with closing(_ended(grid, resources, capacity)) as ended:
        for run, record, was_stored in ended:
            records[places[run]] = record
            tell(records, record, was_stored)
    return records


def _ended(
    grid: list[Run], resources: Resources, capacity: int
) -> Generator[tuple[Run, Record, bool], None, None]:
    """Each run as it ends, with its record and whether that was already stored."""
    stores = {part: Store(resources.out, part) for part in {run.part for run in grid}}
    for part, store in stores.items():
        store.announce(run.record for run in grid if run.part == part)
    trainings: dict[object, list[Run]] = {}
    for run in grid:
        if not isinstance(run.problem.data, Dataset):
            yield run, run.record.ended(f"failed: {run.problem.data}"), False
        elif stored := stores[run.part].find(run.record):
            yield run, stored, True
        else:
            trainings.setdefault(_training(run), []).append(run)
    if not trainings:
        return

    waiting, running = deque(trainings.values()), dict[pools.Measured, list[Run]]()
    with ExitStack() as stack:
        for store in stores.values():
            stack.callback(store.release, *(run.record for run in grid))
        submit = stack.enter_context(resources.pool(grid))
        while waiting or running:
            for _ in range(len(waiting)):
                if len(running) >= capacity:
                    break
                mine, theirs = [], []  # another process may be at the same runs
                for run in waiting.popleft():
                    if not (store := stores[run.part]).claim(run.record):
                        theirs.append(run)
                    elif stored := store.find(run.record):
                        store.release(run.record)
                        yield run, stored, True
                    else:
                        mine.append(run)
                if theirs:
                    waiting.append(theirs)
                if mine:
                    running[_submit(mine, submit, resources.on_epoch)] = mine
            if not running and waiting:
                warnings.warn(f"waiting for another process in {resources.out}", stacklevel=1)
                time.sleep(_POLL_SECONDS)
            ended = []
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                error = future.exception()  # Dask's, if the job cost it several workers
                measured = [{"status": f"failed: {error}"}] if error else future.result()
                for run, fields in zip(running.pop(future), cycle(measured)):
                    stores[run.part].save(record := run.record.ended(**fields))
                    stores[run.part].release(record)
                    ended.append((run, record, False))
            yield from ended  # only now, so that a Ctrl-C in the caller loses none of them


def _training(run: Run) -> object:
    """Equal for runs whose training is the same."""
    if not (run.problem.task.is_supervised and shares_encoder(run.model)):
        return run
    if run.split and len(run.split.hidden):
        return run
    record, levels = run.record, run.record.perturbations
    damage = {name: levels[name] for name in levels if PERTURBATIONS[name].target != "labels"}
    inputs = record.data_fingerprint, repr(damage)
    return record.task, record.model, record.seed, inputs, repr(record.params)


def _submit(runs: list[Run], submit: pools.Submit, on_epoch: OnRunEpoch | None) -> pools.Measured:
    first, data = runs[0], runs[0].problem.data
    assert isinstance(data, Dataset)
    hg, labels = data.hypergraph, None if pd.isna(data.labels).all() else data.labels
    parts = [JobPart(run.split, run.scored, run.record) for run in runs if run.split]
    task, libraries = first.problem.task, first.source.libraries
    job = Job(first.model, task, labels, parts, libraries, data.level, data.protocol, on_epoch)
    return submit(job, hg, digest(repr([fingerprint(hg), hg.feature_names]).encode()))
