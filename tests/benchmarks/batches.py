"""Mini-batches against full batch on CA-DBLP's published splits.

python -m tests.benchmarks.batches [--device cuda] [--runs N] [MODEL ...]
"""

import click

import hgzoo
from hgzoo.estimators import MiniBatchEstimator
from hgzoo.registry import model_class
from tests.benchmarks.scoring import row

BATCH_SIZE, BATCHES = 512, 4  # of the 1,740 training nodes


@click.command()
@click.argument("names", nargs=-1)
@click.option("--runs", default=2)
@click.option("--device", default="cpu")
def main(names, runs, device):
    """Both take the same number of steps."""
    able = [
        name for name in hgzoo.list_models() if issubclass(model_class(name), MiniBatchEstimator)
    ]
    row("model", "full batch (%)", "batches (%)", "difference", "full batch (s)", "batches (s)")
    for name in names or able:
        batched = {"batch_size": BATCH_SIZE, "epochs": model_class(name)().epochs // BATCHES}
        whole, parts = (
            hgzoo.bench(name, "ca-dblp", runs=runs, params=params, device=device).mean(
                numeric_only=True
            )
            for params in ({}, batched)
        )
        scores = [f"{100 * run.accuracy:.1f}" for run in (whole, parts)]
        gap = f"{100 * (parts.accuracy - whole.accuracy):+.1f}"
        row(name, *scores, gap, *(f"{run.fit_seconds:.0f}" for run in (whole, parts)))


if __name__ == "__main__":
    main()
