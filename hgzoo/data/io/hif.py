"""The Hypergraph Interchange Format (Coll et al., Network Science, 2025)."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter
from typing import Annotated, Any, Literal, NotRequired, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    ConfigDict,
    StrictFloat,
    StrictInt,
    StrictStr,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from hgzoo.core import Attributes
from hgzoo.core.attributes import find_entries, side_by_side
from hgzoo.data.groups import Groups
from hgzoo.data.io.context import Context, ReadOptions
from hgzoo.data.io.paths import user_path, write_atomically, writing
from hgzoo.data.io.source import File
from hgzoo.errors import InputError


def _whole(number: float) -> int:
    """To JSON Schema, 1.0 is the integer 1."""
    if not number.is_integer():
        raise ValueError("not a whole number")
    return int(number)


_Id = StrictStr | StrictInt | Annotated[StrictFloat, AfterValidator(_whole)]
_Number = StrictInt | StrictFloat
_Attributes = dict[str, Any]
_ENDS = np.array(["head", "tail"])
_closed = with_config(ConfigDict(extra="forbid"))


class _Described(TypedDict, total=False):
    weight: _Number
    attrs: _Attributes


@_closed
class _Node(_Described):
    node: _Id


@_closed
class _Edge(_Described):
    edge: _Id


@_closed
class _Incidence(_Described):
    edge: _Id
    node: _Id
    direction: NotRequired[Literal["head", "tail"]]


_Document = TypedDict(
    "_Document",
    {
        "network-type": NotRequired[Literal["undirected", "directed", "asc"]],
        "metadata": NotRequired[_Attributes],
        "nodes": NotRequired[list[_Node]],
        "edges": NotRequired[list[_Edge]],
        "incidences": list[_Incidence],
    },
)
_SCHEMA: TypeAdapter[Any] = TypeAdapter(_closed(_Document))


@dataclass(frozen=True)
class HIF:
    """A valid document, with all its ids, attributes and directions."""

    document: dict[str, Any]
    source: str = "the HIF"

    @classmethod
    def read(cls, path: str | os.PathLike[str], encoding: str | None = None) -> Self:
        """From the JSON file at ``path``, whose ``encoding`` is found unless it is given."""
        file = File.of(path, "HIF", Context(ReadOptions.of({"encoding": encoding})))
        return cls.from_json(file.text, file.name)

    @classmethod
    def from_json(cls, text: str, source: str) -> Self:
        """``source`` names the text in messages."""
        try:
            return cls(_SCHEMA.validate_json(text), source)
        except ValidationError as error:
            raise _invalid(source, error) from None

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        """From a ``document`` that XGI's ``to_hif_dict`` or HyperNetX's ``to_hif`` returns."""
        try:
            return cls(_SCHEMA.validate_json(json.dumps(document, default=_plain)))
        except ValidationError as error:
            raise _invalid("the document", error) from None

    @classmethod
    def from_groups(cls, groups: Groups) -> Self:
        """An undirected document with the ids of ``groups``, and all that they carry."""
        edges: list[dict[str, Any]] = [{"edge": name, "attrs": {}} for name in groups.hyperedges]
        pairs = groups.to_pandas()
        members = zip(pairs["hyperedge"], pairs["node"], strict=True)
        incidences = [{"edge": edge, "node": node, "attrs": {}} for edge, node in members]
        own, each, weights = groups.attributes
        _describe(edges, own, groups.weights)
        _describe(incidences, each, weights)
        return cls.from_dict(
            {
                "network-type": "undirected",
                "nodes": [{"node": name, "attrs": {}} for name in groups.nodes],
                "edges": edges,
                "incidences": incidences,
            }
        )

    def write(self, path: str | os.PathLike[str]) -> None:
        """Writes strict JSON to ``path``. An attribute that is NaN becomes ``null``.

        Raises:
            InputError: If a number is infinite or a ``weight`` is NaN, which HIF cannot hold.
        """
        try:
            text = json.dumps(self.document, allow_nan=False)
        except ValueError:
            text = json.dumps(json.loads(json.dumps(self.document), parse_constant=_null))
            self.from_json(text, self.source)  # only attributes may be null
        with writing(str(path)):
            write_atomically(user_path(path), text.encode() + b"\n")

    def groups(self) -> Groups:
        """Its structure, with the weights and the ``features`` of hyperedges and memberships.

        A direction becomes two features of a membership, head and tail, before any others.
        """
        incidences = self.document["incidences"]

        def numbered(kind: str) -> tuple[NDArray[np.intp], NDArray[np.object_]]:
            """Each incidence's place among the ids; and those, with the listed ones first."""
            items = chain(listed := self.document.get(f"{kind}s", []), incidences)
            places, ids = pd.factorize(np.fromiter(map(itemgetter(kind), items), object))
            return places[len(listed) :], ids

        (members, nodes), (hyperedge_ids, edges) = numbered("node"), numbered("edge")
        given = self._edge_weights()
        weights = np.array([given.get(name, 1) for name in edges], float) if given else None
        groups = Groups.of(nodes, edges, members, hyperedge_ids, weights)
        if not (attributes := self._attributes(edges)).given:
            return groups
        places = find_entries(groups.incidence, members, hyperedge_ids)
        attributes = attributes.checked(len(edges), len(places))
        return replace(groups, attributes=attributes.merged(places, groups.incidence.nnz))

    def membership_table(self) -> pd.DataFrame:
        """A row for each incidence: its two ids, and then all that it and its hyperedge carry."""
        incidences, of_edges = self.document["incidences"], self._edge_attributes()
        if not any(of_edges.values()) and all(len(item) == 2 for item in incidences):
            return pd.DataFrame()
        rows = []
        for item in incidences:
            own = {key: item[key] for key in ("direction", "weight") if key in item}
            own = item.get("attrs", {}) | own
            shared = of_edges.get(item["edge"], {}).items()
            rows.append({f"hyperedge {key}": value for key, value in shared} | own)
        ids = pd.DataFrame([(item["edge"], item["node"]) for item in incidences], dtype=object)
        cells = pd.DataFrame(rows, dtype=object)
        if "weight" in cells and cells["weight"].dropna().eq(1).all():
            del cells["weight"]
        return pd.concat([ids, cells], axis=1)

    def node_attributes(self) -> pd.DataFrame:
        """A column for each attribute. Row i is of ``groups().nodes[i]``; later nodes have none."""
        records: dict[Any, dict[str, Any]] = {}
        for item in self.document.get("nodes", []):
            records.setdefault(item["node"], {}).update(item.get("attrs", {}))
        return pd.DataFrame(list(records.values()), dtype=object)

    def left_out(self) -> list[str]:
        """What no model can read."""
        is_weighted = any(node.get("weight", 1) != 1 for node in self.document.get("nodes", []))
        return ["the weights of nodes"] * is_weighted

    def _edge_attributes(self) -> dict[Any, dict[str, Any]]:
        records: dict[Any, dict[str, Any]] = {}
        for item in self.document.get("edges", []):
            records.setdefault(item["edge"], {}).update(item.get("attrs", {}))
            records[item["edge"]].pop("weight", None)
        return records

    def _attributes(self, edges: NDArray[np.object_]) -> Attributes:
        """With a row for each of the ``edges``, and for each incidence as it is listed."""
        incidences, of_edges = self.document["incidences"], self._edge_attributes()
        own = _vectors([of_edges.get(name, {}) for name in edges])
        if all(len(item) == 2 for item in incidences):  # most have just their two ids
            return Attributes(own)
        ends = np.array([item.get("direction", "") for item in incidences])[:, None] == _ENDS
        each = _vectors([item.get("attrs", {}) for item in incidences])
        weights = [next(iter(_weights(item)), 1) for item in incidences]
        are_weights = all(type(w) in (int, float) and w >= 0 for w in weights)
        return Attributes(
            own,
            side_by_side([ends if ends.any() else None, each]),
            weights if are_weights and any(w != 1 for w in weights) else None,
        )

    def _edge_weights(self) -> dict[Any, float]:
        weights: dict[Any, float] = {}
        for place, edge in enumerate(self.document.get("edges", [])):
            for weight in _weights(edge):
                where = f"{self.source}, edges[{place}]: the hyperedge {edge['edge']!r} has"
                if type(weight) not in (int, float) or not 0 <= weight < 3e38:
                    raise InputError(
                        f"{where} the weight {weight!r}, not a finite number from 0 up"
                    )
                if weights.setdefault(edge["edge"], weight) != weight:
                    raise InputError(f"{where} the weights {weights[edge['edge']]} and {weight}")
        return weights


