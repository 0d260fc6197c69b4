"""From names to models and tasks."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from hgzoo.errors import InputError
from hgzoo.registry.datasets import catalogue_entry, resolve_dataset
from hgzoo.registry.names import by_kind, fold, resolve
from hgzoo.registry.papers import Paper
from hgzoo.registry.parameters import check_parameters
from hgzoo.registry.plugins import check_name, claim, registered
from hgzoo.registry.presets import (
    PRESETS,
    FewLabelPreset,
    default_table,
    preset_depth,
    preset_table,
    preset_values,
)

if TYPE_CHECKING:
    from hgzoo.estimators import Estimator
    from hgzoo.tasks import Task


DEFAULT_TASK = "classification"


def register[Class: type[Any]](
    name: str, *, paper: Paper | None = None, title: str = ""
) -> Callable[[Class], Class]:
    """A class decorator that adds a model to the zoo.

    Args:
        name: by which commands and :func:`create_model` know it.
        paper: that reports cite.
        title: its name in LaTeX tables and figures, such as ``HGNN+``. By default that is the
            name of the class, if it spells ``name``.
    """
    if not isinstance(paper, Paper | None):
        raise InputError(f"paper takes an hgzoo.Paper, not a {type(paper).__name__}")
    return _decorator("model", "Estimator", name=name, paper=paper, _title=title)


def register_task[Class: type[Any]](name: str) -> Callable[[Class], Class]:
    """A class decorator that adds a subclass of :class:`hgzoo.tasks.Task` as ``name``."""
    return _decorator("task", "Task", name=name)


def _decorator[Class: type[Any]](
    kind: str, base: str, **attributes: Any
) -> Callable[[Class], Class]:
    check_name(kind, name := attributes["name"])

    def add(cls: Class) -> Class:
        if not isinstance(cls, type) or getattr(cls, "_registers_as", None) != kind:
            raise InputError(f"cannot register {cls!r}: it is not an hgzoo {base} class")
        if vars(cls).get("name", name) != name:
            raise InputError(f"{cls.__name__} is already registered as {vars(cls)['name']!r}")
        if cls.__module__ == "__main__":  # a worker has no such module to look the names up in
            cls.__annotations__ = inspect.get_annotations(cls, eval_str=True)
        claim(kind, name, cls)
        for attribute, value in attributes.items():
            setattr(cls, attribute, value)
        return cls

    return add


def list_tasks() -> list[str]:
    """The names that ``task`` arguments take."""
    return sorted(registered("task"))


def find_task(task: str | Task) -> Task:
    """The task of that name. A :class:`~hgzoo.tasks.Task` is returned as it is."""
    if getattr(type(task), "_registers_as", None) == "task":
        return task  # type: ignore[return-value]
    return registered("task")[resolve(task, list_tasks(), "task")]()  # type: ignore[arg-type]


def list_models() -> list[str]:
    """Every registered name: closed-form, supervised, self-supervised and then joint models."""
    models = registered("model")
    return sorted(models, key=lambda name: by_kind(models[name].kind, name))


def model_class(name: str) -> type[Estimator]:
    """The class that is registered as ``name``."""
    return registered("model")[resolve(name, list_models(), "model")]


def create_model(
    name: str,
    /,
    *,
    dataset: str | None = None,
    protocol: str | None = None,
    preset: str = "default",
    **params: Any,
) -> Estimator:
    """An unfitted model. ``params`` win over the preset, and that over the class defaults.

    Args:
        name: one of :func:`list_models`.
        dataset: a named dataset, whose table of the preset applies.
        protocol: how that dataset will be split for classification; by default in its own way.
            ``ratio:0.5/0.25`` has default presets of its own, and one for a few labels of each
            class does not apply under a ratio. Without a protocol, ``fit`` sets such a preset
            aside if the training classes are unequal.
        preset: ``default``, ``paper`` for the published settings, or ``none``. A default preset
            that sets the weight decay does not apply with another ``num_layers``.
        params: any of the model's parameters.
    """
    model, preset = model_class(name), resolve(preset, PRESETS, "preset")
    if dataset is not None:
        dataset = resolve_dataset(dataset)
    if preset == "paper" and not preset_table(model, preset, dataset):
        message = f"{model.name} has no published settings, so it runs with its class defaults"
        warnings.warn(message, stacklevel=2)

    def configured(table: str, dataset: str | None) -> Estimator:
        values = preset_values(model, table, dataset) | params
        return model(**check_parameters(model, values, model.name))

    if preset == "default":
        made = _with_default_preset(model, dataset, protocol, configured)
    else:
        made = configured(preset, dataset)
    made._recipe = partial(
        create_model, name, dataset=dataset, protocol=protocol, preset=preset, **params
    )
    return made


def title_of(model: type[Any]) -> str:
    """How a paper would write the name of a registered ``model``."""
    is_spelt = fold(model.__name__) == fold(model.name)
    return vars(model).get("_title") or (model.__name__ if is_spelt else model.name)


def _with_default_preset(
    model: type[Estimator],
    dataset: str | None,
    protocol: str | None,
    configured: Callable[[str, str | None], Estimator],
) -> Estimator:
    """``configured(table, dataset)`` for the table that suits, or else with no dataset."""
    if dataset is None or (table := default_table(model, dataset, protocol)) is None:
        return configured("default", None)
    made = configured(table, dataset)
    depth = preset_depth(model, table, dataset)
    if depth and depth != getattr(made, "num_layers", depth):
        warnings.warn(
            f"{model.name}'s preset for {dataset} holds for num_layers={depth} alone, so it runs "
            "with its class defaults; the preset 'none' gives those at every depth",
            stacklevel=3,
        )
        return configured("default", None)
    if protocol is None and catalogue_entry(dataset).protocol.startswith("per-class"):
        otherwise = configured("default", None).get_params()
        made.few_label_preset = FewLabelPreset(dataset, made.get_params(), otherwise)
    return made
