"""A saved model on disk: a folder with ``model.json`` and a safetensors file. No pickle."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, JsonValue, ValidationError, model_validator
from torch import Tensor

from hgzoo.data.io.paths import check_writable, user_path, write_atomically, writing
from hgzoo.errors import InputError
from hgzoo.estimators.signature import Columns
from hgzoo.registry import find_task, list_tasks, model_class
from hgzoo.registry.plugins import registered

if TYPE_CHECKING:
    from hgzoo.estimators.base import Estimator

FORMAT_VERSION = 2
_DESCRIPTION = "model.json"
_DATA = "data/"  # starts the names of a Predictor's arrays, among those of the weights


class Description(BaseModel):
    """What rebuilds a fitted model around its weights."""

    hgzoo_format: int = FORMAT_VERSION
    model: str
    params: dict[str, JsonValue]
    task: str
    task_state: dict[str, JsonValue]  #: The task's fields, such as the classes.
    columns: Columns
    sizes: dict[str, int] = {}  #: Such as the number of nodes, if any parameter is sized by it.
    own_data: dict[str, JsonValue] | None = None  #: How to read its user's files.

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """It names no task, but has classes or says that it scores hyperedges."""
        if "task" in saved:
            return saved
        if classes := saved.get("classes"):
            return saved | {"task": "classification", "task_state": {"classes": classes}}
        task = "hyperedge-prediction" if saved.get("scores_hyperedges") else "clustering"
        return saved | {"task": task, "task_state": {}}


def check_destination(path: str | os.PathLike[str]) -> Path | None:
    """Refuses a place that is unwritable, or is no saved model's. Returns any earlier weights."""
    folder = user_path(path)
    with writing(what := f"the model to {folder}"):
        if folder.is_file():
            raise InputError(f"cannot save to {folder}: it is a file, and a model needs a folder")
    check_writable(folder, what)
    return _weights_file(folder, _read_header(folder)) if (folder / _DESCRIPTION).exists() else None


def holds_labelled_model(path: str | os.PathLike[str]) -> bool:
    """Whether a model that was fitted with labels is saved there."""
    if not ((folder := user_path(path)) / _DESCRIPTION).exists():
        return False
    task = _describe(folder, _read_header(folder)).task
    return task not in list_tasks() or find_task(task).is_supervised


def load_model(path: str | os.PathLike[str], device: str = "cpu") -> "Estimator":
    """The fitted model that ``model.save(path)`` wrote, put on ``device``."""
    return open_model(path, device)[0]


def write_model(
    path: str | os.PathLike[str],
    description: Description,
    weights: dict[str, Tensor],
    arrays: dict[str, NDArray[Any]],
) -> None:
    """Replaces an earlier save in the folder, and no other file."""
    folder, earlier = user_path(path), check_destination(path)
    weights = weights | {_DATA + k: torch.tensor(v, device="cpu") for k, v in arrays.items()}
    # Copies, because safetensors refuses tensors that share memory, as tied weights do.
    blob = safetensors.torch.save({k: v.cpu().contiguous().clone() for k, v in weights.items()})
    header: dict[str, JsonValue] = {
        "hgzoo_format": FORMAT_VERSION,
        "weights_sha256": hashlib.sha256(blob).hexdigest(),
    }
    text = json.dumps(header | description.model_dump(), indent=2) + "\n"

    # Weights are named by their hash, so replacing the description switches models in one step.
    file = _weights_file(folder, header)
    with writing(f"the model to {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(file, blob)
        write_atomically(folder / _DESCRIPTION, text.encode())
    if earlier and earlier != file:
        earlier.unlink(missing_ok=True)


def open_model(
    path: str | os.PathLike[str], device: str
) -> tuple["Estimator", Description, dict[str, NDArray[Any]]]:
    """The fitted model, its description, and the arrays that a Predictor saved with it."""
    folder = user_path(path)
    header = _read_header(folder)
    saved, file = _describe(folder, header), _weights_file(folder, header)
    for kind, name in {"model": saved.model, "task": saved.task}.items():
        if name not in registered(kind):
            raise InputError(
                f"{path} holds the {kind} {name!r}, which is not registered; "
                "install its package, or pass its file to hgzoo.load_plugin"
            )
    try:
        blob = file.read_bytes()
    except OSError as error:
        raise InputError(f"the model in {folder} is incomplete: {error}") from None
    if hashlib.sha256(blob).hexdigest() != header.get("weights_sha256"):
        raise InputError(f"{file} is damaged, or belongs to another model")
    weights = safetensors.torch.load(blob)
    names = [name for name in weights if name.startswith(_DATA)]
    arrays = {name.removeprefix(_DATA): weights.pop(name).numpy() for name in names}
    return model_class(saved.model)._restore(saved, weights, device), saved, arrays


def _describe(folder: Path, header: dict[str, JsonValue]) -> Description:
    if header["hgzoo_format"] not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{folder} has format {header['hgzoo_format']!r}, and this hgzoo reads formats 1 to "
            f"{FORMAT_VERSION}; upgrade hgzoo"
        )
    try:
        return Description.model_validate(header)
    except ValidationError as error:
        raise InputError(f"the model in {folder} is incomplete: {error}") from None


def _weights_file(folder: Path, header: dict[str, JsonValue]) -> Path:
    digits = re.sub(r"[^0-9a-f]", "", str(header.get("weights_sha256")))  # never a path
    return folder / f"weights-{digits[:16]}.safetensors"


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
