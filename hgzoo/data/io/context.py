"""How to read some files, where the files do not say, and what is noticed on the way."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, Literal

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from hgzoo.data.io.cells import fold
from hgzoo.data.io.choices import DATE_ORDERS, FORMS, LEVEL_NAMES, LIFTS
from hgzoo.data.io.listing import Listing
from hgzoo.errors import InputError
from hgzoo.registry.names import resolve, unknown

ROLES = ("hyperedges", "features", "labels")

_LISTS = ("group_by", "ignore", "keep", "categorical", "text", "missing", "literal")
#: Where these are not needed, the result is what their user wanted.
_HARMLESS = ("encoding", "delimiter", "decimal", "date_order", "missing", "literal")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of :func:`hgzoo.read`."""

    form: str | None = None  #: Of the hyperedges: one of ``FORMS``.
    transpose: bool = False  #: What the file has as nodes are the hyperedges.
    lift: Literal["cliques", "neighbourhoods"] | None = None  #: The hyperedges are an edge list.
    group_by: Sequence[str] = ()  #: Feature columns whose shared values make the hyperedges.

    node_column: str | None = None
    hyperedge_column: str | None = None
    hypergraph_column: str | None = None  #: If the files hold several hypergraphs.
    weight_column: str | None = None
    end_columns: Sequence[str] | None = None  #: The two of an edge list.
    id_column: str | None = None  #: Of the features and the labels.
    label_column: str | None = None
    level: str | None = None  #: What has a label, if the key columns are not to say.

    ignore: Sequence[str] = ()  #: Columns to leave out.
    keep: Sequence[str] = ()  #: Feature columns to use, though they seem to give the labels away.
    categorical: Sequence[str] = ()  #: Columns that hold categories, whatever they look like.
    text: Sequence[str] = ()  #: Likewise for free text.
    missing: Sequence[str] = ()  #: Texts that stand for an empty cell.
    literal: Sequence[str] = ()  #: Labels and ids that are names, though they look like such texts.

    #: For every file, or by its role: ``{"features": ";"}``.
    delimiter: str | Mapping[str, str] | None = None
    header_row: int | Mapping[str, int] | None = None  #: Likewise; from 1, and 0 if there is none.
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None

    allow_mismatch: bool = False  #: Report tables that hardly match, instead of refusing them.

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Checks a caller's keywords."""
        known = [option.name for option in fields(cls)]
        if strange := given.keys() - known:
            raise unknown(min(strange), known, "option")
        return cls(**{k: _checked(k, value) for k, value in given.items() if value is not None})

    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return {
            option.name: value
            for option in fields(self)
            if (value := getattr(self, option.name)) != option.default
        }


def _checked(name: str, value: Any) -> Any:
    choices = {"form": FORMS, "lift": LIFTS, "date_order": DATE_ORDERS, "level": LEVEL_NAMES}
    if name in choices:
        return resolve(value, choices[name], name)
    if name in _LISTS:
        return tuple(map(str, [value] if isinstance(value, str | int | float) else value))
    if name.endswith("_column"):
        return str(value)  # a DataFrame's columns may be numbered
    if name in ("delimiter", "header_row"):
        check = _delimiter if name == "delimiter" else _header_row
        if isinstance(value, Mapping):
            return {resolve(role, ROLES, "file"): check(own) for role, own in value.items()}
        return check(value)
    if name == "end_columns":
        if isinstance(value, str) or len(value) != 2:
            raise InputError(f"`end_columns` names two columns, not {value!r}")
        return tuple(map(str, value))
    if name == "decimal" and value not in (".", ","):
        raise InputError(f"`decimal` is '.' or ',', not {value!r}")
    if name == "encoding":
        try:
            codecs.lookup(value)
        except LookupError:
            raise InputError(f"unknown encoding {value!r}") from None
    return value


def _delimiter(value: Any) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(value, value)
    if not isinstance(mark, str) or len(mark.encode()) != 1 or mark in '"\r\n':
        raise InputError(f"`delimiter` is one ASCII character, tab or space, not {value!r}")
    return mark


def _header_row(value: Any) -> int:
    if not isinstance(value, Integral | str) or not str(value).isdecimal():
        raise InputError(f"`header_row` counts from 1, and is 0 for no header; not {value!r}")
    return int(value)


