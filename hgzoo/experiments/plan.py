"""Turns a request for a table into runs. Its mistakes are found here, before any run starts."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack, cast

import numpy as np
import scipy.sparse as sp
from pydantic_core import to_jsonable_python

from hgzoo.core import Hypergraph, SparseMatrix, derived
from hgzoo.data import Dataset, Split, load_dataset
from hgzoo.data.io.paths import short_names
from hgzoo.data.own_data import OwnDataset
from hgzoo.data.perturbations import check_applies
from hgzoo.data.protocols import INDUCTIVE, check_seed, tidy_protocol
from hgzoo.data.split import Positions
from hgzoo.errors import DownloadError, InputError, check_count
from hgzoo.estimators import Estimator
from hgzoo.estimators.base import check_able, check_inductive
from hgzoo.experiments.config import Config, by_model
from hgzoo.experiments.records import Record
from hgzoo.experiments.searched import KEY, Searched
from hgzoo.experiments.sources import Source, describe, digest, source_of
from hgzoo.experiments.sweeps import UNVARIED, Sweep, Variation
from hgzoo.registry import DEFAULT_TASK, create_model, dataset_info, find_task, list_datasets
from hgzoo.registry.datasets import catalogue_entry
from hgzoo.registry.factory import list_models, model_class, title_of
from hgzoo.registry.names import fold, unknown
from hgzoo.registry.presets import choose, default_table, preset_depth
from hgzoo.tasks import Reference, Task

Models = str | Iterable[str]
Datasets = str | Dataset | Iterable[str | Dataset]


class Choices(TypedDict, total=False):
    """How the models of a table or a search are set up."""

    task: str | None  #: One of ``list_tasks()``; by default the datasets' own.
    protocol: str | None  #: By default each dataset's own.
    preset: str  #: ``default``, ``paper`` for the published settings, or ``none``.
    config: str | os.PathLike[str] | Config | None  #: A TOML file, which wins over the preset.
    params: Mapping[str, Any] | None  #: Like ``{"epochs": 50, "gat.heads": 4}``; wins over both.
    device: str  #: ``cpu``, ``cuda`` or ``cuda:N``.


@dataclass(frozen=True, eq=False)
class Problem:
    """A task on a dataset, under a protocol."""

    name: str
    data: Dataset | DownloadError  #: An error fails its own runs, and the other datasets go on.
    protocol: str
    task: Task
    file: Path | None = None  #: That the dataset is named after.
    searched: tuple[Searched, ...] = ()  #: The searches that chose any model's parameters for it.
    _splits: dict[int, Split] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, data: Dataset | DownloadError, name: str, task: Task, protocol: str | None) -> Self:
        """With the dataset's own protocol for ``task``, unless ``protocol`` gives one."""
        try:
            if isinstance(data, DownloadError):
                raise data
            data = data.with_task(task)
            data.split(protocol)  # published splits may need a download of their own
            own = data.protocol = protocol or data.protocol
        except DownloadError as error:
            data, own = error, task.protocol(catalogue_entry(name).protocol)
        return cls(name, data, tidy_protocol(protocol or own), task)

    @property
    def presets(self) -> dict[str, Any]:
        """The arguments with which ``create_model`` finds the presets for it."""
        return {
            "dataset": self.name if dataset_info(self.name) else None,
            "protocol": self.protocol if self.task.is_supervised else None,
        }

    def split(self, seed: int) -> Split | None:
        """None if the dataset is not to be had."""
        if seed not in self._splits and isinstance(self.data, Dataset):
            self._splits[seed] = self.data.split(self.protocol, seed)
        return self._splits.get(seed)

    def test(self, seed: int) -> tuple[Split | None, Positions | None]:
        """A run's split, and the part to score if that is not the whole test part."""
        if (split := self.split(seed)) is None or not np.isin(split.test, self.withheld).any():
            return split, None
        # With few labels a search may have read all of a test part, but never that of its own seed.
        for candidate in map(self.split, [seed, *(one.seeds[0] for one in self.searched)]):
            if candidate and len(unread := np.setdiff1d(candidate.test, self.withheld)):
                return candidate, unread
        raise InputError(
            f"tuning read all that {self.protocol} would test on {self.name} with seed {seed}; "
            "tune every model under that protocol, and with one seed"
        )

    @cached_property
    def withheld(self) -> Positions:
        """The nodes, or hyperedges, that a search read. No model is scored on them."""
        read = np.empty(0, np.int64)
        for search in self.searched:
            if isinstance(self.data, Dataset) and search.bears_on(self.task):
                read = np.union1d(read, search.positions(self.data))
        return read

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the hypergraph and its labels."""
        if not isinstance(self.data, Dataset):
            return ""
        level = "" if self.data.level == "node" else self.data.level
        labels = (level + repr(self.data.labels.tolist())).encode()
        return digest(fingerprint(self.data.hypergraph).encode(), labels)


@dataclass(frozen=True, eq=False)
class Run:
    """One fit: a model, with its seed, on one split."""

    model: Estimator | Reference
    source: Source
    problem: Problem
    split: Split | None  #: None if the dataset is not to be had.
    scored: Positions | None = None  #: By default the test part.
    part: str = "runs"  #: Of the result folder.
    variation: Variation = UNVARIED  #: Its place in a sweep.
    settings: str = ""  #: In a sweep, a hash of what the model was given apart from that.

    @cached_property
    def record(self) -> Record:
        """Its record before it has run."""
        params = self.model.get_params()
        params["device"] = params["device"].strip().lower().partition(":")[0]
        parts = [*self.split.parts().values(), self.scored] if self.split else []
        parts += [self.split.hidden] if self.split and len(self.split.hidden) else []
        withheld, file, name = self.problem.withheld, self.problem.file, self.problem.name
        listed = dataset_info(name)
        papers = [self.model.paper, *(listed.papers if listed else ())]
        return Record(
            task=self.problem.task.name,
            style=self.problem.task.style,
            model=self.model.name,
            dataset=self.problem.name,
            protocol=self.problem.protocol,
            seed=params.pop("seed"),
            params=_as_json(params),
            axes=self.variation.axes,
            varied=_as_json(self.variation.values),
            settings_fingerprint=self.settings,
            source_fingerprint=self.source.fingerprint,
            data_fingerprint=self.problem.fingerprint,
            split_fingerprint=digest(*(part for part in parts if part is not None)),
            searched_fingerprint=digest(withheld) if len(withheld) else "",
            num_searched=len(withheld),
            file=None if file is None else str(file),
            papers=list(filter(None, papers)),
            model_title=title_of(type(self.model)) if isinstance(self.model, Estimator) else "",
            dataset_title=listed.title if listed and name in list_datasets() else "",
        )


class Request:
    """Checked models and datasets, and what each model is to be on each dataset."""

    def __init__(self, models: Models, datasets: Datasets, **choices: Unpack[Choices]) -> None:
        if strange := choices.keys() - Choices.__annotations__.keys():
            raise unknown(min(strange), Choices.__annotations__, "argument")
        models = _listed(models)
        named = choose(models, list_models(), "model", expand=False)
        chosen = _suited(_listed(datasets), choices.get("task"))
        files, loaded = _names_and_files(chosen), list(map(_load, chosen))
        if all(isinstance(data, DownloadError) for data in loaded):
            raise loaded[0]  # type: ignore[misc]
        task = find_task(choices.get("task") or _common_task(loaded))
        task = task.on(_common_level(loaded)) if task.is_supervised else task
        self.task = replace(task, purpose="benchmark")

        # A model that cannot do the task is left out of a group, and refused if it is named.
        own = [data.protocol for data in loaded if isinstance(data, Dataset)]
        protocols = [given] if (given := choices.get("protocol")) else own
        hides_nodes = any(tidy_protocol(one).startswith(INDUCTIVE) for one in protocols)
        for name in named:
            check_able(model_class(name), task)
            if hides_nodes:
                check_inductive(model_class(name))
        able = [name for name in list_models() if not model_class(name).refusal(task)]
        able = [name for name in able if model_class(name).is_inductive or not hides_nodes]
        self.models = choose(models, able, "model")
        self.sources = {name: source_of(model_class(name), type(task)) for name in self.models}
        self._preset, self._device = choices.get("preset", "default"), choices.get("device", "cpu")
        self.fixed = by_model(choices.get("params") or {}, self.models)
        self._config = Config.of(choices.get("config"), self.models, list(files), files)

        self.problems = []
        for data, (name, file) in zip(loaded, files.items(), strict=True):
            problem = Problem.of(data, name, self.task, choices.get("protocol"))
            searched = self._searched(name, problem.data)
            self.problems.append(replace(problem, file=file, searched=searched))
        if not any(isinstance(problem.data, Dataset) for problem in self.problems):
            raise self.problems[0].data  # type: ignore[misc]

    def model(self, name: str, problem: Problem, seed: int, /, **changes: Any) -> Estimator:
        """The model ``name``. ``changes`` win over ``params``, the config and then the preset."""
        values = self._given(name, problem) | changes
        device = str(values.pop("device", self._device))
        values = problem.presets | values
        model = create_model(name, preset=self._preset, seed=seed, **values)
        model.device = device  # unchecked: it may be a cluster's, which this machine lacks
        return model

    def grid(self, runs: int, seed: int, sweep: Sweep | None = None) -> list[Run]:
        """By dataset, model and point of a ``sweep``. Run r has the seed ``seed + r``."""
        check_count(runs, "runs")
        check_seed(seed)
        grid, seeds, sweep = [], range(seed, seed + runs), sweep or Sweep(self.models)
        for problem in self.problems:
            for name in sweep.perturbations if isinstance(problem.data, Dataset) else ():
                check_applies(name, cast(Dataset, problem.data))
            for reference in self.task.reference_rows:
                source = source_of(reference, type(self.task))
                grid += [
                    Run(reference(s), source, problem, *problem.test(s), variation=variation)
                    for variation in sweep.variations(reference.name, {})
                    for s in seeds
                ]
            points = self.points(problem, dict.fromkeys(self.models, seeds), sweep)
            grid += [run for point in points for run in point]
        return list({run.record.key: run for run in grid}.values())  # a value may be listed twice

    def points(self, problem: Problem, seeds: dict[str, range], sweep: Sweep) -> list[list[Run]]:
        """The runs of each model at each point of the ``sweep``, for that model's ``seeds``.

        A model skips a combination that it refuses, provided that another model takes it.
        """
        points, taken, refused = list[list[Run]](), [], []
        for name in self.models:
            for combination in sweep.combinations(name):
                try:
                    points += [
                        [self._run(name, problem, seed, variation) for seed in seeds[name]]
                        for variation in sweep.variations(name, combination)
                    ]
                    taken.append(combination)
                except InputError as error:
                    refused.append((combination, error))
        for combination, reason in refused:
            if not combination or combination not in taken:
                raise reason
        for _, reason in refused:
            warnings.warn(f"a point of the sweep is left out, since {reason}", stacklevel=1)
        return points

    def _run(self, name: str, problem: Problem, seed: int, variation: Variation) -> Run:
        changes = dict(variation.params)
        if "num_layers" in variation.values and self._has_preset_for_one_depth(name, problem):
            # Such a preset holds at one depth alone, where it would put a step into the curve.
            changes["dataset"] = None
        given = [self._preset, self._device, _as_json(self._given(name, problem))]
        return Run(
            self.model(name, problem, seed, **changes),
            self.sources[name],
            problem,
            *problem.test(seed),
            variation=variation,
            settings=digest(json.dumps(given, sort_keys=True).encode()) if variation.axes else "",
        )

    def _has_preset_for_one_depth(self, name: str, problem: Problem) -> bool:
        model, dataset = model_class(name), problem.presets["dataset"]
        table = fold(self._preset) == "default" and default_table(model, **problem.presets)
        return bool(table and preset_depth(model, table, dataset))

    def _given(self, name: str, problem: Problem) -> dict[str, Any]:
        return self._config.values(name, problem.name) | self.fixed[name]

    def _searched(self, name: str, data: Dataset | DownloadError) -> tuple[Searched, ...]:
        """Those of all the models, since the rows of a table must be scored on the same nodes."""
        owners = {one: m for m in self.models for one in self._config.searched(m, name)}
        for one, model in owners.items():
            if isinstance(data, Dataset) and one.bears_on(self.task) and not one.was_on(data):
                raise InputError(
                    f"{model} was tuned on other data than {name} now holds, so what it read "
                    "cannot be kept out of the test. Tune it again without that config or, if the "
                    f"two have no label in common, delete {KEY} from its table"
                )
        return tuple(owners)


def _as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    return to_jsonable_python(dict(values), fallback=describe, inf_nan_mode="strings")


def _names_and_files(datasets: list[str | Dataset]) -> dict[str, Path | None]:
    """Each dataset's name in tables, with the file that it is named after, if any."""
    files = [
        d.path if isinstance(d, OwnDataset) and d.path and d.path.name == d.name else None
        for d in datasets
    ]
    short, found = short_names(filter(None, files)), {}
    for source, file in zip(datasets, files, strict=True):
        name = short[file] if file else source if isinstance(source, str) else source.name
        if name in found:
            raise InputError(f"two datasets are named {name!r}; give each its own name")
        found[name] = file
    return found


