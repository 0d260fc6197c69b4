"""``hgzoo fit``."""

import sys
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from hgzoo.cli import options
from hgzoo.cli.files import describe, own_files

if TYPE_CHECKING:
    from hgzoo.estimators import Estimator
    from hgzoo.own.reading import OwnData


@click.command()
@own_files(training=True, required=True)
@click.option("--save", metavar="PATH", required=True, help="The folder for the fitted model.")
@options.task
@click.option("--model", "name", metavar="NAME", show_default="auto; gmi if no label is used")
@click.option("--folds", type=click.IntRange(min=0), default=5, help="Of the estimate; 0 skips it.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.option("--presets-of", metavar="DATASET", help="Start from the parameters for this dataset.")
@options.setup
@options.plugin
@options.jobs
def fit(
    files: dict[str, Any],
    save: str,
    task: str,
    name: str | None,
    folds: int,
    seed: int,
    presets_of: str | None,
    preset: str,
    config: str | None,
    params: dict[str, str],
    device: str,
    jobs: int | None,
) -> None:
    """Train a model on your files, and estimate how well it does."""
    from rich.progress import Progress

    from hgzoo.cli.terminal import console, say
    from hgzoo.estimators.storage import check_destination
    from hgzoo.experiments.attempt import run_conditions
    from hgzoo.experiments.records import CLASSIFICATION, HYPEREDGES
    from hgzoo.experiments.settings import Config, by_model
    from hgzoo.experiments.tasks import TASKS
    from hgzoo.own.reading import read
    from hgzoo.predictor import DEFAULT, DEFAULT_WITHOUT_LABELS, Predictor
    from hgzoo.registry import model_class

    if folds == 1:
        raise click.BadParameter("one fold leaves nothing to train on", param_hint="--folds")
    check_destination(save)
    data = read(**files)
    if task != CLASSIFICATION:
        data = replace(data, labels=None)
    name = model_class(name or (DEFAULT if data.classes else DEFAULT_WITHOUT_LABELS)).name
    TASKS[task].check(name)
    values = {"device": device} | Config(config).values(name, data.name)
    values |= by_model(params, [name])[name]
    predictor = Predictor(name, dataset=presets_of, preset=preset, seed=seed, **values)
    describe(data)

    screen = console(stderr=True)
    with (
        Progress(console=screen, transient=True, disable=not screen.is_interactive) as bar,
        run_conditions(predictor.model),
    ):
        line = bar.add_task(f"Fitting {name}", total=None)
        train = predictor.fit_hyperedges if task == HYPEREDGES else predictor.fit
        train(data, on_epoch=lambda e: bar.update(line, completed=e.number, total=e.total))
    predictor.save(save)
    say(f"Saved {name} to {save}.")
    if folds and data.classes:
        _estimate(predictor.model, data, folds, jobs)
    elif folds and task == HYPEREDGES:
        _held_out(predictor.model, data, folds, jobs)


def _held_out(fitted: "Estimator", data: "OwnData", runs: int, jobs: int | None) -> None:
    from hgzoo.cli.display import follow, print_results
    from hgzoo.experiments.grid import Request
    from hgzoo.experiments.records import HYPEREDGES, OK
    from hgzoo.experiments.runner import Resources, execute

    params = fitted.get_params()
    seed = params.pop("seed")
    grid = Request(fitted.name, data.dataset, task=HYPEREDGES, params=params).grid(runs, seed)
    records = [run.record for run in grid]
    with closing(execute(grid, Resources(jobs))) as ended:
        follow(ended, records, table=False, log=False)
    print_results(records, seed, "table")
    if any(record.status != OK for record in records):
        sys.exit(1)


def _estimate(fitted: "Estimator", data: "OwnData", folds: int, jobs: int | None) -> None:
    from hgzoo.cli.display import follow, print_tables
    from hgzoo.cli.terminal import say
    from hgzoo.experiments.estimate import Estimate, verdict
    from hgzoo.experiments.records import OK
    from hgzoo.experiments.runner import Resources, execute
    from hgzoo.reports.tables import Entry, Table, percent

    estimate = Estimate.plan(type(fitted)(**fitted.get_params()), data, folds)
    if not estimate.runs:
        say("Accuracy cannot be estimated: no class has two labels.")
        return
    records = [run.record for run in estimate.runs]
    with closing(execute(estimate.runs, Resources(jobs))) as ended:
        follow(ended, records, table=False, log=False)
    scores, count = estimate.scores(records), len(estimate.guesses)
    rows = [[Entry(row), percent(own)] for row, own in scores.items()]
    title = (
        f"Cross-validation on {estimate.held:,} known labels, "
        f"mean ± standard deviation of {count} folds"
    )
    failed = any(record.status != OK for record in records)
    note = "" if failed else verdict(*list(scores.values())[:2])
    print_tables([Table(title, ["Model", "Accuracy (%)"], rows, note)], "table")
    if failed:
        sys.exit(1)