class Found(TypedDict, total=False):
    """What some files showed of their form. A saved model keeps it, for later files."""

    form: str | None
    columns: list[str | None]  #: Of the hyperedges and of the nodes, in a table of memberships.
    hypergraph_column: str  #: Its title, if it is there. The other ids are then local to it.
    membership_weight: str  #: The title of a column that weighs single memberships.
    delimiter: str | None
    has_header: bool
    separator: str  #: Between the members in one cell.
    hyperedge_separator: str  #: Likewise between the hyperedges of a node.
    has_exact_ids: bool  #: They came from objects or JSON, and so no spreadsheet has touched them.
    numbers_rows: bool  #: A plain table had no ids.


@dataclass
class Context:
    """One reading of some files. It keeps track of the options used, so that none is ignored."""

    options: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)  #: What was skipped, or matched nothing.
    found: Found = field(default_factory=Found)
    #: For later files, the options of the fit. Unlike given ones, they need not apply.
    remembered: ReadOptions = field(default_factory=ReadOptions)
    found_at_fit: Found = field(default_factory=Found)  #: Settles what is ambiguous.
    known_nodes: Sequence[str] = ()  #: The ids that the model holds.
    #: The header of the labels file, whose key columns show what another file's header is.
    label_titles: Sequence[str] = ()
    level: str = "node"  #: What the labels are found to belong to.
    listing: Listing | None = None  #: If the hyperedges came as a table.
    unused_columns: list[str] = field(default_factory=list, init=False)  #: Of the hyperedges.
    _used: set[str] = field(default_factory=set, init=False)

    def peek(self, name: str, role: str | None = None) -> Any:
        """An option's given or remembered value; with ``role``, its value for that file."""
        for options in (self.options, self.remembered):
            value = options.given().get(name)
            if (own := value.get(role) if isinstance(value, Mapping) else value) is not None:
                return own
        return getattr(ReadOptions, name)

    def use(self, name: str, role: str | None = None) -> Any:
        """Like :meth:`peek`, for a caller that acts on the value."""
        self._used |= {name, f"{name} {role}"}
        return self.peek(name, role)

    def in_force(self) -> dict[str, Any]:
        """The given options, and the remembered ones that they do not overrule."""
        return self.remembered.given() | self.options.given()

    def is_given(self, name: str) -> bool:
        return name in self.options.given()

    def is_for(self, name: str, role: str) -> bool:
        """Whether the option was given for this file in particular."""
        value = getattr(self.options, name)
        return isinstance(value, Mapping) and role in value

    def for_candidates(self) -> "Context":
        """For sets of nodes that are written like these hyperedges, or else one on each line."""
        options = self.in_force()
        for name in ("lift", "end_columns", "weight_column", "transpose", "hypergraph_column"):
            options.pop(name, None)
        found = Found(form="rows", has_header=False, delimiter=self.found.get("delimiter"))
        if "separator" in self.found:
            found["separator"] = self.found["separator"]
        return Context(notes=self.notes, remembered=ReadOptions(**options), found_at_fit=found)

    def mismatch(self, message: str) -> None:
        """Refuses tables that do not match, unless the caller allows that."""
        if not self.options.allow_mismatch:
            raise InputError(f"{message}. If that is as it should be, pass `allow_mismatch=True`")
        self.notes.append(f"{message}.")

    def note_unused(self, source: str, columns: list[str]) -> None:
        """Reports the columns of the hyperedges that are left out, unless that was asked for."""
        self.unused_columns += columns
        ignored = set(map(fold, self.peek("ignore")))
        if unasked := [name for name in columns if fold(name) not in ignored]:
            self.notes.append(f"{source}: these columns are not used: {', '.join(unasked[:8])}.")

    def check_all_used(self) -> None:
        for name, value in self.options.given().items():
            uses = {f"{name} {role}" for role in value} if isinstance(value, Mapping) else {name}
            if uses <= self._used or name == "allow_mismatch":
                continue
            if name not in _HARMLESS:
                raise InputError(f"`{name}={value!r}` applies to none of these files")
            self.notes.append(f"These files did not need `{name}`.")
