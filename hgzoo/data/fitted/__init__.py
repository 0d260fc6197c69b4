"""The data of a fit, as a saved model holds it, and the hypergraphs made of later files."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Attributes, Hypergraph, Origin
from hgzoo.core.attributes import find_entries, selection
from hgzoo.data.carried import CarriedEncoding
from hgzoo.data.fitted.encoded import Encoded
from hgzoo.data.fitted.joining import joined
from hgzoo.data.fitted.matching import Join, match, match_hypergraphs, match_rows, without_namesakes
from hgzoo.data.fitted.resemblance import check_columns, check_ids
from hgzoo.data.fitted.schema import Schema
from hgzoo.data.groups import Groups
from hgzoo.data.io.context import Found, ReadOptions
from hgzoo.data.item_ids import hypergraphs_of
from hgzoo.data.own_data import OwnData
from hgzoo.data.positional import PositionalEncoding
from hgzoo.data.protocols import RANDOM
from hgzoo.errors import InputError

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class FittedData:
    """A model of format 1 has the schema alone."""

    schema: Schema
    data: Encoded | None = None
    labels: NDArray[np.intp] | None = None  #: Each item's place among the sorted labels, or −1.
    positional: PositionalEncoding | None = None

    @classmethod
    def learn(
        cls, data: OwnData, *, keeps_labels: bool, hides_hyperedges: bool, wants_positions: bool
    ) -> Self:
        """In hyperedge prediction a node's id stands in for its hyperedges, the answer."""
        (encoding, x), level = data.encoded, data.level if keeps_labels else "node"
        carried, groups = data.attributed if keeps_labels else (CarriedEncoding(), data.groups)
        data.check_linked()
        positional = data.positional if hides_hyperedges or wants_positions else None
        options = data.context.in_force()
        options.pop("allow_mismatch", None)  # it was said of these files, not of later ones
        if data.features and "numbers_rows" not in data.context.found:
            options["id_column"] = data.features.key
        schema = Schema(
            encoding=encoding,
            nodes=groups.nodes.tolist(),
            hyperedges=groups.hyperedges.tolist(),
            by_nodes=hides_hyperedges and (encoding is None or positional is not None),
            are_named=groups.are_named,
            layout=options,
            found=Found(form=None) | data.context.found,
            level=level,
            carried=carried,
            are_scattered=level == "membership" and data.dataset.protocol.startswith(RANDOM),
        )
        if carried.weight:
            schema.found["membership_weight"] = carried.weight
        labels = np.full(len(groups.nodes), -1)
        if data.labels is not None and keeps_labels:
            labels, distinct = pd.factorize(data.labels, sort=True)
            schema.labels = [list(own) if isinstance(own, tuple) else own for own in distinct]
        positional = None if hides_hyperedges else positional
        return cls(schema, Encoded.of_fit(groups, x), labels, positional)

    def align(self, later: OwnData, join: Join) -> tuple[Encoded, NDArray[np.intp]]:
        """What the model is to be shown, and where the nodes of ``later`` are in it."""
        if join not in (None, True, False, "members"):
            raise InputError(f"join is True, False, 'members' or None, not {join!r}")
        (groups, has_columns), (features, is_described) = (
            self._groups(later),
            self._features(later, join),
        )
        if self.schema.is_batch:  # each hypergraph is complete as it stands
            assert self.data is not None
            whole = Encoded(groups, features, match_hypergraphs(self.data.groups, groups, join))
            return whole, np.arange(len(groups.nodes))
        origin = None
        if join is not False and self.data is None:
            origin = self.schema.origin_in_format_1(groups)
        elif join is not False and self.data is not None:
            if "numbers_rows" in later.context.found:
                origin = match_rows(self.data, groups, features)
            else:
                is_trusted = self.schema.are_scattered or self.schema.level == "hyperedge"
                how = True if join is None and is_trusted and features is None else join
                origin = match(self.data, groups, features, is_described, later.notes, how)
                if origin is not None and join is None and self.schema.level == "hyperedge":
                    origin = without_namesakes(self.data.groups, groups, origin)
                if origin is not None and join is not True:
                    check_ids(self.data.groups, groups, later.context)
        is_related = origin is not None
        origin = origin or Origin(*(np.full(count, -1) for count in groups.incidence.shape))
        whole, places = Encoded(groups, features, origin), np.arange(len(groups.nodes))
        if is_related and self.data is not None:
            whole, places = joined(self.data, whole, is_described, has_columns)
            if (origin.nodes < 0).any() or (origin.hyperedges < 0).any():
                later.notes.append(
                    f"Joined to the data of the fit, which has {_share(origin.nodes)} nodes and "
                    f"{_share(origin.hyperedges)} hyperedges. For an unrelated hypergraph, pass "
                    "`join=False`."
                )
        if features is None and self.schema.encoding is None:
            self._check_without_features(whole, places, later.notes)
        return whole, places

    def hypergraph(self, data: Encoded) -> Hypergraph:
        """With the columns that the model was fitted on."""
        x, count, positions = data.features, len(self.schema.hyperedges), None
        if self.schema.by_nodes:
            identities = selection(data.origin.nodes, len(self.schema.nodes or ()))
            x = identities if x is None else sp.hstack([sp.csr_array(x), identities])
        elif x is None and self.schema.is_plain:
            x = data.memberships(count)
        elif self.positional:
            positions = self.positional.transform(data.memberships(count))
        origin = None if self.data is None else data.origin
        hg = data.groups.hypergraph(x).annotated(positions, origin)
        return hg.with_boundaries(hypergraphs_of(data.groups)[1] if self.schema.is_batch else None)

    def locate(
        self, later: Groups, whole: Encoded, places: NDArray[np.intp]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where each item of ``later`` is in ``whole``; and where those of ``whole`` were in the
        fit, or −1. ``places`` are those of the nodes."""
        level, own, origin = self.schema.level, whole.groups, whole.origin
        if level == "node":
            return places, origin.nodes
        assert self.data is not None
        fit, hyperedges = self.data.groups, own.hyperedges.get_indexer(later.hyperedges)
        if level == "hyperedge":
            return hyperedges, origin.hyperedges
        if level == "hypergraph":
            firsts = np.unique(hypergraphs_of(own)[1].nodes, return_index=True)[1]
            before = np.append(hypergraphs_of(fit)[1].nodes, -1)
            return np.arange(len(firsts)), before[origin.nodes[firsts]]
        asked, every = later.incidence.tocoo(), own.incidence.tocoo()
        return (
            find_entries(own.incidence, places[asked.row], hyperedges[asked.col]),
            find_entries(fit.incidence, origin.nodes[every.row], origin.hyperedges[every.col]),
        )

    def given(self, items: NDArray[np.intp], classes: list[Any]) -> NDArray[np.object_]:
        """What the fit was told of the items at these positions, where −1 is a new one."""
        assert self.labels is not None
        own = self.schema.labels or classes
        texts = ["|".join(map(str, label)) if isinstance(label, list) else label for label in own]
        return np.array([*texts, None])[np.append(self.labels, -1)[items]]

    def arrays(self) -> Arrays:
        """All but the schema, for :meth:`restore`."""
        if self.data is None:
            return {}
        groups, x = self.data.groups, self.data.features
        found = {"labels": self.labels, "weights": groups.weights}
        found |= {"members": groups.incidence.indices, "offsets": groups.incidence.indptr}
        found |= _packed("", x)
        for name, values in groups.attributes._asdict().items():
            found |= _packed(f"{name}/", values)
        found |= vars(self.positional) if self.positional else {}
        return {name: array for name, array in found.items() if array is not None}

    @classmethod
    def restore(cls, schema: Schema, arrays: Arrays) -> Self:
        if not arrays:
            return cls(schema)
        nodes, offsets = schema.nodes or [], arrays["offsets"]
        hyperedge_ids = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        groups = Groups.of(nodes, schema.hyperedges, arrays["members"], hyperedge_ids)
        groups = replace(groups, weights=arrays.get("weights"), are_named=schema.are_named)
        x = _unpacked("", arrays, len(schema.encoding.sources()) if schema.encoding else 0)
        carried = (_unpacked(f"{name}/", arrays, 0) for name in Attributes._fields)
        groups = replace(groups, attributes=Attributes(*carried))
        positional = (
            PositionalEncoding(arrays["basis"], arrays["centre"]) if "basis" in arrays else None
        )
        return cls(schema, Encoded.of_fit(groups, x), arrays["labels"], positional)

    def _groups(self, later: OwnData) -> tuple[Groups, bool]:
        """With what the fit's columns give them to carry; and whether all those are there."""
        if later.is_batch != self.schema.is_batch:
            how = "with" if self.schema.is_batch else "without"
            raise InputError(
                f"the model was fitted {how} a column of hypergraphs, unlike these files"
            )
        carried, context = self.schema.carried, later.context
        if lacking := carried.lacking(later.carried):
            later.notes.append(
                f"The fit read the columns {', '.join(lacking[:8])} too. They are missing here, "
                "so new rows get empty cells."
            )
        attributes = carried.transform(later.carried, later.groups, context)
        return replace(later.groups, attributes=attributes), not lacking

    def _features(self, later: OwnData, join: Join) -> tuple[Any, NDArray[np.bool_]]:
        """The encoded features or None, and which nodes have a row of their own."""
        schema, nodes = self.schema, later.groups.nodes
        if later.context.peek("lift") != (lift := schema.layout.get("lift")):
            how = f"with `lift={lift!r}`" if lift else "without a `lift`"
            raise InputError(f"the model was fitted {how}, and these files are read otherwise")
        if schema.encoding is None:
            if (
                schema.is_plain
                and not schema.by_nodes
                and schema.are_named != later.groups.are_named
            ):
                raise InputError(
                    "the model was fitted without features, so it needs hyperedges of the same form"
                )
            if later.features and not later.features.is_optional:
                later.notes.append(
                    "The model was fitted without features, so only their ids are used."
                )
            return None, np.zeros(len(nodes), bool)
        is_held = self.data is not None and join is not False and nodes.isin(schema.nodes).all()
        if later.features is None and is_held and not schema.is_batch:
            return None, np.zeros(len(nodes), bool)
        if (own := later.features) is None:
            raise InputError("the model was fitted with features, so it needs them here too")
        # These hold even for files that were read without the predictor.
        context = replace(later.context, remembered=ReadOptions.of(schema.layout))
        encoding = schema.encoding.with_date_order(later.context.options.date_order)
        table = own.table
        if (missing := context.peek("missing")) != later.context.peek("missing"):
            table = table.emptied(missing, own.key)
        numbers = encoding.parser(table, context.peek("decimal"))
        features = encoding.transform(numbers, own.rows)
        is_by_id = not (join is False or schema.is_batch or "numbers_rows" in context.found)
        stored = self.data if is_by_id else None
        check_columns(encoding, numbers, features, stored, nodes[own.rows >= 0], context)
        return features, own.rows >= 0

    def _check_without_features(
        self, whole: Encoded, places: NDArray[np.intp], notes: list[str]
    ) -> None:
        is_known = whole.origin.nodes[places] >= 0
        by_nodes = self.schema.by_nodes or self.schema.level != "node"
        is_placed = whole.memberships(len(self.schema.hyperedges))[places].sum(axis=1) > 0
        if not (is_known if by_nodes else is_placed | (is_known & bool(self.data))).any():
            what = "nodes" if by_nodes else "hyperedges"
            raise InputError(
                f"the model was fitted without features, and knows none of these {what}"
            )
        if blind := int((~is_known if by_nodes else ~is_placed).sum()):
            why = "new to the model" if by_nodes else "in no hyperedge that the model knows"
            notes.append(f"{blind:,} nodes are {why}; it has little to go on there.")


def _packed(prefix: str, x: Any) -> dict[str, Any]:
    if not sp.issparse(x):
        return {f"{prefix}features": x}
    x = sp.csr_array(x)
    parts = {"values": x.data, "columns": x.indices, "rows": x.indptr, "shape": np.array(x.shape)}
    return {prefix + name: part for name, part in parts.items()}


def _unpacked(prefix: str, arrays: Arrays, width: int) -> Any:
    """``width`` serves where no shape was saved."""
    if f"{prefix}values" not in arrays:
        return arrays.get(f"{prefix}features")
    values, columns, rows = (arrays[prefix + name] for name in ("values", "columns", "rows"))
    shape = arrays.get(f"{prefix}shape", (len(rows) - 1, width))
    return sp.csr_array((values, columns, rows), shape=tuple(shape))


def _share(origin: NDArray[np.intp]) -> str:
    return f"{(origin >= 0).sum():,} of these {len(origin):,}"
