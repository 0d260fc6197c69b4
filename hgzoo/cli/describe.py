"""``hgzoo models`` and ``hgzoo datasets``."""

import inspect

import click

from hgzoo.names import resolve


@click.command()
@click.argument("name", required=False)
def models(name: str | None) -> None:
    """List the models, or describe one."""
    from hgzoo import presets
    from hgzoo.cli.display import console, plain_table
    from hgzoo.data import list_datasets
    from hgzoo.estimators.parameters import parameter_notes
    from hgzoo.registry import list_models, model_class

    screen = console()
    if name is None:
        table = plain_table("Model", "Kind", "What it is")
        for model in map(model_class, list_models()):
            table.add_row(model.name, model.kind, (inspect.getdoc(model) or "").partition("\n")[0])
        screen.print(table, *_groups("model"), sep="\n")
        return

    model = model_class(name)
    screen.print(f"{model.name} ({model.kind})", style="bold")
    if model.paper:
        screen.print(str(model.paper))
    for paragraph in (inspect.getdoc(model) or "").split("\n\n"):
        screen.print("\n" + " ".join(paragraph.replace("``", "").split()))
    table, notes = plain_table("Parameter", "Default", "Meaning"), parameter_notes(model)
    for key, default in model().get_params().items():
        table.add_row(key, str(default), notes.get(key, ""))
    screen.print("", table)
    for preset in presets.PRESETS:
        general = presets.preset_table(model.name, preset, None)
        for dataset in [None, *list_datasets()]:
            values = presets.preset_table(model.name, preset, dataset)
            if values and (dataset is None or values != general):
                source = values.pop("source")
                listed = ", ".join(f"{key}={value}" for key, value in values.items())
                screen.print(f"\nPreset {preset} on {dataset or 'any dataset'}: {listed}\n{source}")


@click.command()
@click.argument("name", required=False)
def datasets(name: str | None) -> None:
    """List the datasets, or describe one."""
    from hgzoo.cli.display import console, plain_table
    from hgzoo.data import CATALOGUE, load_dataset

    if name is None:
        table = plain_table("Dataset", "What it is")
        for key, entry in CATALOGUE.items():
            table.add_row(key, entry.summary)
        console().print(table, *_groups("dataset"), sep="\n")
        return

    name = resolve(name, CATALOGUE, "dataset")
    entry, table = CATALOGUE[name], plain_table("Dataset", name)
    table.add_row("What it is", entry.summary)
    table.add_row("Protocol", entry.protocol)
    table.add_row("Quirks", entry.quirks)
    table.add_row("Source", entry.source)
    table.add_row("Cite", entry.citation)
    try:
        for statistic, value in load_dataset(name).statistics().items():
            table.add_row(statistic.replace("_", " ").capitalize(), f"{value:,}")
    finally:  # the rows above need no download
        console().print(table)


def _groups(kind: str) -> list[str]:
    from hgzoo.presets import groups

    return [f"\nGroup {group}: {', '.join(names)}" for group, names in groups(kind).items()]
