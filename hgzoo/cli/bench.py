"""``hgzoo bench``."""

import sys
from typing import Any

import click


def _settings(
    ctx: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> dict[str, str]:
    pairs = [item.partition("=") for item in items]
    for key, equals, _ in pairs:
        if not equals:
            raise click.BadParameter(f"{key!r} is not KEY=VALUE or MODEL.KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in pairs}


@click.command(context_settings={"show_default": True})
@click.option(
    "--models", multiple=True, default=["all"], help="Names or groups, separated by commas, or all."
)
@click.option("--dataset", "datasets", multiple=True, default=["cora"], help="Likewise.")
@click.option(
    "--protocol",
    help="per-class:K, ratio:TRAIN, ratio:TRAIN/VAL or published.",
    show_default="the dataset's own",
)
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"], case_sensitive=False),
    default="default",
    help="Tuned and quick, or the published settings.",
)
@click.option("--runs", type=click.IntRange(min=1), default=5, help="Splits per model.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Run r uses this seed plus r.")
@click.option(
    "--set",
    "params",
    multiple=True,
    callback=_settings,
    metavar="[MODEL.]KEY=VALUE",
    help="A parameter of one model, or of all that have it. May be repeated.",
)
@click.option("--config", metavar="FILE", help="A TOML file with a table of parameters per model.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Processes.",
    show_default="the cores available; 1 on a GPU",
)
@click.option("--device", default="cpu", help="cpu, cuda or cuda:N.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "markdown", "latex"], case_sensitive=False),
    default="table",
    help="csv and json list every run; the others summarise.",
)
def bench(jobs: int | None, form: str, **request: Any) -> None:
    """Fit models on the same splits and print their scores."""
    from hgzoo.cli.display import print_results, progress
    from hgzoo.experiments import OK, Result, execute, plan

    grid = plan(**request)
    results: dict[int, Result] = {}
    try:
        with progress(grid, results) as report:
            for place, result in execute(grid, jobs):
                results[place] = result
                report(result)
    except KeyboardInterrupt:
        click.echo(f"Interrupted after {len(results)} of {len(grid)} runs.", err=True)
        print_results(grid, results, form)
        sys.exit(130)
    print_results(grid, results, form)
    if any(result.status != OK for result in results.values()):
        sys.exit(1)
