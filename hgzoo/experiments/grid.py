"""Turns a request for a table into runs. Its mistakes are found here, before any run starts."""

import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from hgzoo.data import CATALOGUE, Dataset, Split, list_datasets, load_dataset
from hgzoo.errors import DownloadError, InputError
from hgzoo.estimators import Estimator
from hgzoo.estimators.parameters import check_parameters, parameter_names
from hgzoo.names import resolve, unknown
from hgzoo.presets import groups
from hgzoo.registry import create_model, list_models, model_class

Models = str | Iterable[str]
Datasets = str | Dataset | Iterable[str | Dataset]


@dataclass(frozen=True)
class Run:
    """One fit: a model, with its seed, on one split."""

    model: Estimator
    data: Dataset | str  #: A name, if workers can load it for themselves.
    data_key: UUID  #: The same for all runs of a grid on this data.
    dataset: str
    protocol: str
    split: Split | DownloadError  #: An error if the dataset is not to be had.
    number: int


def plan(
    models: Models = "all",
    datasets: Datasets = "cora",
    *,
    protocol: str | None = None,
    preset: str = "default",
    runs: int = 5,
    seed: int = 0,
    params: Mapping[str, Any] | None = None,
    config: str | os.PathLike[str] | None = None,
    device: str = "cpu",
) -> list[Run]:
    """The arguments are those of :func:`hgzoo.bench`."""
    if not isinstance(runs, int) or runs < 1:
        raise InputError(f"runs must be a positive integer, not {runs!r}")
    names = _choose(models, list_models, "model")
    from_file = {} if config is None else _by_model(_read_config(Path(config)), list_models())
    given = _by_model(params or {}, names)

    grid: list[Run] = []
    for source in _choose(datasets, list_datasets, "dataset"):
        dataset = source if isinstance(source, str) else source.name
        if any(run.dataset == dataset for run in grid):
            raise InputError(f"two datasets are named {dataset!r}; give each Dataset its own name")
        own = CATALOGUE[source].protocol if isinstance(source, str) else source.protocol
        rule = own if protocol is None else protocol
        splits = _splits(source, rule, range(seed, seed + runs))
        preset_for, key = dataset if dataset in CATALOGUE else None, uuid4()
        for name in names:
            values = {"device": device} | from_file.get(name, {}) | given[name]
            for number, split in enumerate(splits):
                model = create_model(
                    name, dataset=preset_for, preset=preset, seed=seed + number, **values
                )
                grid.append(Run(model, source, key, dataset, rule, split, number))
    if isinstance(error := grid[0].split, DownloadError) and not any(
        isinstance(run.split, Split) for run in grid
    ):
        raise error
    return grid


def _splits(source: Dataset | str, protocol: str, seeds: range) -> list[Split | DownloadError]:
    try:
        data = load_dataset(source) if isinstance(source, str) else source
        return [data.split(protocol, seed) for seed in seeds]
    except DownloadError as error:  # it fails its own runs, and the other datasets go on
        return [error] * len(seeds)


def _choose(choice: Any, listing: Callable[[], list[str]], kind: str) -> list[Any]:
    """Expands commas, groups and ``all``, and drops repeats."""
    meanings = {name: [name] for name in listing()} | groups(kind) | {"all": listing()}
    chosen: list[Any] = []
    several = isinstance(choice, Iterable) and not isinstance(choice, str)
    for item in choice if several else [choice]:
        if isinstance(item, Dataset) and kind == "dataset":
            chosen.append(item)
        elif not isinstance(item, str):
            raise InputError(f"a {kind} is chosen by its name, not by a {type(item).__name__}")
        else:
            for name in filter(str.strip, item.split(",")):
                chosen += meanings[resolve(name, meanings, kind)]
    if not chosen:
        raise InputError(f"no {kind} was chosen")
    return list(dict.fromkeys(chosen))


def _by_model(settings: Mapping[str, Any], models: list[str]) -> dict[str, dict[str, Any]]:
    """Hands ``KEY`` to every model that has it, and then ``MODEL.KEY`` to that model."""
    known = {name: parameter_names(model_class(name)) for name in models}
    values: dict[str, dict[str, Any]] = {name: {} for name in models}
    for setting in sorted(settings, key=lambda setting: "." in setting):
        owner, _, key = setting.rpartition(".")
        if key == "seed":
            raise InputError(
                "a run's seed is not a setting; it is the table's seed plus its number"
            )
        takers = [model_class(owner).name] if owner else [m for m in models if key in known[m]]
        if not takers:
            raise unknown(key, {key: None for keys in known.values() for key in keys}, "parameter")
        for name in takers:
            if name not in values:
                raise InputError(f"{setting} is set, but {name} is not among the chosen models")
            values[name] |= check_parameters(model_class(name), {key: settings[setting]}, name)
    return values


def _read_config(path: Path) -> dict[str, Any]:
    """A TOML file's top-level keys as ``KEY``, and those of a table as ``MODEL.KEY``."""
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as a UTF-8 TOML file: {error}") from None
    settings: dict[str, Any] = {}
    for name, entry in document.items():
        if isinstance(entry, dict):
            settings |= {f"{name}.{key}": value for key, value in entry.items()}
        else:
            settings[name] = entry
    return settings
