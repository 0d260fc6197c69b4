"""Which tables a list of runs gives. The terminal and every file of a report share them."""

from collections.abc import Iterable

from hgzoo.data.perturbations import PERTURBATIONS
from hgzoo.experiments.records import Record
from hgzoo.experiments.statistics import boards
from hgzoo.reports.efficiency import efficiency_tables
from hgzoo.reports.naming import AS_TYPED, Naming
from hgzoo.reports.studies import Study, studies
from hgzoo.reports.tables import ReportTable, summaries


class Contents:
    """The ``records``, as leaderboards of the plain runs and studies of those in a sweep."""

    def __init__(self, records: Iterable[Record], *, as_in_papers: bool = False) -> None:
        records = list(records)
        naming = Naming.as_in_papers(records) if as_in_papers else AS_TYPED
        self.boards = boards((r for r in records if not r.axes), naming.model, naming.dataset)
        self.studies = studies(records, naming)

    def tables(self, *, efficiency: bool = False) -> list[ReportTable]:
        """The scores and then, on request, the costs."""
        scores = summaries(self.boards) + [t for study in self.studies for t in study.tables()]
        # Perturbations hardly change the costs, so theirs are shown only if there are no others.
        swept = [study.board for study in self.studies if not PERTURBATIONS.keys() >= {*study.axes}]
        costed = [*self.boards, *swept] or [study.board for study in self.studies]
        return scores + [t for board in costed if efficiency for t in efficiency_tables(board)]

    def curves(self) -> list[list[Study]]:
        """Those studies that have one. A sweep's datasets share a figure."""
        figures: dict[object, list[Study]] = {}
        for study in self.studies:
            if study.curve_axis:
                key = study.records[0].task, study.axes, study.curve_axis
                figures.setdefault(key, []).append(study)
        return list(figures.values())
