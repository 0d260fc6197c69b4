"""Finds the source code that decides a model's results, to fingerprint it and to send it."""

import ast
import dis
import hashlib
import io
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import decode_source, find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from hgzoo.errors import InputError


class Module(NamedTuple):
    """The source of a module that a worker may not have."""

    path: str  #: Where the caller has it.
    text: str


@dataclass(frozen=True)
class Source:
    """All of hgzoo, all of a model's own package, and any they import that pip did not install."""

    fingerprint: str
    sent: dict[str, Module]  #: The modules that are not installed, and so go to workers as text.
    installed: dict[str, str]  #: The hashes of the packages that a worker must have for itself.
    libraries: frozenset[str]  #: Other packages that they import.

    @cached_property
    def key(self) -> str:
        """Equal where one worker can serve both. Any edit changes it, and so needs new workers."""
        return repr([_key(self.sent, self.installed), sorted(m.path for m in self.sent.values())])


def source_of(*classes: type, also: object = None) -> Source:
    """Of a model and its task, or of several, and ``also`` of a callback that goes with them.

    A module on its own counts as a package.
    """
    by_value = _Description.of(classes if also is None else (*classes, also))
    own = {"hgzoo", *(_package(base.__module__) for cls in classes for base in cls.__mro__)}
    pending, seen = own | set(map(_package, by_value.modules)), {"__main__"}
    sent, installed, libraries = dict[str, Module](), dict[str, str](), set[str]()
    while pending := pending - seen - sys.stdlib_module_names:
        seen.add(package := pending.pop())
        if _is_installed(package) and package not in own:
            libraries.add(package)
            continue
        modules = _modules(package)
        if _is_installed(package):
            installed[package] = _hash(modules)
        else:
            sent |= modules
        if package != "hgzoo":
            pending = pending.union(*(_imports(module.text) for module in modules.values()))
    fingerprint = digest(by_value.text, _key(sent, installed).encode())
    return Source(fingerprint, sent, installed, frozenset(libraries))


def check_installed(hashes: dict[str, str]) -> None:
    """In a worker: refuses to run other code than the caller fingerprinted."""
    for name, expected in hashes.items():
        if _first_hash(name) != expected:
            raise ImportError(
                f"the worker's {name} is missing or differs from the caller's; it is another "
                "version, or was edited after the runs were planned"
            )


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
            steps = dis.get_instructions(value)
            self.modules |= {s.argval for s in steps if s.opname == "IMPORT_NAME" and s.argval}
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


def _package(module: str) -> str:
    return module.partition(".")[0]


def _places(package: str) -> list[Path]:
    """Its folders, or its file if it is a single module."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):  # it was made without a file
        return []
    if spec and spec.submodule_search_locations:
        return list(map(Path, spec.submodule_search_locations))
    return [Path(spec.origin)] if spec and spec.has_location and spec.origin else []


def _modules(package: str) -> dict[str, Module]:
    """Every Python file of a package, by the name under which it is imported."""
    found: dict[str, Module] = {}
    for place in _places(package):
        for file in place.rglob("*.py") if place.is_dir() else [place]:
            parts = file.with_suffix("").parts[len(place.parts) :]
            if file.suffix != ".py" or any("." in part for part in parts):
                continue  # compiled, or beyond an import's reach, like .ipynb_checkpoints
            for depth in range(len(parts)):  # a folder need not have an __init__.py
                empty = Module(str(place.joinpath(*parts[:depth], "__init__.py")), "")
                found.setdefault(".".join([package, *parts[:depth]]), empty)
            name = ".".join([package, *parts]).removesuffix(".__init__")
            try:
                found[name] = Module(str(file), decode_source(file.read_bytes()))
            except (OSError, SyntaxError, UnicodeError) as error:
                raise InputError(f"cannot read {file}: {error}") from None
    return found


def _hash(modules: dict[str, Module]) -> str:
    """Without their paths, so that it is the same on any machine."""
    return digest(*(f"{name} {modules[name].text}".encode() for name in sorted(modules)))


def _key(sent: dict[str, Module], installed: dict[str, str]) -> str:
    return repr([_hash(sent), sorted(installed.items())])


@cache
def _first_hash(package: str) -> str:
    return _hash(_modules(package))


def _is_installed(package: str) -> bool:
    return package == "hgzoo" or any(_holds_distributions(p.parent) for p in _places(package))


@cache
def _holds_distributions(folder: Path) -> bool:
    return any(folder.glob("*.dist-info"))


@cache
def _imports(text: str) -> set[str]:
    """The packages that a module's import statements name, inside functions too."""
    found: set[str] = set()
    with suppress(SyntaxError):  # a worker reports it, if the module is ever imported
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                found.update(_package(alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.add(_package(node.module))
    return found
