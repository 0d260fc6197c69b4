"""What to cite for a model or a dataset."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    """A publication. ``authors`` are joined by "and", as in BibTeX."""

    authors: str
    year: int
    title: str | None = None
    conference: str | None = None
    journal: str | None = None
    arxiv: str | None = None
    doi: str | None = None

    @property
    def surnames(self) -> list[str]:
        """Of authors written as "Given Surname" or as "Surname, Given"."""
        names = self.authors.replace(" et al.", " and others").split(" and ")
        return [
            name.partition(",")[0] if "," in name else name.strip().rpartition(" ")[2]
            for name in names
        ]

    def __str__(self) -> str:
        first, *rest = self.surnames
        many = len(rest) > 1 or rest == ["others"]
        who = f"{first} et al." if many else " and ".join([first, *rest])
        links = [f"arXiv:{self.arxiv}" if self.arxiv else "", f"doi:{self.doi}" if self.doi else ""]
        parts = [who, self.title, self.conference or self.journal, str(self.year), *links]
        return ", ".join(filter(None, parts))
