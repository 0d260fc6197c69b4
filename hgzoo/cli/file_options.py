"""The options that name a user's files, and what is said about them."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import hgzoo
from hgzoo.cli.flags import with_flags
from hgzoo.cli.options import Decorator
from hgzoo.data.io.choices import DATE_ORDERS, FORMS, LEVEL_NAMES, LIFTS

if TYPE_CHECKING:
    from hgzoo.data.own_data import OwnData


def _for_files(
    ctx: click.Context, option: click.Parameter, items: tuple[str, ...]
) -> str | dict[str, str] | None:
    """One value for every file, or a ``ROLE=VALUE`` for each of some."""
    pairs = [item.partition("=") for item in items]
    if pairs and all(role and equals for role, equals, _ in pairs):
        return {role: value for role, _, value in pairs}
    if len(items) > 1:
        raise click.BadParameter("give one value, or say whose each is, as in features=VALUE")
    return items[0] if items else None


def _choice(names: tuple[str, ...], meaning: str, **more: Any) -> dict[str, Any]:
    return {"type": click.Choice(names, case_sensitive=False), "help": meaning} | more


_CARRIERS: dict[str, tuple[Any, ...]] = {
    "hyperedges": ("hyperedge", "hyperedge_features"),
    "memberships": ("membership",),
}
_NAMES = {"multiple": True, "metavar": "NAME"}
_TEXTS = {"multiple": True, "metavar": "TEXT"}
_BY_FILE = {"multiple": True, "callback": _for_files}
_FOR_READING: dict[str, dict[str, Any]] = {
    "hyperedges": {
        "metavar": "FILE",
        "help": "Memberships, a hyperedge on each line, or another form. - is standard input.",
    },
    "features": {
        "metavar": "FILE",
        "help": "A table with a row per node: CSV, TSV, xlsx or Parquet.",
    },
    "hyperedge_features": {"metavar": "FILE", "help": "A table with a row per hyperedge."},
    "group_by": _NAMES | {"help": "A feature column whose shared values make the hyperedges."},
    "form": _choice(FORMS, f"Of ambiguous hyperedges: {', '.join(FORMS)}.", metavar="FORM"),
    "transpose": {"is_flag": True, "help": "Exchange the file's nodes and hyperedges."},
    "lift": _choice(LIFTS, "The hyperedges are a plain edge list, to be lifted so."),
    "node_column": {"metavar": "NAME", "show_default": "node or member"},
    "hyperedge_column": {"metavar": "NAME", "show_default": "hyperedge, edge or group"},
    "hypergraph_column": {"metavar": "NAME", "show_default": "hypergraph, if there is one"},
    "weight_column": {"metavar": "NAME", "show_default": "weight, if there is one"},
    "end_columns": {"nargs": 2, "metavar": "NAME NAME", "show_default": "source target"},
    "id_column": {
        "metavar": "NAME",
        "help": "Of features and labels.",
        "show_default": "node, or the first",
    },
    "delimiter": _BY_FILE
    | {"metavar": "[ROLE=]CHAR", "help": "Also tab or space. ROLE: hyperedges, features, labels."},
    "header_row": _BY_FILE | {"metavar": "[ROLE=]N", "help": "Counted from 1; 0 for no header."},
    "decimal": _choice((".", ","), "The decimal mark, where it is ambiguous."),
    "date_order": _choice(DATE_ORDERS, "Of day and month, where it is ambiguous."),
    "encoding": {"metavar": "NAME", "show_default": "UTF-8, UTF-16 or Windows-1252"},
    "missing": _TEXTS | {"help": "A text that stands for an empty cell. May be repeated."},
    "literal": _TEXTS | {"help": "A label or id such as NA that is a name. May be repeated."},
    "allow_mismatch": {"is_flag": True, "help": "Only report tables that hardly match."},
}
_FOR_TRAINING: dict[str, dict[str, Any]] = {
    "labels": {"metavar": "FILE", "help": "Labels, by node, hyperedge, both or hypergraph."},
    "label_column": {"metavar": "NAME", "show_default": "label"},
    "level": _choice(
        LEVEL_NAMES, "What has a label, if the key columns do not say.", metavar="LEVEL"
    ),
    "ignore": _NAMES | {"help": "A column to leave out. May be repeated."},
    "keep": _NAMES | {"help": "One to use, though it seems to give the labels away."},
    "categorical": _NAMES | {"help": "One that holds categories, whatever it looks like."},
    "text": _NAMES | {"help": "One that holds free text."},
}


def own_files(*, training: bool, required: bool) -> Decorator:
    """The command gets them together as ``files``: the arguments of ``hgzoo.read``."""
    specs = _FOR_READING | (_FOR_TRAINING if training else {})

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def gathered(**values: Any) -> Any:
            files = {name: value for name in specs if (value := values.pop(f"read_{name}"))}
            if (files or required) and not files.keys() & {"hyperedges", "features"}:
                raise click.UsageError("give --hyperedges, or --features with --group-by")
            return command(files=files, **values)

        for name, spec in reversed(specs.items()):
            flag = f"--{name.replace('_', '-')}"
            gathered = click.option(flag, f"read_{name}", **spec)(gathered)
        return gathered

    return decorate


def datasets_from(request: dict[str, Any]) -> list[Any]:
    """Takes ``files`` out of the request, and gives their dataset beside any named ones."""
    files, named = request.pop("files"), request["datasets"]
    if not files:
        return list(named or ["cora"])
    data = hgzoo.read(**files, task=request["task"])
    describe(data)
    return [data.dataset, *named]


def describe(data: "OwnData") -> None:
    """Says on standard error what was read."""
    from hgzoo.cli.terminal import say
    from hgzoo.data.io.cells import shorten
    from hgzoo.data.item_ids import hypergraphs_of
    from hgzoo.registry import find_task

    groups, (encoding, x) = data.groups, data.encoded
    isolated = groups.nodes[groups.incidence.sum(axis=1) == 0]
    example = f", such as {shorten(isolated[-1])}" if len(isolated) else ""
    say(
        f"Read {len(groups.nodes):,} nodes and {len(groups.hyperedges):,} "
        f"{'hyperedges' if groups.weights is None else 'weighted hyperedges'} with "
        f"{groups.incidence.nnz:,} memberships. Isolated nodes: {len(isolated):,}{example}."
    )
    if data.is_batch:
        say(f"They are in {len(hypergraphs_of(groups)[0]):,} hypergraphs.")
    carried = data.attributed[0]
    for kind, roles in _CARRIERS.items():
        if columns := carried.names(*roles):
            say(f"The {kind} carry these columns: {_some(columns, 6)}.")
    if encoding:
        names: dict[str, list[str]] = {}
        for column in encoding.columns:
            names.setdefault(column.kind, []).append(column.name)
        listed = "; ".join(f"{kind}: {_some(own, 6)}" for kind, own in names.items())
        say(f"Features: {x.shape[1]:,}, from these columns. {listed.capitalize()[0]}{listed[1:]}.")
    else:
        bare = "" if data.attributed[1].attributes.given else ", so the hyperedges alone are used"
        say(f"Features{' of nodes' * (not bare)}: none{bare}.")
    if data.labels is None:
        say("Labels: none.")
    else:
        known = data.labels[[label is not None for label in data.labels]]
        summary = _some(find_task(data.task).labels.summary(known), 50)
        say(f"Labels{f' of {data.level}s' * (data.level != 'node')}: {len(known):,} ({summary}).")
    for note in data.notes:
        say(with_flags(note))


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
