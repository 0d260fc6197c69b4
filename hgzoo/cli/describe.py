"""``hgzoo models`` and ``hgzoo datasets``."""

import inspect

import click

from hgzoo.cli import options
from hgzoo.reports.text import one_line


@click.command()
@click.argument("name", required=False)
@options.plugin
def models(name: str | None) -> None:
    """List the models, or describe one."""
    from hgzoo.cli.terminal import console, plain_table
    from hgzoo.registry.summaries import model_summaries

    screen = console()
    if name is None:
        table = plain_table("Model", "Kind", "What it is")
        for row in model_summaries():
            table.add_row(*map(one_line, row))
        screen.print(table, *_groups("model"), sep="\n")
        return

    from hgzoo.registry import list_datasets, model_class, presets
    from hgzoo.registry.parameters import parameter_notes

    model = model_class(name)
    screen.print(f"{model.name} ({model.kind})", style="bold")
    if model.paper:
        screen.print(one_line(str(model.paper)))
    for paragraph in (inspect.getdoc(model) or "").split("\n\n"):
        screen.print("\n" + one_line(paragraph.replace("``", "")))
    table, notes = plain_table("Parameter", "Default", "Meaning"), parameter_notes(model)
    for key, default in model().get_params().items():
        table.add_row(key, str(default), notes.get(key, ""))
    screen.print("", table)
    if model.search_space:
        space = ", ".join(f"{key}={values}" for key, values in model.search_space.items())
        screen.print(f"\nSearch space: {space}")
    for preset in (*presets.PRESETS, *presets.PROTOCOLS):
        general = presets.preset_table(model, preset, None)
        for dataset in [None, *list_datasets()]:
            values = presets.preset_table(model, preset, dataset)
            if values and (dataset is None or values != general):
                source = values.pop("source")
                listed = ", ".join(f"{key}={value}" for key, value in values.items())
                screen.print(f"\nPreset {preset} on {dataset or 'any dataset'}: {listed}\n{source}")


@click.command()
@click.argument("name", required=False)
@options.plugin
def datasets(name: str | None) -> None:
    """List the datasets, or describe one."""
    from hgzoo.cli.terminal import console, plain_table
    from hgzoo.registry.summaries import dataset_summaries

    if name is None:
        table = plain_table("Dataset", "What it is")
        for key, summary in dataset_summaries().items():
            table.add_row(key, one_line(summary))
        console().print(table, *_groups("dataset"), sep="\n")
        return

    from hgzoo.data import load_dataset
    from hgzoo.registry.datasets import catalogue_entry, resolve_dataset

    name = resolve_dataset(name)
    entry, table = catalogue_entry(name), plain_table("Dataset", name)
    facts = {"What it is": entry.summary, "Quirks": entry.quirks, "Source": entry.source}
    for label, text in [*facts.items(), *(("Cite", str(paper)) for paper in entry.papers)]:
        if text:
            table.add_row(label, one_line(text))
    try:
        data = load_dataset(name)
        table.add_row("Level", data.level)
        table.add_row("Protocol", one_line(data.protocol))
        for statistic, value in data.statistics().items():
            table.add_row(statistic.replace("_", " ").capitalize(), f"{value:,}")
    finally:  # the rows above need no download
        console().print(table)


def _groups(kind: str) -> list[str]:
    from hgzoo.registry.config_files import groups

    return [f"\nGroup {group}: {', '.join(names)}" for group, names in groups(kind).items()]