def _listed(names: Any) -> Any:
    """So that a generator can be read twice."""
    return [*names] if isinstance(names, Iterable) and not isinstance(names, str) else names


def _suited(datasets: Datasets, task: str | None) -> list[str | Dataset]:
    """Shipped datasets whose labels do not suit the task are left out of a group, or refused.

    A group with several levels, such as ``all``, stands for its datasets with labels on nodes.
    """

    def suits(source: str | Dataset) -> bool:
        if isinstance(source, Dataset) or not (info := catalogue_entry(source)).layout:
            return True  # a user's own labels are checked when they are read
        own, asked = (find_task(name or DEFAULT_TASK).labels for name in (info.task, task))
        return isinstance(own, type(asked))

    named = choose(datasets, list_datasets(), "dataset", also=Dataset, expand=False)
    every = choose(datasets, list_datasets(), "dataset", also=Dataset)
    if len({catalogue_entry(source).level for source in every if isinstance(source, str)}) > 1:
        every = [one for one in every if one in named or catalogue_entry(one).level == "node"]
    chosen = [source for source in every if suits(source) or (source in named and not task)]
    if refused := [source for source in (named if chosen else every) if source not in chosen]:
        raise InputError(f"{refused[0]} has no labels for {task}")
    return chosen


def _load(source: str | Dataset) -> Dataset | DownloadError:
    try:
        return load_dataset(source) if isinstance(source, str) else source
    except DownloadError as error:
        return error


