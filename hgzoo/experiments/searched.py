"""Which labels a search read. A file of tuned parameters says so, and a benchmark scores none."""

import numpy as np
from pydantic import BaseModel, Field

from hgzoo.data import Dataset
from hgzoo.data.protocols import in_development
from hgzoo.data.split import Positions
from hgzoo.errors import InputError
from hgzoo.experiments.sources import digest
from hgzoo.registry import find_task
from hgzoo.tasks import Task

KEY = "tuned_on"  #: In a model's table for a dataset: a list of ``Searched``.


class Searched(BaseModel, frozen=True, extra="forbid"):
    """The splits of one search. They are drawn again, which is shorter than a list of nodes."""

    task: str
    protocol: str
    seeds: tuple[int, ...] = Field(min_length=1)
    development: bool = False  #: It also read the development fifth of their test nodes.
    fingerprint: str = ""  #: Of what it read, which shows whether the data has changed since.

    def bears_on(self, task: Task) -> bool:
        """Whether that task scores what this one read: both nodes, or both hyperedges."""
        own = find_task(self.task)
        return (own.is_supervised and task.is_supervised) or own.level == task.level

    def positions(self, data: Dataset) -> Positions:
        """Of the nodes or hyperedges that it trained on or scored."""
        task, parts = find_task(self.task), []
        for split in (task.split(data, self.protocol, seed) for seed in self.seeds):
            parts += [split.train, split.val]
            if self.development:
                parts.append(split.test[in_development(split.test)])
        return np.unique(np.concatenate(parts))

    def on(self, data: Dataset) -> "Searched":
        """The same, with the fingerprint that it has on ``data``."""
        read = self.positions(data)
        answers = find_task(self.task).answers(data, read)
        return self.model_copy(update={"fingerprint": digest(read, repr(answers).encode())})

    def was_on(self, data: Dataset) -> bool:
        """Whether what it read is still the same in ``data``."""
        try:
            return self.on(data) == self
        except InputError:  # its splits cannot even be drawn from this data
            return False
