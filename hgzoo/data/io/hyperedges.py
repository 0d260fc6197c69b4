"""Reads hyperedges in any form, by choosing the module for it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from hgzoo.core import Attributes
from hgzoo.data.groups import Groups
from hgzoo.data.io import benson, edges, guess, headers, lines, titles
from hgzoo.data.io.cells import distinct
from hgzoo.data.io.context import Context
from hgzoo.data.io.delimited import Delimited
from hgzoo.data.io.documents import from_document, read_json
from hgzoo.data.io.formats import Source, kind_of, open_grid
from hgzoo.data.io.frames import without_lists
from hgzoo.data.io.gmt import from_gmt
from hgzoo.data.io.grid import Grid
from hgzoo.data.io.hif import HIF
from hgzoo.data.io.hmetis import from_hmetis
from hgzoo.data.io.incidence import Matrix
from hgzoo.data.io.listing import Ids, Listing
from hgzoo.data.io.matrix_market import from_matrix_market
from hgzoo.data.io.memberships import from_memberships
from hgzoo.data.io.rows import Rows
from hgzoo.data.io.source import File
from hgzoo.data.io.table import Table
from hgzoo.errors import InputError

type Hyperedges = Source | Groups | HIF | Mapping[str, Any] | list[Any] | tuple[Any, ...]

_BY_SUFFIX = {".json": "json", ".mtx": "matrix-market", ".hgr": "hmetis", ".gmt": "gmt"}
_WHOLE_FILES = ("json", "matrix-market", "simplices")  # forms that are no grid of cells


def read_hyperedges(source: Hyperedges, context: Context) -> tuple[Groups, pd.DataFrame | None]:
    """The hyperedges, and any attributes of their nodes indexed by their ids.

    Ids are text, so that they can be matched to those of other files.
    """
    if isinstance(source, Mapping | list | tuple):
        source = from_document(source, "the hyperedges")
    if isinstance(source, Groups | HIF):
        groups, attributes = _from_object(source, context)
    else:
        groups, attributes = _from_source(source, context)
    # The fit's transposition says nothing of a later file in another form.
    is_alike = context.found.get("form") == context.found_at_fit.get("form")
    if (context.is_given("transpose") or is_alike) and context.use("transpose"):
        context.found["columns"] = context.found.get("columns", ["hyperedge", None])[::-1]
        context.listing = context.listing and context.listing.transposed()
        return groups.transposed(), None
    return groups, attributes


def read_attributes(file: File) -> pd.DataFrame | None:
    """Those of the nodes in a JSON file, as :func:`read_hyperedges` gives them."""
    return _from_object(read_json(file), Context())[1]


def _from_source(source: Source, context: Context) -> tuple[Groups, pd.DataFrame | None]:
    # The form that was given to the fit must wait: a later file may show another.
    form = context.use("form") if context.is_given("form") else None
    is_header = partial(_is_header, context)
    if isinstance(source, pd.DataFrame | pd.Series):
        if form in _WHOLE_FILES:
            raise InputError(f"`form={form!r}` is for a file, not a {type(source).__name__}")
        return _from_grid(open_grid(source, "hyperedges", is_header, context), form, False), None
    file = File.of(source, "hyperedges", context)
    kind = kind_of(file)
    if kind == ".mtx" and form == "incidence":
        form = "matrix-market"
    form = form or _BY_SUFFIX.get(kind) or ("simplices" if benson.is_simplices(file) else None)
    if form in _WHOLE_FILES:
        context.found["form"] = form
    if form == "json":
        return _from_object(read_json(file), context)
    if form == "matrix-market":
        return from_matrix_market(file), None
    if form == "simplices":
        return benson.from_simplices(file), None
    if form == "gmt" and "\t" in file.text:
        grid: Grid = Delimited(file, "hyperedges", is_header, "\t")
    else:
        grid = open_grid(file, "hyperedges", is_header, context)
    return _from_grid(grid, form, kind not in (".csv", ".tsv", ".xlsx")), None


def _from_grid(grid: Grid, form: str | None, is_txt: bool) -> Groups:
    context = grid.context
    is_named = any(map(context.is_given, ("hyperedge_column", "end_columns", "hypergraph_column")))
    is_table = is_named or (grid.sure_header is not None and grid.stated_header != -1)
    if context.peek("lift") and form in (None, "rows"):
        return _lifted(grid, is_table, is_txt)
    if form is None and not is_table:
        form = context.remembered.form
    if (form is None and is_table and not _is_ragged(grid)) or form == "memberships":
        return _from_table(grid, form)
    if form == "member-lists" and is_table:
        return _from_table(grid, form)

    rows = Rows.of(grid)
    context.found["delimiter"] = grid.delimiter
    if form is None and (forms := guess.special_forms(rows)):
        form = guess.choose(forms, rows)
    if form in ("hmetis", "gmt", "incidence"):
        context.found["form"] = form
        if form == "incidence":
            return Matrix.of(rows).groups()
        return from_hmetis(rows) if form == "hmetis" else from_gmt(rows)

    rows = headers.without_title(rows)
    top = headers.find_header(rows, is_txt)
    header, body = {} if top is None else rows.row(top), rows.below(top)
    form = form or guess.choose(guess.plain_forms(body, header, is_txt), rows)
    context.found |= {"form": form, "has_header": top is not None}
    if form == "memberships":
        return _from_table(grid, None)
    if top is not None and top >= 0:
        context.notes.append(f"{grid.name}: {grid.locate(top)} is the header.")
    if form == "member-lists":
        return lines.from_member_lists(body)
    if form == "named-rows" and not context.peek("form"):
        context.notes.append(f"{grid.name}: the first cell of each row names its hyperedge.")
    if form in ("rows", "named-rows"):
        return lines.from_rows(body, header, are_named=form == "named-rows")
    return lines.from_pairs(body, is_node_first=form == "node-hyperedge")


def _from_table(grid: Grid, form: str | None) -> Groups:
    grid.context.found["form"] = "memberships"
    return from_memberships(grid.table(), form, grid.context)


def _lifted(grid: Grid, is_table: bool, is_txt: bool) -> Groups:
    if not is_table:
        rows = Rows.of(grid)
        top = headers.find_header(rows, is_txt)
        grid.context.found["has_header"] = top is not None
        if top is None or rows.width == 2:
            return edges.from_edge_rows(rows.below(top))
    return edges.from_edge_table(grid.table(), grid.context)


def _is_header(context: Context, row: list[str], is_top: bool) -> bool:
    """Whether the row names the two columns of a table of memberships or of edges."""
    usual: Iterable[Iterable[str]]
    if context.peek("lift"):
        given, usual = context.peek("end_columns") or (), titles.ENDS
    else:
        given = [name for role in ("hyperedge", "node") if (name := context.peek(f"{role}_column"))]
        exact = titles.HYPEREDGE[0], titles.NODE[0]
        usual = (titles.ANY_HYPEREDGE, titles.ANY_NODE) if is_top else exact
        # An id would occur in both files too, but then the labels file would lack its header.
        is_shared = is_top and len(row) == 2 and titles.holds(row, context.label_titles)
        given += row[:1] * (is_shared and not titles.holds(row, titles.ENDS[0]))
        given += [*titles.HYPERGRAPH] * is_top
        given += filter(None, context.found_at_fit.get("columns", ()) if is_top else ())
    return titles.holds(row, given) or all(titles.holds(row, names) for names in usual)


def _is_ragged(grid: Grid) -> bool:
    """Whether a header such as "basket,items" stands over rows with any number of members."""
    top = grid.sure_header
    if top is None or len(grid.head[top]) != 2:
        return False
    below = [row for number, row in grid.head.items() if number > top]
    is_row_each = len({row[0] for row in below}) == len(below)
    return is_row_each and len({*map(len, below)}) > 1 and sum(map(len, below)) > 2.5 * len(below)


def _from_object(source: Groups | HIF, context: Context) -> tuple[Groups, pd.DataFrame | None]:
    groups = source.groups() if isinstance(source, HIF) else source
    nodes = _as_text(groups.nodes, context.notes)
    hyperedges = _as_text(groups.hyperedges, [])
    frame = source.membership_table() if isinstance(source, HIF) else _carried(groups)
    if len(frame.columns) > 2:
        name = source.source if isinstance(source, HIF) else "the hyperedges"
        own = (
            Ids(known.get_indexer(frame.iloc[:, place]), texts.to_numpy())
            for place, (known, texts) in enumerate(
                [(groups.hyperedges, hyperedges), (groups.nodes, nodes)]
            )
        )
        cells = without_lists(frame.iloc[:, 2:], has_vectors=True)
        table = Table(name, cells, lambda row: f"membership {row + 1}")
        context.listing = Listing(table, table.names, np.arange(len(cells)), *own)
    groups = replace(groups, nodes=nodes, hyperedges=hyperedges, attributes=Attributes())
    context.found["has_exact_ids"] = True
    if not isinstance(source, HIF):
        return groups, None
    if left_out := source.left_out():
        context.notes.append(f"{source.source}: the models ignore {', '.join(left_out)}.")
    attributes = source.node_attributes().drop(columns="node", errors="ignore")
    if attributes.empty:
        return groups, None
    attributes = attributes.reindex(range(len(nodes))).set_axis(nodes.rename("node"))
    attributes.attrs["hgzoo source"] = source.source
    return groups, attributes


def _carried(groups: Groups) -> pd.DataFrame:
    """The ids of each membership's hyperedge and node, and then what the two carry."""
    if not groups.attributes.given:
        return pd.DataFrame()
    pairs, (own, each, weights) = groups.to_pandas()[["hyperedge", "node"]], groups.attributes
    own = None if own is None else own[groups.to_pyg()[1].numpy()]
    parts = [
        pd.DataFrame(x.toarray() if sp.issparse(x) else x).add_prefix(f"{kind} feature ")
        for kind, x in {"hyperedge": own, "membership": each}.items()
        if x is not None
    ]
    return pd.concat([pairs, *parts], axis=1).assign(
        **{} if weights is None else {"weight": weights}
    )


def _as_text(ids: pd.Index, notes: list[str]) -> pd.Index:
    """Where 1 and "1" both occur, the string keeps its quotation marks."""
    codes, found = distinct(ids.to_numpy(object))
    texts = pd.Index(found[codes], dtype=object)
    if (clash := np.bincount(codes)[codes] > 1).any():
        exact = [
            json.dumps(n, default=str) if c else t
            for n, t, c in zip(ids, texts, clash, strict=True)
        ]
        texts = pd.Index(exact, dtype=object)
        notes.append(
            f"Some ids differ only in type or spaces, and go by {' and '.join(texts[clash][:2])}."
        )
    return texts
