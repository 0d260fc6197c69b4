"""Finds the source code that decides a model's results, to fingerprint it and to send it."""

import ast
import hashlib
import io
import pickle
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from hgzoo.errors import InputError
from hgzoo.workers import Code, Module

_FITTING = {"core", "nn", "tasks", "estimators", "models"}  # the rest of hgzoo changes no score


@dataclass(frozen=True)
class Source:
    """A model's modules, and what they import from its own package or from loose files."""

    fingerprint: str
    sent: dict[str, Module]  #: Those that are not installed, and so go to workers as text.
    installed: dict[str, str]  #: The hashes of those that a worker must have for itself.
    libraries: frozenset[str]  #: Other packages that they import.


def source_of(model: type) -> Source:
    by_value = _Description.of(model)
    packages = {base.__module__.partition(".")[0] for base in model.__mro__}
    pending = [base.__module__ for base in model.__mro__] + sorted(by_value.modules)
    found: dict[str, Module | None] = {}
    libraries = set()
    while pending:
        if (name := pending.pop()) in found:
            continue
        found[name], (top, _, rest) = None, name.partition(".")
        if top in sys.stdlib_module_names or top == "__main__":
            continue
        if top == "hgzoo" and rest.partition(".")[0] not in _FITTING:
            continue
        if top not in packages and _is_installed(top):
            libraries.add(top)
        elif module := _read(name):
            found[name] = module
            pending += _imports(name, module)

    modules = {name: module for name, module in sorted(found.items()) if module}
    hashes = {name: digest(module.text.encode()) for name, module in modules.items()}
    sent = {n: module for n, module in modules.items() if not _is_installed(n.partition(".")[0])}
    return Source(
        fingerprint=digest(by_value.text, repr(hashes).encode()),
        sent=sent,
        installed={name: hashes[name] for name in modules.keys() - sent},
        libraries=frozenset(libraries),
    )


def code_for(sources: Iterable[Source]) -> Code:
    """What workers need for some models. Any edit gives it a new key, and so new workers."""
    own = sorted(Path(__file__).parent.parent.rglob("*.py"))
    sent, others = dict[str, Module](), dict[str, str]()
    for source in sources:
        sent |= source.sent
        others |= {n: h for n, h in source.installed.items() if not n.startswith("hgzoo.")}
    plugins = repr([sorted(sent.items()), sorted(others.items())]).encode()
    return Code(digest(plugins, *(file.read_bytes() for file in own)), sent)


def check_installed(hashes: dict[str, str]) -> None:
    """In a worker: refuses to run other code than the caller fingerprinted."""
    for name, expected in hashes.items():
        if _first_hash(name) != expected:
            raise ImportError(f"the worker's {name} is missing or differs from the caller's")


def digest(*parts: Any) -> str:
    """The SHA-256 of some buffers, shortened to 128 bits."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part).digest())
    return hashed.hexdigest()[:32]


def describe(value: object) -> str:
    """A fingerprint of any value that a worker could be sent."""
    return digest(_Description.of(value).text)


class _Description(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles what no worker can import, such as a notebook's class, the same way in any process.

    What a worker can import is pickled as a name, and its module is noted.
    """

    modules: set[str]
    text: bytes

    @classmethod
    def of(cls, value: object) -> "_Description":
        pickler = cls(buffer := io.BytesIO())
        pickler.modules = set()
        try:
            pickler.dump(value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"{value!r} cannot be sent to a worker process: {error}") from None
        pickler.text = buffer.getvalue()
        return pickler

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # without its file and line
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, set | frozenset) and all(isinstance(item, str) for item in value):
            return sorted(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType) and reduced is NotImplemented:
            self.modules.add(value.__module__)
        elif isinstance(value, type) and len(reduced) > 2:  # its arguments hold a random id
            return reduced[0], (value.__qualname__, value.__bases__), *reduced[2:]
        return reduced


def _path(name: str) -> Path | None:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError, AttributeError):  # a name inside a module, or an absent one
        return None
    if spec and spec.submodule_search_locations and not spec.origin:  # a folder without __init__
        return Path(next(iter(spec.submodule_search_locations)), "__init__.py")
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None


def _read(name: str) -> Module | None:
    path = _path(name)
    if path is None or path.suffix != ".py":
        return None
    return Module(str(path), decode_source(path.read_bytes()) if path.exists() else "")


@cache
def _first_hash(name: str) -> str | None:
    module = _read(name)
    return digest(module.text.encode()) if module else None


def _is_installed(package: str) -> bool:
    if package == "hgzoo":
        return True
    path = _path(package)
    return path is not None and _holds_distributions(path.parents[path.stem == "__init__"])


@cache
def _holds_distributions(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


@cache
def _imports(name: str, module: Module) -> list[str]:
    """Every module that a text may import, inside functions too, and its own package."""
    parent = name.rpartition(".")[0]
    package = name if Path(module.path).stem == "__init__" else parent

    def names() -> Iterator[str]:
        for node in ast.walk(ast.parse(module.text, module.path)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))

    try:
        return [*names(), parent] if parent else [*names()]
    except SyntaxError as error:  # edited since it was imported
        raise InputError(f"cannot read {module.path}: {error}") from None
