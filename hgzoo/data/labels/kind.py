"""What depends on the kind of a label. The base class is for tasks that use no label."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hgzoo.data.io.cells import Texts
from hgzoo.data.io.context import Context
from hgzoo.data.io.table import Table

Labels = NDArray[Any]  #: A label for each node, with None or NaN where it is unknown.


class LabelKind:
    """Reads and describes the labels of a task."""

    #: Those in one hyperedge are like ratings, and not like roles, of which one rules out another.
    are_independent = False

    def from_python(self, labels: Any) -> Labels | None:
        """A checked copy of the ``labels`` of a :class:`Dataset`; None if they are not used."""
        return None

    def from_table(self, table: Table, key: str, column: str, context: Context) -> Labels | None:
        """Likewise from a ``column``, with a label for each distinct id in the column ``key``."""
        return None

    def compact(self, labels: Labels) -> Labels:
        """Known ``labels`` in NumPy's own type for them."""
        return np.array(labels.tolist()) if labels.dtype == object else labels

    def strata(self, labels: Labels) -> Labels:
        """For known ``labels``, the groups that each part of a split should draw from."""
        return np.zeros(len(labels))

    def counts(self, labels: Labels) -> Counter[Any]:
        """How many nodes each class has."""
        return Counter()

    def summary(self, labels: Labels) -> list[str]:
        """Facts that show a user how known ``labels`` were read."""
        return [f"{name}: {count:,}" for name, count in self.counts(labels).most_common()]

    def as_classes(self, labels: Labels) -> list[Texts]:
        """One or more ways to group known ``labels``, for finding columns that give them away."""
        return [labels]

    def is_copy(self, cells: pd.Series, labels: Labels, *, in_any_form: bool) -> bool:
        """Whether ``cells`` repeat the ``labels`` in a way that ``as_classes`` does not show."""
        return False
