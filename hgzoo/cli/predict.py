"""``hgzoo predict`` and ``hgzoo embed``."""

from typing import Any

import click

from hgzoo.cli import options
from hgzoo.cli.files import own_files


def _command(name: str, meaning: str) -> click.Command:
    @click.command(name, help=meaning)
    @click.argument("path")
    @own_files(training=False, required=True)
    @options.device
    @options.plugin
    @options.formats("csv", "json", default="csv", help="json never alters an id.")
    def command(path: str, files: dict[str, Any], device: str, form: str) -> None:
        from hgzoo.cli.terminal import say
        from hgzoo.predictor import Predictor
        from hgzoo.reports.plain import to_csv

        predictor = Predictor.load(path, device)
        data = predictor.read(**files)
        frame = getattr(predictor, name)(data)
        for note in data.notes:
            say(note)
        text = (
            to_csv(frame)
            if form == "csv"
            else frame.to_json(orient="records", double_precision=7) + "\n"
        )
        click.echo(text.encode(errors="replace"), nl=False)  # UTF-8 in any locale

    return command


predict = _command(
    "predict", "Print each node's label and confidence, from the model saved at PATH."
)
embed = _command("embed", "Print each node's embedding, from the model saved at PATH.")