def _describe(items: list[dict[str, Any]], features: Any, weights: Any) -> None:
    if weights is not None:
        for item, weight in zip(items, weights.tolist(), strict=True):
            item["weight"] = item["attrs"]["weight"] = weight  # XGI reads only the second
    if features is not None:
        rows = features.toarray() if sp.issparse(features) else features
        for item, row in zip(items, rows.tolist(), strict=True):
            item["attrs"]["features"] = row


def _vectors(attributes: list[dict[str, Any]]) -> NDArray[np.float64] | None:
    """Their ``features``, if all have as many numbers there."""
    try:
        rows = np.array([own["features"] for own in attributes], dtype=float)
    except (KeyError, TypeError, ValueError):
        return None
    return rows if rows.ndim == 2 and rows.size and np.isfinite(rows).all() else None


def _weights(item: dict[str, Any]) -> list[Any]:
    found = (item.get("weight"), item.get("attrs", {}).get("weight"))
    return [weight for weight in found if weight is not None]


def _null(constant: str) -> None:
    if constant != "NaN":
        raise InputError(f"HIF cannot hold {constant}, since JSON has no such number")


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"HIF cannot hold {value!r}, which is a {type(value).__name__}")


def _invalid(source: str, error: ValidationError) -> InputError:
    first = error.errors(include_input=False)[0]
    steps, reason = first["loc"][:3], first["msg"].replace("Input should", "it should")
    reason = {"extra_forbidden": "HIF has no such field", "missing": "it is missing"}.get(
        first["type"], reason
    )
    if len(first["loc"]) > 3:  # each type that it may have gave an error of its own
        reason = (
            "it should be a number"
            if steps[-1] == "weight"
            else "it should be a string or an integer"
        )
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return InputError(f"{source} is not valid HIF{f' at {place[1:]}' if place else ''}: {reason}")
