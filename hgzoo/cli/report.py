"""``hgzoo report``."""

import click

from hgzoo.cli import options
from hgzoo.cli.output import emit


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--models", multiple=True, default=["all"], help="The rows, in this order.")
@click.option(
    "--dataset", "datasets", multiple=True, default=["all"], help="The datasets, likewise."
)
@options.formats(
    "latex", "markdown", "csv", "bibtex", "html", help="Print this one, and write no file."
)
def report(
    folder: str, models: tuple[str, ...], datasets: tuple[str, ...], form: str | None
) -> None:
    """Write tables, references and a page for the runs in DIR."""
    from hgzoo.cli.terminal import say
    from hgzoo.reports.folder import Report

    made = Report(folder, models, datasets)
    if made.outdated:
        say(
            f"Left out {made.outdated} runs with earlier parameters, data or source. To compare "
            "values of a parameter, run bench with --sweep."
        )
    if form:
        emit(made.text(form))
    else:
        click.echo("\n".join(map(str, made.write())))
