"""Parameters from ``--config`` and ``--set``, handed to the models that they are meant for."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hgzoo.errors import InputError
from hgzoo.estimators.parameters import check_parameters, parameter_names
from hgzoo.names import fold, unknown
from hgzoo.registry import list_models, model_class


def by_model(settings: Mapping[str, Any], models: list[str]) -> dict[str, dict[str, Any]]:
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


class Config:
    """A TOML file: keys for every model, then ``[MODEL]`` tables, then ``[MODEL.DATASET]``."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        general: dict[str, Any] = {}
        special: dict[str, dict[str, Any]] = {}
        for name, entry in ({} if path is None else _read(Path(path))).items():
            if not isinstance(entry, dict):
                general[name] = entry
                continue
            parameters = parameter_names(model_class(name))
            for key, value in entry.items():
                if isinstance(value, dict) and key not in parameters:
                    special.setdefault(key, {}).update({f"{name}.{k}": value[k] for k in value})
                else:
                    general[f"{name}.{key}"] = value
        self._general = by_model(general, list_models())
        self._special = {name: by_model(table, list_models()) for name, table in special.items()}

    @property
    def datasets(self) -> list[str]:
        return list(self._special)

    def values(self, model: str, dataset: str) -> dict[str, Any]:
        values = dict(self._general[model])
        for name, tables in self._special.items():
            if fold(name) == fold(dataset):
                values |= tables[model]
        return values


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path} as a UTF-8 TOML file: {error}") from None
