"""Parameters from ``--config`` and ``--set``, handed to the models that they are meant for."""

import os
import tomllib
from collections.abc import Mapping
from itertools import filterfalse
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hgzoo.data.io.paths import relative_path, user_path
from hgzoo.errors import InputError
from hgzoo.experiments.searched import KEY, Searched
from hgzoo.registry import dataset_info, list_datasets, list_models, model_class
from hgzoo.registry.datasets import catalogue_name
from hgzoo.registry.names import fold, resolve, unknown
from hgzoo.registry.parameters import check_parameters, parameter_names


def by_model(settings: Mapping[str, Any], models: list[str]) -> dict[str, dict[str, Any]]:
    """Hands ``KEY`` to every model that has it, and then ``MODEL.KEY`` to that model."""
    values: dict[str, dict[str, Any]] = {name: {} for name in models}
    for setting in sorted(settings, key=lambda setting: "." in setting):
        key, takers = takers_of(setting, models)
        for name in takers:
            values[name] |= check_parameters(model_class(name), {key: settings[setting]}, name)
    return values


def takers_of(setting: str, models: list[str]) -> tuple[str, list[str]]:
    """For ``KEY`` or ``MODEL.KEY``: the key, and those of the ``models`` that it is meant for."""
    owner, _, key = setting.rpartition(".")
    if key == "seed":
        raise InputError("a run's seed is not a setting; it is the table's seed plus its number")
    if owner:
        if (name := model_class(owner).name) not in models:
            raise InputError(f"{setting} is set, but {name} is not among the chosen models")
        return key, [name]
    known = {name: parameter_names(model_class(name)) for name in models}
    if not (takers := [name for name in models if key in known[name]]):
        error = unknown(key, [key for keys in known.values() for key in keys], "parameter")
        raise InputError(f"for {models[0]}, {error}") if len(models) == 1 else error
    return key, takers


class Config:
    """A TOML file: keys for every model, then ``[MODEL]`` tables, then ``[MODEL.DATASET]``.

    The table for a user's file has its path from this file's folder, or else its name. Files get
    renamed, so where they are the only such dataset, and a model has just one table for a file,
    that table is theirs.

    Args:
        models, datasets: the names of all that is to be run. The file must apply to some of it.
        files: by name, the path of each dataset that was read from a file.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        models: list[str],
        datasets: list[str],
        files: Mapping[str, Path | None] | None = None,
    ) -> None:
        self._path, self._files = path, files or {}
        self._searched: dict[tuple[str, str], list[Searched]] = {}
        general: dict[str, Any] = {}
        special: dict[str, dict[str, Any]] = {}
        for name, entry in ({} if path is None else _read(user_path(path))).items():
            if not isinstance(entry, dict):
                general[name] = entry
                continue
            parameters = parameter_names(model_class(name))
            for key, value in entry.items():
                if isinstance(value, dict) and key not in parameters:
                    searched = self._parse(value.pop(KEY, []), f"{name} for {key}")
                    self._searched[model_class(name).name, key] = searched
                    special.setdefault(key, {}).update({f"{name}.{k}": value[k] for k in value})
                else:
                    general[f"{name}.{key}"] = value
        self._general = by_model(general, list_models())
        self._special = {name: by_model(table, list_models()) for name, table in special.items()}
        self._own = [name for name in datasets if not dataset_info(name)]
        if not self._own:  # otherwise any name may be meant
            for name in filterfalse(_is_file, self._special):
                resolve(catalogue_name(name), list_datasets(), f"dataset in {path}")
        found = [self.values(model, dataset) for model in models for dataset in datasets]
        if path is not None and not any(found):
            raise InputError(
                f"{path} sets nothing for {', '.join(models[:5])} on {', '.join(datasets[:5])}"
            )

    @classmethod
    def of(
        cls,
        given: "str | os.PathLike[str] | Config | None",
        models: list[str],
        datasets: list[str],
        files: Mapping[str, Path | None] | None = None,
    ) -> "Config":
        """One that is already read has been checked, for a run of which this is a part."""
        return given if isinstance(given, Config) else cls(given, models, datasets, files)

    def values(self, model: str, dataset: str) -> dict[str, Any]:
        tables = [self._special[name][model] for name in self._tables(model, dataset)]
        return self._general[model] | {k: v for table in tables for k, v in table.items()}

    def searched(self, model: str, dataset: str) -> list[Searched]:
        """The searches that chose its ``values``."""
        return [one for name in self._tables(model, dataset) for one in self._searched[model, name]]

    def _tables(self, model: str, dataset: str) -> list[str]:
        """The names of the model's tables that apply to the dataset."""
        tables, names = [name for name, own in self._special.items() if own[model]], []
        if self._path is not None and (file := self._files.get(dataset)):
            way = relative_path(file, user_path(self._path).parent)
            names = [name for name in tables if fold(name) == fold(way)]
        names = names or [name for name in tables if fold(name) == fold(dataset)]
        if not names and self._own == [dataset]:
            names = [name for name in tables if _is_file(name)]
            if len(names) > 1:
                raise InputError(
                    f"{self._path} has tables of {model} for {' and '.join(names)}, and none for "
                    f"{dataset}; give one of them that name"
                )
        return names

    def _parse(self, searched: Any, table: str) -> list[Searched]:
        try:
            return TypeAdapter(list[Searched]).validate_python(searched)
        except ValidationError:
            raise InputError(
                f"in {self._path}, {KEY} of {table} is not as tune wrote it; tune again"
            ) from None


def _is_file(dataset: str) -> bool:
    """Whether it is a name that ``hgzoo.read`` gives."""
    return "." in dataset or "/" in dataset or dataset in ("custom", "stdin")


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as a UTF-8 TOML file: {error}") from None
