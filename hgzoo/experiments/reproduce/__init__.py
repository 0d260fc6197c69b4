"""What an experiment's file may say, and the runs that it asks for."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, Unpack

from pydantic import BaseModel

from hgzoo.errors import InputError
from hgzoo.experiments.config import Config
from hgzoo.experiments.plan import Choices, Datasets, Models, Request, Run
from hgzoo.experiments.sweeps import ABLATION, Sweep
from hgzoo.registry import list_datasets, list_models
from hgzoo.registry.config_files import FOLDER
from hgzoo.registry.names import resolve
from hgzoo.registry.presets import choose


class Panel(BaseModel, extra="forbid"):
    """A table or a plot, over every combination of its lists."""

    title: str = ""
    kind: Literal["table", "lines", "heatmap", "embeddings", "views"] = "table"
    models: list[str]
    datasets: list[str]
    protocols: dict[str, str] = {}  #: By column name; by default each dataset's own.
    variants: dict[str, dict[str, Any]] = {}  #: Parameters, by row name.
    sweep: dict[str, list[Any]] = {}  #: One parameter for lines, and two for a heatmap.
    #: By row, then column: the paper's mean. By default it is the one in the model's presets.
    quoted: dict[str, dict[str, float]] = {}
    mean: bool = False  #: Adds a column of means.


class Experiment(BaseModel, extra="forbid"):
    """A table or a figure of a paper, as its file in ``zoo_configs/experiments`` declares it."""

    title: str
    source: str
    runs: int
    slow_runs: int = 3
    slow: dict[str, list[str]] = {}  #: By dataset, the models that get only ``slow_runs``.
    development: bool  #: Presets were chosen on the development fifth, so it is left out.
    columns: int = 2  #: Of plots in the figure.
    panels: list[Panel]


@dataclass(frozen=True)
class Point:
    """One cell of a table, or one mark of a plot."""

    model: str
    dataset: str
    protocol: str  #: The column's name, if protocols make the columns.
    variant: str
    runs: list[Run]


@cache
def experiments() -> dict[str, Experiment]:
    files = (FOLDER / "experiments").glob("*.toml")
    ordered = sorted(files, key=lambda file: (file.stem.rstrip("0123456789"), len(file.stem), file))
    return {f.stem: Experiment(**tomllib.loads(f.read_text(encoding="utf-8"))) for f in ordered}


def plan(
    name: str,
    models: Models = "all",
    datasets: Datasets = "all",
    runs: int | None = None,
    seed: int = 0,
    **choices: Unpack[Choices],
) -> list[tuple[Panel, list[Point]]]:
    """The panels that have any of ``models`` on any of ``datasets``."""
    experiment = experiments()[resolve(name, experiments(), "experiment")]
    declared = [
        (
            panel,
            choose(panel.models, list_models(), "model"),
            choose(panel.datasets, list_datasets(), "dataset"),
        )
        for panel in experiment.panels
    ]
    models = choose(models, [model for _, own, _ in declared for model in own], "model")
    datasets = choose(datasets, [dataset for *_, own in declared for dataset in own], "dataset")
    # A config need not apply to every panel, so it is checked once for them all.
    choices["config"] = Config.of(choices.get("config"), models, datasets)
    planned = []
    for panel, own_models, own_datasets in declared:
        rows, columns = (
            [m for m in own_models if m in models],
            [d for d in own_datasets if d in datasets],
        )
        if not (rows and columns):
            continue
        points: list[Point] = []
        for label, protocol in panel.protocols.items() or [("", None)]:
            request = Request(rows, columns, **choices | {"protocol": protocol})
            points += _points(experiment, panel, request, label, runs, seed)
        planned.append((panel, points))
    if not planned:
        raise InputError(f"{name} has none of those models on those datasets")
    return planned


def _points(
    experiment: Experiment,
    panel: Panel,
    request: Request,
    protocol: str,
    runs: int | None,
    seed: int,
) -> Iterator[Point]:
    def seeds(model: str, dataset: str) -> range:
        is_slow = model in experiment.slow.get(dataset, [])
        return range(seed, seed + (runs or (experiment.slow_runs if is_slow else experiment.runs)))

    sweep = Sweep(request.models, panel.sweep, variants=panel.variants)
    for problem in request.problems:
        by_model = {model: seeds(model, problem.name) for model in request.models}
        for own in request.points(problem, by_model, sweep):
            variant = own[0].variation.values.get(ABLATION, "")
            yield Point(own[0].model.name, problem.name, protocol, variant, own)
