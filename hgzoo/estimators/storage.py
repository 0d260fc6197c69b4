"""A saved model on disk: a folder with ``model.json`` and ``weights.safetensors``. No pickle."""

import hashlib
import json
import os
import tempfile
from pathlib import Path

import safetensors.torch
from pydantic import BaseModel, JsonValue, ValidationError
from torch import Tensor

from hgzoo.errors import InputError
from hgzoo.estimators.columns import Columns

FORMAT_VERSION = 1
_DESCRIPTION, _WEIGHTS = "model.json", "weights.safetensors"


class Description(BaseModel):
    """What rebuilds a fitted model around its weights."""

    model: str
    params: dict[str, JsonValue]
    classes: list[JsonValue]
    columns: Columns


def write_model(
    path: str | os.PathLike[str], description: Description, weights: dict[str, Tensor]
) -> None:
    """Replaces an earlier save in the folder, and no other file."""
    folder = Path(path)
    if folder.is_file():
        raise InputError(f"cannot save to {folder}: it is a file, and a model needs a folder")
    if any((folder / name).exists() for name in (_DESCRIPTION, _WEIGHTS)):
        _read_header(folder)  # refuses to replace another program's files
    blob = safetensors.torch.save({key: value.cpu().contiguous() for key, value in weights.items()})
    header = {"hgzoo_format": FORMAT_VERSION, "weights_sha256": hashlib.sha256(blob).hexdigest()}
    text = json.dumps(header | description.model_dump(), indent=2) + "\n"

    folder.mkdir(parents=True, exist_ok=True)
    # Both files are written in full before either replaces an earlier one.
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        Path(draft, _DESCRIPTION).write_text(text, encoding="utf-8")
        Path(draft, _WEIGHTS).write_bytes(blob)
        for name in (_DESCRIPTION, _WEIGHTS):
            Path(draft, name).replace(folder / name)


def read_model(path: str | os.PathLike[str]) -> tuple[Description, dict[str, Tensor]]:
    folder = Path(path)
    header = _read_header(folder)
    if header["hgzoo_format"] != FORMAT_VERSION:
        raise InputError(
            f"{folder} has format {header['hgzoo_format']!r}, and this hgzoo reads format "
            f"{FORMAT_VERSION}; upgrade hgzoo"
        )
    try:
        description, blob = Description.model_validate(header), (folder / _WEIGHTS).read_bytes()
    except (ValidationError, OSError) as error:
        raise InputError(f"the model in {folder} is incomplete: {error}") from None
    if hashlib.sha256(blob).hexdigest() != header.get("weights_sha256"):
        raise InputError(f"{folder / _WEIGHTS} is damaged, or belongs to another model")
    return description, safetensors.torch.load(blob)


def _read_header(folder: Path) -> dict[str, JsonValue]:
    try:
        header = json.loads((folder / _DESCRIPTION).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is not a saved hgzoo model: {error}") from None
    if not isinstance(header, dict) or "hgzoo_format" not in header:
        raise InputError(
            f"{folder} is not a saved hgzoo model: {_DESCRIPTION} is another program's"
        )
    return header
