"""Options that several commands take."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import click

from hgzoo.errors import PluginError, PluginWarning

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _settings(
    ctx: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> dict[str, str]:
    pairs = [item.partition("=") for item in items]
    for key, equals, _ in pairs:
        if not equals:
            raise click.BadParameter(f"{key!r} is not {option.metavar}")
    return {key.strip(): value.strip() for key, _, value in pairs}


def _lists(ctx: click.Context, option: click.Parameter, items: tuple[str, ...]) -> dict[str, str]:
    """The values of a name that is given twice are joined."""
    lists: dict[str, list[str]] = {}
    for item in items:
        [(name, values)] = _settings(ctx, option, (item,)).items()
        lists.setdefault(name, []).append(values)
    return {name: ",".join(values) for name, values in lists.items()}


def _load_plugins(ctx: click.Context, option: click.Parameter, paths: tuple[str, ...]) -> None:
    if not paths or ctx.resilient_parsing:
        return
    from hgzoo.registry.plugins import load_plugin

    for path in paths:
        try:
            load_plugin(path)
        except PluginError as error:
            warnings.warn(str(error), PluginWarning, stacklevel=1)


def settings(metavar: str, meaning: str) -> Decorator:
    return click.option(
        "--set", "params", multiple=True, callback=_settings, metavar=metavar, help=meaning
    )


def workers_for(request: dict[str, Any]) -> AbstractContextManager[None]:
    """Starts a worker that the request will need, so that it loads torch while the command does."""
    from hgzoo.experiments.executors.worker import keep_workers

    return keep_workers(start=request["scheduler"] is None and request["jobs"] != 0)


def formats(*names: str, **details: Any) -> Decorator:
    return click.option(
        "--format", "form", type=click.Choice(names, case_sensitive=False), **details
    )


plugin = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE",
    callback=_load_plugins,
    expose_value=False,
    help="A Python file that registers models, datasets or tasks. May be repeated.",
)

device = click.option("--device", default="cpu", help="cpu, cuda or cuda:N.")

task = click.option(
    "--task",
    metavar="NAME",
    help="classification, regression, multi-label, clustering, hyperedge-prediction or a plugin's.",
    show_default="the dataset's own; classification for files",
)

protocol = click.option(
    "--protocol",
    help="per-class:K, per-class:K/VAL, ratio:TRAIN, ratio:TRAIN/VAL, folds:K or published. "
    "With inductive- before it, training does not see the test nodes.",
    show_default="the dataset's own; ratio:0.6/0.2 for hyperedges",
)

#: The other fields of ``hgzoo.experiments.plan.Choices``.
setup = together(
    click.option(
        "--preset",
        type=click.Choice(["default", "paper", "none"], case_sensitive=False),
        default="default",
        help="Tuned and quick, the published settings, or the class defaults.",
    ),
    click.option("--config", metavar="FILE", help="A TOML file of parameters, as tune writes."),
    settings(
        "[MODEL.]KEY=VALUE", "A parameter of one model, or of all that have it. May be repeated."
    ),
    device,
)

sweeps = together(
    click.option(
        "--sweep",
        multiple=True,
        callback=_lists,
        metavar="[MODEL.]KEY=V1,V2",
        help="Run at each of these values of a parameter. Repeat it for every combination.",
    ),
    click.option(
        "--perturb",
        multiple=True,
        callback=_lists,
        metavar="NAME=L1,L2",
        help="Likewise at levels of feature-mask, feature-noise, membership-drop, membership-add, "
        "label-drop or label-noise.",
    ),
)

jobs = click.option(
    "--jobs",
    type=click.IntRange(min=0),
    help="Runs at once. With 0 they run in this process, for a debugger.",
    show_default="the cores available; 1 on a GPU",
)

#: The fields of ``hgzoo.experiments.runner.Resources``, but for ``out``.
resources = together(
    jobs,
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="End a run that takes longer, and mark its cell.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
)

datasets = click.option(
    "--dataset", "datasets", multiple=True, show_default="cora", help="Names or groups, or all."
)


def count(flag: str, least: int, meaning: str, **details: Any) -> Decorator:
    """An option for a whole number from ``least`` up."""
    return click.option(flag, type=click.IntRange(min=least), help=meaning, **details)
