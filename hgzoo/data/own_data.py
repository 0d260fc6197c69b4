"""A user's hyperedges, features and labels, joined by their ids."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgzoo.data.carried import CarriedEncoding, ColumnSource, Role
from hgzoo.data.dataset import Dataset
from hgzoo.data.features import Encoding
from hgzoo.data.groups import Groups
from hgzoo.data.io.cells import fold, tidy
from hgzoo.data.io.context import Context
from hgzoo.data.io.table import Table
from hgzoo.data.item_ids import hypergraphs_of
from hgzoo.data.positional import PositionalEncoding
from hgzoo.errors import InputError
from hgzoo.registry import DEFAULT_TASK, find_task


@dataclass(frozen=True)
class FeatureTable:
    table: Table
    key: str  #: Its column of ids.
    names: list[str]  #: The columns that may serve.
    rows: NDArray[np.intp]  #: For each node; -1 if it has none.
    is_optional: bool = False  #: It came with the hyperedges, so it need not hold any feature.


class OwnDataset(Dataset):
    """A dataset that ``hgzoo.read`` made."""

    path: Path | None = None  #: Of the file that it is named after, to tell it from its namesakes.


@dataclass(frozen=True, eq=False)
class OwnData:
    """Hyperedges with any features and labels, in the order of ``groups.nodes``."""

    name: str
    groups: Groups
    features: FeatureTable | None
    labels: NDArray[np.object_] | None  #: One for each item of the ``level``, or None.
    context: Context
    path: Path | None = None  #: Of the file that it is named after.
    task: str = DEFAULT_TASK  #: That the labels were read for.
    carried: dict[Role, ColumnSource] = field(
        default_factory=dict
    )  #: By hyperedges and memberships.

    @property
    def level(self) -> str:
        """What has a label."""
        return "node" if self.labels is None else self.context.level

    @property
    def is_batch(self) -> bool:
        """Whether the files hold several hypergraphs."""
        return "hypergraph_column" in self.context.found

    @cached_property
    def attributed(self) -> tuple[CarriedEncoding, Groups]:
        """An encoding learned from ``carried``, and the groups with their attributes under it."""
        encoding = CarriedEncoding.learn(self.carried, self.context)
        attributes = encoding.transform(self.carried, self.groups, self.context)
        return encoding, replace(self.groups, attributes=attributes)

    @property
    def notes(self) -> list[str]:
        """What was skipped, or matched nothing."""
        return self.context.notes

    @cached_property
    def encoded(self) -> tuple[Encoding | None, Any]:
        """An encoding learned from these features, and their matrix under it."""
        if (own := self.features) is None:
            return None, None
        encoding, numbers = Encoding.learn(own.table, own.names, self.context)
        if encoding.columns:
            return encoding, encoding.transform(numbers, own.rows)
        if own.is_optional:
            return None, None
        raise InputError(f"{own.table.source} has no column that can serve as a feature")

    @cached_property
    def positional(self) -> PositionalEncoding | None:
        """The encoding that these features need beside them, if any."""
        x = self.encoded[1]
        if x is None or self.is_batch:  # coordinates in one hypergraph mean nothing in the next
            return None
        return PositionalEncoding.learn(self.groups.incidence, x)

    def cells_of(self, node: int, names: Iterable[str]) -> dict[str, str]:
        """A node's cells in some feature columns, as text; none if it has no row."""
        if (own := self.features) is None or own.rows[node] < 0:
            return {}
        cells = {
            fold(name): tidy(cell) for name, cell in own.table.cells.iloc[own.rows[node]].items()
        }
        return {name: cells[fold(name)] for name in names}

    def check_linked(self) -> None:
        """Refuses to train on hyperedges that link nothing, which is how a misread file looks."""
        sizes = np.diff(self.groups.incidence.indptr)
        if len(sizes) and sizes.max() < 2:
            raise InputError(
                f"no two nodes of {self.name} share a hyperedge. If its cells list several "
                "members, pass `form='member-lists'`; else check its columns and `delimiter`"
            )

    @cached_property
    def dataset(self) -> Dataset:
        """For ``bench``. Its protocol trains on 20 labels a class, or on half if there are few."""
        self.check_linked()
        own = "per-class:20" if min(self.classes.values(), default=0) >= 40 else "ratio:0.5"
        is_plain = self.level == "node" and not self.is_batch
        protocol = find_task(self.task).protocol(own) if is_plain else None
        x, groups = self.encoded[1], self.attributed[1]
        hg = groups.hypergraph(groups.incidence if x is None and is_plain else x)
        if self.positional:
            hg = hg.annotated(self.positional.transform(groups.incidence), None)
        if self.is_batch:
            hg = hg.with_boundaries(hypergraphs_of(groups)[1])
        data = OwnDataset(
            hg, self.labels, task=self.task, level=self.level, name=self.name, protocol=protocol
        )
        data.path = self.path
        return data

    @cached_property
    def classes(self) -> dict[Any, int]:
        """The number of labels of each class, most first."""
        kind = find_task(self.task).labels
        return {} if self.labels is None else dict(kind.counts(self.labels).most_common())
