"""The commands that answer from a saved model, each by the Predictor's method of its name."""

from typing import Any

import click

from hgzoo.cli import options
from hgzoo.cli.file_options import own_files
from hgzoo.cli.flags import with_flags
from hgzoo.cli.output import emit


def _command(name: str, meaning: str, *own: options.Decorator) -> click.Command:
    @click.command(name, help=meaning)
    @click.argument("path")
    @options.together(*own)
    @own_files(training=False, required=True)
    @click.option(
        "--join/--no-join",
        default=None,
        show_default="join, unless the data speaks against it",
        help="Whether the ids mean what those of the fit did, or the hypergraph is unrelated.",
    )
    @click.option(
        "--join-by-members", is_flag=True, help="Know hyperedges by their members, not their ids."
    )
    @options.device
    @options.plugin
    @options.formats("csv", "json", default="csv", help="json never alters an id.")
    def command(path: str, files: dict[str, Any], device: str, form: str, **asked: Any) -> None:
        from hgzoo.cli.terminal import say
        from hgzoo.predictor import Predictor
        from hgzoo.reports.plain import to_csv

        if asked.pop("join_by_members"):
            if asked["join"] is not None:
                raise click.UsageError("--join-by-members takes the place of --join and --no-join")
            asked["join"] = "members"
        predictor = Predictor.load(path, device)
        data = predictor.read(**files)
        frame = getattr(predictor, name)(data, **asked)
        for note in data.notes:
            say(with_flags(note))
        text = (
            to_csv(frame)
            if form == "csv"
            else frame.to_json(orient="records", double_precision=7) + "\n"
        )
        emit(text)

    return command


predict = _command(
    "predict",
    "Print each label or value, from the model saved at PATH.",
    click.option("--probabilities", is_flag=True, help="Add a column for each class."),
    click.option(
        "--interval", type=float, metavar="SHARE", help="Add a range that holds this share."
    ),
    click.option(
        "--balanced/--no-balanced",
        default=None,
        show_default="as at the fit",
        help="Decide as if all classes were equally common.",
    ),
)
explain = _command(
    "explain",
    "Print what spoke for a node's label, by the model saved at PATH.",
    click.option("--node", metavar="ID", required=True, help="The node to explain."),
    options.count("--top", 1, "How many of each kind.", default=5),
)
embed = _command("embed", "Print each node's embedding, from the model saved at PATH.")
cluster = _command(
    "cluster",
    "Print each node's cluster, from the embeddings of the model saved at PATH.",
    options.count("--clusters", 2, "How many.", show_default="as many as it finds"),
)
score = _command(
    "score",
    "Print how likely each candidate group is a hyperedge, by the model saved at PATH.",
    click.option("--candidates", metavar="FILE", required=True, help="In any form of hyperedges."),
)
suggest = _command(
    "suggest",
    "Print the likeliest nodes to add to a group, by the model saved at PATH.",
    click.option(
        "--group",
        metavar="ID",
        multiple=True,
        callback=lambda _, __, ids: list(ids) if ids[1:] else next(iter(ids), None),
        help="One of the hyperedges. May be repeated.",
    ),
    click.option("--all-groups", is_flag=True, help="Each of the hyperedges."),
    click.option("--groups", metavar="FILE", help="Groups of your own, in any form of hyperedges."),
    click.option("--member", "members", metavar="ID", multiple=True, help="May be repeated."),
    options.count("--top", 1, "How many for each group.", default=10),
)
