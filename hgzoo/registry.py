"""From names to models."""

import os
import pkgutil
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from hgzoo.data import list_datasets
from hgzoo.errors import InputError
from hgzoo.estimators import Estimator, Paper
from hgzoo.estimators.parameters import check_parameters
from hgzoo.estimators.storage import read_model
from hgzoo.names import fold, resolve
from hgzoo.presets import groups, preset_values

__all__ = ["Paper", "create_model", "list_models", "load_model", "model_class", "register"]

Model = TypeVar("Model", bound=type[Estimator])

_SHIPPED = "hgzoo.models"
_KINDS = ["supervised", "self-supervised", "joint"]
_models: dict[str, type[Estimator]] = {}


def register(name: str, *, paper: Paper | None = None) -> Callable[[Model], Model]:
    """A class decorator that adds a model to the zoo."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise InputError(f"a model's name is a letter, then letters, digits, - or _; not {name!r}")

    def add(model: Model) -> Model:
        if not (isinstance(model, type) and issubclass(model, Estimator)):
            raise InputError(f"cannot register {model!r}: it is not an hgzoo Estimator class")
        if not model.__module__.startswith(f"{_SHIPPED}."):
            _import_shipped()  # so that a clash is reported against the newcomer
        # The same definition run again, as in a notebook, replaces itself.
        is_rerun = name in _models and repr(_models[name]) == repr(model)
        if fold(name) in map(fold, ["all", *groups("model"), *_models]) and not is_rerun:
            raise InputError(f"the model name {name!r} is taken")
        if vars(model).get("name", name) != name:
            raise InputError(f"{model.__name__} is already registered as {model.name!r}")
        model.name, model.paper = name, paper
        _models[name] = model
        return model

    return add


def list_models() -> list[str]:
    """Every registered name: supervised models first, then self-supervised and joint ones."""
    _import_shipped()
    return sorted(_models, key=lambda name: (_KINDS.index(_models[name].kind), name))


def model_class(name: str) -> type[Estimator]:
    return _models[resolve(name, list_models(), "model")]


def create_model(
    name: str, /, *, dataset: str | None = None, preset: str = "default", **params: Any
) -> Estimator:
    """An unfitted model. ``params`` win over the preset for ``dataset``, and that over defaults."""
    model = model_class(name)
    if dataset is not None:
        dataset = resolve(dataset, list_datasets(), "dataset")
    values = preset_values(model.name, preset, dataset) | params
    return model(**check_parameters(model, values, model.name))


def load_model(path: str | os.PathLike[str], device: str = "cpu") -> Estimator:
    """The fitted model that ``model.save(path)`` wrote, on whichever device it was fitted."""
    description, weights = read_model(path)
    return model_class(description.model).restore(description, weights, device)


@cache
def _import_shipped() -> None:
    for module in pkgutil.iter_modules(import_module(_SHIPPED).__path__):
        import_module(f"{_SHIPPED}.{module.name}")
