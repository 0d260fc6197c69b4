"""Finds other people's models, datasets and tasks, and keeps all that is registered."""

import os
import pkgutil
import re
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from hgzoo.errors import InputError, NameTakenError, PluginError, PluginWarning
from hgzoo.registry.config_files import groups
from hgzoo.registry.names import fold

GROUP = "hgzoo.models"

#: By kind and name: the class of a model or a task, or the function that loads a dataset.
REGISTERED: dict[str, dict[str, Any]] = {"model": {}, "dataset": {}, "task": {}}

_SHIPPED = {"model": "hgzoo.models", "dataset": "hgzoo.data.catalogue", "task": "hgzoo.tasks"}
_tried: set[tuple[str, str]] = set()
_searched: list[list[str]] = []


def registered(kind: str) -> dict[str, Any]:
    """Every ``model``, ``dataset`` or ``task`` by its name, those of installed plugins too."""
    _import_shipped(kind)
    load_installed()
    return REGISTERED[kind]


def check_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise InputError(
            f"a {kind}'s name is a letter or digit, then up to 63 letters, digits, - or _; "
            f"not {name!r}"
        )


def claim(kind: str, name: str, definition: Any) -> None:
    """Registers a definition. The same one run again, as in a notebook, replaces itself."""
    if not definition.__module__.startswith("hgzoo."):
        _import_shipped(kind)  # so that a clash is reported against the newcomer
    owners = dict.fromkeys(["all", *groups(kind)], "a group")
    owners |= {taken: _origin(other) for taken, other in REGISTERED[kind].items()}
    for taken, owner in owners.items():
        if fold(taken) == fold(name) and (taken, owner) != (name, _origin(definition)):
            raise NameTakenError(
                f"the {kind} name {name!r} is taken by {owner}, so {_origin(definition)} "
                "cannot have it"
            )
    REGISTERED[kind][name] = definition


def load_installed() -> None:
    """Imports each entry point once. A broken one gives a warning, and the others still load."""
    if _searched[-1:] == [sys.path]:
        return
    _searched.append(sys.path.copy())
    for entry in entry_points(group=GROUP):
        if (entry.name, entry.value) in _tried:
            continue
        _tried.add((entry.name, entry.value))
        try:
            with _loading(f"{entry.name} ({entry.value})"):
                loaded = entry.load()
                if entry.attr and not any(loaded in kind.values() for kind in REGISTERED.values()):
                    raise LookupError(f"{entry.attr} lacks @hgzoo.register")
        except PluginError as error:
            warnings.warn(str(error), PluginWarning, stacklevel=2)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Runs the Python file at ``path``, which registers models, datasets or tasks.

    It may import the files beside it.
    """
    file = Path(os.path.expanduser(path)).resolve()  # noqa: PTH111 (Path's own raises on ~x.py)
    # Under its own name, a model.py or a random.py would hide, or be hidden by, another module.
    name = "hgzoo_plugin_" + re.sub(r"\W", "_", file.stem)
    spec = spec_from_file_location(name, file)
    if not file.is_file() or spec is None:
        raise InputError(f"the plugin {path} is not a .py file that exists")
    while name in sys.modules and sys.modules[name].__file__ != str(file):
        name = spec.name = name + "_"
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))

    _import_shipped("model")  # which loads DGL, so that the plugin's own import of it works
    before = _definitions()
    module = sys.modules[name] = module_from_spec(spec)
    with _loading(str(path)):
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        if _definitions() == before:
            raise LookupError("it registers nothing; decorate the class with @hgzoo.register")


@contextmanager
def _loading(plugin: str) -> Iterator[None]:
    before = _definitions()
    try:
        with redirect_stdout(sys.stderr):  # standard output is for results
            yield
    except (Exception, SystemExit) as error:
        for kind, name, definition in _definitions() - before:
            if definition.__module__ not in sys.modules:  # its module did not run to the end
                del REGISTERED[kind][name]
        if isinstance(error, NameTakenError):
            raise
        raise PluginError(f"the plugin {plugin} was not loaded: {explain(error)}") from error


def explain(error: BaseException) -> str:
    """An exception in one line, with the last place that is outside hgzoo and its libraries."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if _is_users(frame.f_globals.get("__name__", ""))
    ]
    return " ".join(f"{type(error).__name__}: {error}{''.join(places[-1:])}".split())


@cache
def _import_shipped(kind: str) -> None:
    """hgzoo's own definitions register themselves too, once their modules are imported."""
    package = import_module(_SHIPPED[kind])
    for module in pkgutil.iter_modules(getattr(package, "__path__", [])):
        import_module(f"{package.__name__}.{module.name}")


def _is_users(module: str) -> bool:
    libraries = {"hgzoo", "torch", "dgl", "numpy", "scipy", "pandas", "sklearn", "pydantic"}
    return module.partition(".")[0] not in libraries | sys.stdlib_module_names


def _definitions() -> set[tuple[str, str, Any]]:
    return {(kind, *entry) for kind, table in REGISTERED.items() for entry in table.items()}


def _origin(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"
