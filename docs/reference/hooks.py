"""Lets MkDocs build the reference from the docstrings."""

import ast
import re
from pathlib import Path

import griffe

ROOT = Path(__file__).parents[2]


def on_page_markdown(markdown, **_):
    """Replaces ``<!-- exports of PACKAGE -->`` by an entry for each class and function of it."""

    def entries(match):
        folder = ROOT / match[1].replace(".", "/")
        listing = max(folder.glob("__init__.py*"))  # the stub, if there is one
        imports = [n for n in ast.parse(listing.read_bytes()).body if getattr(n, "module", None)]
        names = {alias.name for node in imports for alias in node.names} - {"dgl"}
        return "\n\n".join(f"::: {match[1]}.{name}" for name in sorted(names, key=str.lower))

    return re.sub(r"<!-- exports of ([\w.]+) -->", entries, markdown)


class SphinxMarkup(griffe.Extension):
    """The source has Sphinx's roles, literal blocks and ``#:`` comments. Markdown has none."""

    def on_instance(self, *, obj, **_):
        if obj.is_attribute and obj.lineno and not obj.docstring:
            lines = obj.module.lines[obj.lineno - 2 : obj.endlineno]
            above = re.findall(r"^\s*#: (.*)", lines[0]) if lines else []
            if notes := above + re.findall(r"#: (.*)", "\n".join(lines[1:])):
                obj.docstring = griffe.Docstring(" ".join(notes), parent=obj)
        if obj.docstring:
            text = re.sub(r":\w+:`~?([^`]+)`", r"`\1`", obj.docstring.value)
            obj.docstring.value = re.sub(r"::$", ":", text, flags=re.MULTILINE)
