"""``hgzoo reproduce``."""

import sys
from typing import Any

import click

import hgzoo
from hgzoo.cli import options


@click.command()
@click.argument("name", metavar="[EXPERIMENT]", required=False)
@click.option("--models", multiple=True, default=["all"], help="Only these of its models.")
@click.option("--dataset", "datasets", multiple=True, default=["all"], help="Only these datasets.")
@options.count("--runs", 1, "Seeds a cell.", show_default="its own")
@options.count("--seed", 0, "The first seed.", default=0)
@options.setup
@options.resources
@click.option("--out", metavar="DIR", default="reproduced", help="Keeps each run, and the figure.")
@options.formats("table", "markdown", "latex", default="table")
def reproduce(name: str | None, form: str, **request: Any) -> None:
    """Rerun the leaderboard or a paper's table or figure, or list them."""
    from hgzoo.cli.display import Monitor, print_tables
    from hgzoo.cli.terminal import console, plain_table, resumable
    from hgzoo.experiments.reproduce import experiments

    if name is None:
        table = plain_table("Experiment", "What it is")
        for key, experiment in experiments().items():
            table.add_row(key, experiment.title)
        console().print(table)
        return
    with resumable(), Monitor(request["jobs"]) as monitor:
        tables, files = hgzoo.reproduce(
            name, **request, on_progress=monitor, as_in_papers=form == "latex"
        )
    if tables:
        print_tables(tables, form)
    else:
        click.echo("\n".join(map(str, files)))
    sys.exit(monitor.status)