def _common_task(datasets: list[Dataset | DownloadError]) -> Task:
    tasks = {data.task: data.resolved_task for data in datasets if isinstance(data, Dataset)}
    if len(tasks) > 1:
        raise InputError(f"the datasets are for {' and '.join(tasks)}; run each task on its own")
    return tasks.popitem()[1]


def _common_level(datasets: list[Dataset | DownloadError]) -> str:
    levels = {data.level: None for data in datasets if isinstance(data, Dataset)}
    if len(levels) > 1:
        raise InputError(
            f"the labels are on the levels {' and '.join(levels)}; run each on its own"
        )
    return levels.popitem()[0]


@derived
def fingerprint(hg: Hypergraph) -> str:
    """A hash of the memberships, weights and inputs, and of all else that it carries."""
    x, tensors = hg.inputs, [hg.members.offsets, hg.members.columns, hg.weights]
    tensors += (
        [x.pattern.offsets, x.pattern.columns, x.values] if isinstance(x, SparseMatrix) else [x]
    )
    arrays = [*(tensor.numpy() for tensor in tensors), *(hg.boundaries or ())]
    for own in (getattr(hg.attributes, name) for name in hg.attributes.given):
        arrays += [own.data, own.indices, own.indptr] if sp.issparse(own) else [own]
    shapes = json.dumps([list(x.shape), hg.features is None, *hg.attributes.given]).encode()
    return digest(shapes, *map(np.ascontiguousarray, arrays))
