"""The record of one run: what was asked, and what came of it. Every table is made from these."""

import json
import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd
from pydantic import BaseModel, Field, JsonValue, model_validator

from hgzoo.data.perturbations import PERTURBATIONS
from hgzoo.experiments.sources import digest
from hgzoo.registry import (
    CATALOGUE,
    DEFAULT_TASK,
    Paper,
    find_task,
    list_datasets,
    list_models,
    model_class,
)
from hgzoo.registry.factory import title_of
from hgzoo.tasks.metrics import Metric, TableStyle

FORMAT_VERSION = 2
OK, PLANNED = "ok", "planned"


class Record(BaseModel, frozen=True, protected_namespaces=()):  # it has a model_title
    """A run, before it starts or after it has ended. docs/experiments.md lists its fields."""

    hgzoo_format: int = FORMAT_VERSION
    task: str = Field(DEFAULT_TASK, pattern=r"^[\w-]+$")  # it is part of a file's name
    style: TableStyle
    model: str
    dataset: str
    protocol: str
    seed: int
    params: dict[str, JsonValue]  #: All but the seed.
    axes: tuple[str, ...] = ()  #: In a sweep, the parameters and perturbations that it varies.
    varied: dict[str, JsonValue] = {}  #: This run's values, on those axes that its model has.
    settings_fingerprint: str = ""  #: In a sweep, of the preset and the parameters that were given.
    source_fingerprint: str
    data_fingerprint: str
    split_fingerprint: str
    #: Of the nodes or hyperedges that tuning read, and that are therefore not scored.
    searched_fingerprint: str = ""
    num_searched: int = 0
    file: str | None = None  #: That the dataset is named after; once stored, from the folder.
    papers: list[Paper] = []  #: Of the model and the dataset.
    model_title: str = ""  #: How a paper would write the name; likewise for the dataset.
    dataset_title: str = ""

    status: str = PLANNED  #: Then ``ok``, or why not.
    scores: dict[str, float] = {}  #: By the keys of the metrics.
    fit_seconds: float | None = None
    epoch_seconds: float | None = None  #: The median.
    predict_seconds: float | None = None  #: For every node, or other item.
    num_parameters: int | None = None  #: Trained by gradient descent, and used in predicting.
    fit_memory_bytes: int | None = None  #: The most that the run added to its process, or its GPU.
    peak_memory_bytes: int | None = None  #: Of the whole process.
    was_stopped: bool = False  #: By a callback, so that it can stand for no other run.
    versions: dict[str, str] = {}
    finished: datetime | None = None
    loss: list[float] = []  #: By epoch.
    val_accuracy: list[float] = []  #: The task's validation score by epoch, if that chose one.

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """It stored no style and no titles, and its tasks are all among those shipped."""
        if "style" in fields:
            return fields
        model, dataset = fields.get("model"), fields.get("dataset")
        return {
            "style": find_task(fields.get("task", DEFAULT_TASK)).style,
            "model_title": title_of(model_class(model)) if model in list_models() else "",
            "dataset_title": CATALOGUE[dataset].title if dataset in list_datasets() else "",
        } | fields

    @cached_property
    def setup(self) -> str:
        """The same for runs that may be averaged: they differ in seed and split alone."""
        names = self.task, self.model, self.dataset, self.protocol
        parts: list[Any] = [names, self.params, self.source_fingerprint, self.data_fingerprint]
        if self.searched_fingerprint:
            parts.append(self.searched_fingerprint)
        if self.axes:
            parts.append([self.axes, self.varied, self.settings_fingerprint])
        return digest(json.dumps(parts, sort_keys=True).encode())

    @cached_property
    def key(self) -> str:
        """The same for runs of which one may stand for the other."""
        return digest(f"{self.setup} {self.seed} {self.split_fingerprint}".encode())

    @property
    def perturbations(self) -> dict[str, Any]:
        """By name, the level of each that is above zero."""
        return {name: own for name, own in self.varied.items() if name in PERTURBATIONS and own}

    @property
    def name(self) -> str:
        """Such as ``hgnn/cora/num_layers=4/seed-0``, which can serve as the path of its logs."""
        varied = (f"{key}={as_text(value)}" for key, value in self.varied.items())
        parts = self.model, self.dataset, *varied, f"seed-{self.seed}"
        return "/".join(re.sub(r"[^\w=+.-]|^\.", "_", part) for part in parts)

    @property
    def metric(self) -> Metric:
        """The one that ranks models and tunes them."""
        return self.style.metrics[0]

    @property
    def score(self) -> float:
        """Under that metric."""
        return self.scores[self.metric.key]

    def changed(self, **fields: Any) -> "Record":
        """With other ``fields``, and so perhaps another ``setup`` and ``key``."""
        return Record.model_validate(dict(self) | fields)

    def ended(self, status: str = OK, **measured: Any) -> "Record":
        """With its outcome."""
        update = {"status": status, "finished": datetime.now().astimezone(), **measured}
        return self.model_copy(update=update)

    def row(self) -> dict[str, Any]:
        """Its outcome as columns; a failed run has NaN for numbers."""
        scores = {m.key: self.scores.get(m.key, math.nan) for m in self.style.metrics}
        seconds = math.nan if self.fit_seconds is None else self.fit_seconds
        return {"status": self.status, **scores, "fit_seconds": seconds}


#: Is told a grid's records at the start, and again with each that ends and whether it was stored.
OnProgress = Callable[[list[Record], Record | None, bool], object]

COSTS = ("num_parameters", "epoch_seconds", "predict_seconds", "fit_memory_bytes")


def as_text(value: JsonValue) -> str:
    """A varied ``value`` as the command line takes it."""
    if isinstance(value, float):
        return f"{value:.10g}"
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def to_frame(records: list[Record], first_seed: int, efficiency: bool = False) -> pd.DataFrame:
    """A row for each run that has ended, with the ``COSTS`` on request. They are of one task."""
    frame = tabulate(
        records,
        lambda r: {"model": r.model, "dataset": r.dataset, "run": r.seed - first_seed},
        lambda r: {key: getattr(r, key) for key in COSTS if efficiency},
    )
    return frame[frame["status"] != PLANNED].reset_index(drop=True)


Cells = Callable[[Record], dict[str, Any]]


def tabulate(records: list[Record], first: Cells, last: Cells) -> pd.DataFrame:
    """For each record: the ``first`` cells, what was varied, the outcome, and the ``last``."""
    frame = pd.DataFrame([first(r) | r.row() | last(r) for r in records])
    axes = dict.fromkeys(axis for record in records for axis in record.axes)
    for place, axis in enumerate(axes, start=len(first(records[0]))):
        name = f"param_{axis}" if axis in frame else axis
        values = pd.Series([record.varied.get(axis) for record in records], dtype=object)
        # Beside a gap, pandas would make floats of whole numbers.
        frame.insert(place, name, values if values.isna().any() else values.infer_objects())
    return frame
