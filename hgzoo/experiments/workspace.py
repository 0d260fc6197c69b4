"""What a process keeps from one run to the next."""

from hgzoo.data import Dataset, load_dataset
from hgzoo.experiments.grid import Run

#: Above this many memberships, the operators of all models together would outweigh any one fit.
SHARED_MEMBERSHIPS = 250_000


class Workspace:
    """One dataset and what was derived from it. A grid goes by dataset, and then by model."""

    def __init__(self) -> None:
        self._last: tuple[Run, Dataset] | None = None

    def open(self, run: Run) -> Dataset:
        if self._last is None or self._last[0].data_key != run.data_key:
            self.close()
            data = load_dataset(run.data) if isinstance(run.data, str) else run.data
        else:
            previous, data = self._last  # a worker's fresh copy would have nothing derived
            is_large = data.hypergraph.num_memberships > SHARED_MEMBERSHIPS
            if is_large and previous.model.name != run.model.name:
                data.hypergraph.forget()
        self._last = run, data
        return data

    def close(self) -> None:
        if self._last is not None:
            self._last[1].hypergraph.forget()
        self._last = None


WORKSPACE = Workspace()
