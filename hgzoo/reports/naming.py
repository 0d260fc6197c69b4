"""What tables and figures call a run's model and dataset."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from hgzoo.experiments.records import Record, as_text


@dataclass(frozen=True)
class Naming:
    """By default, the names that commands take."""

    models: dict[str, str] = field(default_factory=dict)
    datasets: dict[str, str] = field(default_factory=dict)

    @classmethod
    def as_in_papers(cls, records: Iterable[Record]) -> Self:
        """By the titles that the ``records`` hold, such as HGNN+ for ``hgnn-plus``."""
        records = list(records)
        return cls(
            _distinct({r.model: r.model_title or r.model for r in records}),
            _distinct({r.dataset: r.dataset_title or r.dataset for r in records}),
        )

    def model(self, record: Record) -> str:
        return self.models.get(record.model, record.model)

    def dataset(self, record: Record) -> str:
        return self.datasets.get(record.dataset, record.dataset)

    def row(self, record: Record, without: str | None = None) -> str:
        """The model with what was varied, but for the axis ``without``."""
        values = setting(record.varied, without)
        return f"{self.model(record)} ({values})" if values else self.model(record)


AS_TYPED = Naming()


def setting(varied: Mapping[str, Any], without: str | None = None) -> str:
    """Such as ``heads=4, attention=true``."""
    return ", ".join(f"{k}={as_text(v)}" for k, v in varied.items() if k != without)


def _distinct(titles: dict[str, str]) -> dict[str, str]:
    """Two names with one title would be averaged as one row, so those keep their names."""
    counts = Counter([*titles.values(), *(name for name in titles if name != titles[name])])
    return {name: title for name, title in titles.items() if counts[title] == 1}
