"""Chooses the columns of a table that may serve as features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hgzoo.data.carried import ColumnSource, Role
from hgzoo.data.groups import Groups
from hgzoo.data.io import titles
from hgzoo.data.io.cells import Codes, fold
from hgzoo.data.io.context import Context
from hgzoo.data.item_ids import items_of_memberships
from hgzoo.data.keyed import is_numbering
from hgzoo.data.labels.kind import LabelKind, Labels
from hgzoo.data.leaks import leaking_columns
from hgzoo.data.own_data import FeatureTable
from hgzoo.errors import InputError


def chosen_columns(
    own: FeatureTable, label: str | None, labels: Labels | None, kind: LabelKind, context: Context
) -> FeatureTable:
    """Without the columns that are to be ignored, and those that give the labels away."""
    ignored, kept = (set(map(fold, context.peek(option))) for option in ("ignore", "keep"))
    leaks = [name for name in own.names if label and fold(name) in (fold(label), "label")]
    names = [name for name in own.names if fold(name) not in ignored and name not in leaks]
    if leaks:
        context.notes.append(f"{own.table.source}: {leaks[0]} holds the labels, and is no feature.")
    tried = [name for name in names if fold(name) not in kept]
    found = [] if labels is None else leaking_columns(own.table, tried, own.rows, labels, kind)
    if found:
        context.notes.append(
            f"{own.table.source}: these columns give the labels away, and are no features: "
            f"{', '.join(found[:30])}. `keep` overrules that."
        )
        leaks += found
    if grouped := [name for name in leaks if titles.holds([name], context.peek("group_by"))]:
        raise InputError(f"{grouped[0]!r} gives the labels away, so it cannot be in `group_by`")
    return replace(own, names=[name for name in names if name not in leaks])


def chosen_features(
    own: FeatureTable,
    groups: Groups,
    label: str | None,
    labels: Labels | None,
    kind: LabelKind,
    context: Context,
) -> FeatureTable:
    """``chosen_columns`` of the nodes' features. On other levels, a member stands for an item."""
    if labels is None or context.level == "node":
        return chosen_columns(own, label, labels, kind, context)
    items = items_of_memberships(groups, context.level)
    rows = _one_each(items, own.rows[groups.incidence.indices], len(labels))
    return replace(
        own, names=chosen_columns(replace(own, rows=rows), label, labels, kind, context).names
    )


def chosen_sources(
    sources: dict[Role, ColumnSource],
    groups: Groups,
    label: str | None,
    labels: Labels,
    kind: LabelKind,
    context: Context,
) -> dict[Role, ColumnSource]:
    """Likewise for what hyperedges and memberships carry. An item's mean may be its label, too."""
    items, chosen = items_of_memberships(groups, context.level), {}
    for role, source in sources.items():
        table, rows, kept = source.table, source.row_of_each(), context.peek("keep")
        rows = rows if role == "membership" else rows[groups.to_pyg()[1].numpy()]
        names = [n for n in source.names if titles.holds([n], kept) or not is_numbering(table, n)]
        own = FeatureTable(table, "", names, _one_each(items, rows, len(labels)))
        names = chosen_columns(own, label, labels, kind, context).names
        if context.level not in (role, "membership") and names:
            numbers = table.cells[names].apply(pd.to_numeric, errors="coerce").iloc[rows[rows >= 0]]
            means = numbers.groupby(items[rows >= 0]).mean().dropna(axis=1, how="all")
            pooled = replace(table, cells=means.round(6))
            own = FeatureTable(
                pooled, "", pooled.names, means.index.get_indexer(range(len(labels)))
            )
            leaks = {*own.names} - {*chosen_columns(own, None, labels, kind, context).names}
            names = [name for name in names if name not in leaks]
        chosen[role] = replace(source, names=names)
    return chosen


def _one_each(items: Codes, rows: Codes, count: int) -> Codes:
    found = np.full(count, -1)
    found[items] = rows
    return found


def check_column_options(
    own: FeatureTable | None, label: str | None, carried: list[str], context: Context
) -> None:
    """Each column that an option names must be in a table that the option is for."""
    ignored = [*context.unused_columns, *carried, *titles.HYPERGRAPH]
    others = {
        "ignore": ignored,
        "categorical": [*carried, label or ""],
        "keep": carried,
        "text": carried,
    }
    for option in ("ignore", "keep", "categorical", "text"):
        for name in getattr(context.options, option):
            if titles.holds(others.get(option, []), [name]) or (own and own.table.require(name)):
                continue
            raise InputError(f"`{option}={name!r}` names no column of features")
        context.use(option)
    if own or carried:
        context.use("decimal")
        context.use("date_order")
