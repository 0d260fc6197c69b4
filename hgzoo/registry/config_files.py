"""Reads the files of ``zoo_configs/``."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parents[2] / "zoo_configs"  # beside the package, in a wheel too


@cache
def read_config(stem: str) -> dict[str, Any]:
    """The tables of a file; none if there is no such file."""
    path = FOLDER / f"{stem}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def groups(kind: str) -> dict[str, list[str]]:
    """The named groups of a ``kind``: ``model`` or ``dataset``."""
    return read_config("_groups").get(kind, {})
