"""``hgzoo bench``."""

import sys
from typing import Any

import click

import hgzoo
from hgzoo.cli import options
from hgzoo.cli.file_options import datasets_from, own_files

_FORMATS = "csv and json list every run; the others summarise."


@click.command()
@click.option(
    "--models", multiple=True, default=["all"], help="Names or groups, separated by commas, or all."
)
@options.datasets
@options.count("--runs", 1, "Splits per model.", default=5)
@options.count("--seed", 0, "Run r uses this seed plus r.", default=0)
@options.task
@options.protocol
@options.setup
@options.sweeps
@options.plugin
@own_files(training=True, required=False)
@options.resources
@click.option("--out", metavar="DIR", help="Keep each run here, and repeat none that it holds.")
@click.option("--figure", metavar="FILE", help="Draw the sweep to this .png, .pdf or .svg file.")
@click.option("--efficiency", is_flag=True, help="Add parameters, times and memory.")
@options.formats("table", "csv", "json", "markdown", "latex", default="table", help=_FORMATS)
def bench(form: str, figure: str | None, **request: Any) -> None:
    """Fit models on the same splits and print their scores."""
    if figure is not None:
        _check_figure(figure, request)
    with options.workers_for(request):
        from hgzoo.cli.display import Monitor, print_results

        request["datasets"] = datasets_from(request)
        try:
            with Monitor(request["jobs"], table=True) as monitor:
                hgzoo.bench(**request, on_progress=monitor)
            status = monitor.status
        except KeyboardInterrupt:
            done, status = sum(record.finished is not None for record in monitor.records), 130
            click.echo(f"Interrupted after {done} of {len(monitor.records)} runs.", err=True)
    if monitor.records:
        print_results(monitor.records, request["seed"], form, request["efficiency"])
        if figure is not None and status != 130:
            from hgzoo.reports.curves import save_curves  # Matplotlib is slow to import

            save_curves(monitor.records, figure)
    sys.exit(status)


def _check_figure(figure: str, request: dict[str, Any]) -> None:
    """Before the runs, so that none is done in vain."""
    from hgzoo.data.io.paths import check_writable, user_path

    if not (request["sweep"] or request["perturb"]):
        raise click.UsageError("--figure draws a --sweep or a --perturb, and there is neither")
    if (file := user_path(figure)).suffix.lower() not in (".png", ".pdf", ".svg") or file.is_dir():
        raise click.UsageError(f"--figure takes a file that ends in .png, .pdf or .svg: {figure}")
    check_writable(file.parent, f"a figure to {file}")
