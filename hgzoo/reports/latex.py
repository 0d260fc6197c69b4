"""LaTeX tables and BibTeX entries, in ASCII that any engine compiles."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import count
from urllib.parse import quote

from hgzoo.registry.papers import Paper, distinct
from hgzoo.reports.tables import Entry, ReportTable

_COLUMNS = 5  # of figures; more would leave the page
_FIGURE_SIZE = r"width=\linewidth,height=0.4\textheight,keepaspectratio"

_SYMBOLS = (
    {character: "\\" + character for character in "&%$#_"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\ they would be its options
    | {
        "{": r"\textbraceleft{}",  # BibTeX counts escaped braces too
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\texttt{\char18}",
        "±": r"$\pm$",
        "†": r"$^\dagger$",
        "²": r"$^2$",
        "–": "--",
        "\u2019": "'",
    }
    | {
        c: rf"{{\{name}}}"
        for c, name in zip("ßøØłŁæ", ["ss", "o", "O", "l", "L", "ae"], strict=True)
    }
)
_ACCENTS = {
    unicodedata.lookup(f"COMBINING {name}"): command
    for name, command in {
        "GRAVE ACCENT": "`",
        "ACUTE ACCENT": "'",
        "CIRCUMFLEX ACCENT": "^",
        "TILDE": "~",
        "MACRON": "=",
        "BREVE": "u",
        "DOT ABOVE": ".",
        "DIAERESIS": '"',
        "RING ABOVE": "r",
        "DOUBLE ACUTE ACCENT": "H",
        "CARON": "v",
        "CEDILLA": "c",
    }.items()
}


def escape(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def to_latex(*tables: ReportTable) -> str:
    """``table`` environments, several for a wide one. They need the booktabs package."""
    parts = [p for t in tables for p in t.without_empty_columns().parts(_COLUMNS, repeat_note=True)]
    labels = slugs(part.label or part.title for part in parts)
    return "\n\n".join(map(_environment, parts, labels))


def slugs(names: Iterable[str]) -> list[str]:
    """Distinct words of lower-case letters, digits and hyphens, for labels and files."""
    found: list[str] = []
    for name in names:
        slug = stem = "-".join(re.findall(r"[a-z0-9]+", name.lower())) or "table"
        for number in count(2):
            if slug not in found:
                break
            slug = f"{stem}-{number}"
        found.append(slug)
    return found


def document(papers: Iterable[Paper], captions: Mapping[str, str]) -> str:
    """A whole document around the other files of a report. ``captions`` go by a figure's name."""
    figures = [
        line
        for name, caption in captions.items()
        for line in (
            r"\begin{figure}[htbp]",
            r"\centering",
            rf"\includegraphics[{_FIGURE_SIZE}]{{{name}.pdf}}",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{fig:{name}}}",
            r"\end{figure}",
        )
    ]
    bibliography = [r"\nocite{*}", r"\bibliographystyle{plain}", r"\bibliography{references}"]
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        r"\begin{document}",
        r"\input{tables}",
        *figures,
        r"\clearpage",
        *(bibliography if list(papers) else []),
        r"\end{document}",
    ]
    return "\n".join(lines)


def to_bibtex(papers: Iterable[Paper]) -> str:
    entries: dict[str, str] = {}
    for paper in distinct(papers):
        words = [paper.surnames[0], str(paper.year), *re.findall(r"\w{4,}", paper.title or "")[:1]]
        key = re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", "".join(words)).lower())
        while key in entries:
            key += "x"
        fields = {
            "author": paper.authors.replace(" et al.", " and others"),
            "title": paper.title,
            "booktitle": paper.conference,
            "journal": paper.journal,
            "volume": paper.volume,
            "number": paper.number,
            "pages": paper.pages and re.sub(r"\s*[-–]+\s*", "--", str(paper.pages)),
            "year": paper.year,
            "note": paper.arxiv and f"arXiv:{paper.arxiv}",
        }
        escaped = {name: escape(str(value)) for name, value in fields.items() if value}
        if paper.title:
            escaped["title"] = f"{{{escaped['title']}}}"  # keeps its capitals
        if paper.doi:  # styles print it verbatim
            escaped["doi"] = re.sub(r"[^\w./:;()<>-]", "", paper.doi, flags=re.ASCII)
        if paper.url:  # verbatim too, so braces and backslashes are percent-encoded
            escaped["url"] = quote(paper.url, safe="%/:?#[]@!$&'()*+,;=")
        kind = "article" if paper.journal else "inproceedings" if paper.conference else "misc"
        lines = [f"  {name} = {{{text}}}," for name, text in escaped.items()]
        entries[key] = "\n".join([f"@{kind}{{{key},", *lines, "}"])
    return "\n\n".join(entries.values())


def _environment(table: ReportTable, label: str) -> str:
    def line(row: list[Entry]) -> str:
        forms = {"best": r"\textbf{{{}}}", "second": r"\underline{{{}}}", None: "{}"}
        cells = [forms[entry.emphasis].format(escape(entry.text)) for entry in row]
        return " & ".join(cells) + r" \\"

    caption = f"{table.title}. {table.note}"
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{tab:{label}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
            r"\toprule",
            line([Entry(name) for name in table.header]),
            r"\midrule",
            *map(line, table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _character(character: str) -> str:
    if character in _SYMBOLS or " " <= character <= "~":
        return _SYMBOLS.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"{{\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}}}"
    return f"(U+{ord(character):04X})"  # pdfLaTeX has no glyph for it
