"""Checks that the ids of two tables really match, and finds the likely cause where they do not."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from hgzoo.data.groups import Groups
from hgzoo.data.io.cells import MISSING, shorten
from hgzoo.data.io.context import Context
from hgzoo.errors import InputError

OF_HYPEREDGES = (
    "these are the ids of hyperedges. Their labels need `level='hyperedge'`, and their features "
    "go in `hyperedge_features`; or `transpose=True` makes nodes of them"
)

_MARKERS = {"NaN", "NaT"} | {case(text) for text in MISSING for case in (str, str.upper, str.title)}
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d\d")  # how a spreadsheet saves a long number


def _as_integers(text: str) -> str:
    text = re.sub(r"(?m)^\d{1,3}([, .']\d{3})+$", lambda n: re.sub(r"\D", "", n[0]), text)
    return re.sub(r"(?m)^\d(\.\d+)?e\+\d\d$", lambda n: str(int(float(n[0]))), text)  # R's 1e+05


def _plain_letters(text: str) -> str:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))  # accents
    return re.sub(r"(?m)[-_. ](?<=[^\d\n].)|[-_ ](?=[^\d\n])|^'", "", text)


#: What happens to an id on its way through other programs, and how to undo it on every line.
_SLIPS: dict[str, Callable[[str], str]] = {
    "letter case": str.casefold,
    "a .0 at the end": partial(re.compile(r"(?m)[.,](?<=\d.)00?$").sub, ""),
    "the way a number is written": _as_integers,
    "leading zeros, which a spreadsheet drops": partial(
        re.compile(r"0(?<![\d.]0)0*(?=\d)").sub, ""
    ),
    "spaces, accents or punctuation": _plain_letters,
}


def _essences(ids: pd.Index) -> list[str]:
    """With every slip undone. One long text is far quicker than a call for each id."""
    text = "\n".join(name.replace("\n", " ") for name in ids.tolist())
    for undo in _SLIPS.values():
        text = undo(text)
    return text.split("\n")


def misspelt(strays: pd.Index, others: pd.Index) -> str | None:
    """Says how ids that are not among ``others`` differ from some that are, if only by a slip."""
    if not len(strays) or not len(others):
        return None
    by_essence = dict(zip(_essences(others), others.tolist(), strict=True))
    tried = dict(zip(strays[:10_000], _essences(strays[:10_000]), strict=True))
    pairs = [(stray, by_essence[key]) for stray, key in tried.items() if key in by_essence]
    # Where letter case tells many ids apart, as in random codes, a few pairs are chance.
    is_telling = len(by_essence) < 0.99 * len(others) - 2
    if not pairs or (is_telling and 2 * len(pairs) < len(tried)):
        return None
    stray, other = pairs[0]
    causes = (cause for cause, undo in _SLIPS.items() if undo(stray) == undo(other))
    return f"{shorten(stray)} and {shorten(other)} differ only in {next(causes, 'their spelling')}"


def likely_cause(strays: pd.Index, own: pd.Index, others: pd.Index) -> str | None:
    """Why ``strays``, which are among the ids ``own``, are not among ``others``."""
    if len(strays) == 1 and strays[0].isdecimal() and all(map(str.isdecimal, others)):
        stray, last = int(strays[0]), max(map(int, others))
        is_lower = stray == 0 and "1" in others and str(last) not in own
        is_higher = stray == last + 1 and "0" in others and "0" not in own
        if (is_lower or is_higher) and len(own) > 3:
            return "one table seems to count from 0, and the other from 1"
    return misspelt(strays, others)


def are_hyperedges(ids: pd.Index, groups: Groups) -> bool:
    """Whether a table's ids fit the hyperedges, and fit them better than the nodes."""
    count = len(groups.hyperedges)
    if len(ids) > 1.1 * count:
        return False
    as_nodes = int((groups.nodes.get_indexer(ids) >= 0).sum())
    # Numbers fit both, so there the sign is a row for each hyperedge, and not one for each node.
    if as_nodes and (len(ids) != count or count < 4 or abs(count - len(groups.nodes)) <= 1):
        return False
    as_hyperedges = int(ids.isin(groups.hyperedges.astype(str)).sum())
    return as_hyperedges == count if as_nodes else groups.are_named and as_hyperedges > len(ids) / 2


def check_spelling(groups: Groups, source: str, context: Context) -> None:
    """Refuses ids that a spreadsheet has rounded, and reports those that only letter case parts."""
    for kind, ids in _named_ids(groups).items():
        joined = "\0".join(ids.tolist())
        if rounded := "E+" in joined and _ROUNDED.search(joined):
            context.mismatch(
                f"{source}: the {kind} {rounded[0]!r} is a long number that a spreadsheet has "
                "rounded, so different ids may have become one"
            )
        if (lower := joined.lower()) != joined and len(set(lower.split("\0"))) < len(ids):
            one, other = sorted(ids[ids.str.lower().duplicated(keep=False)], key=str.lower)[:2]
            context.notes.append(f"{source}: {shorten(one)} and {shorten(other)} are two {kind}s.")


def without_markers(groups: Groups, listed: list[Any], source: str, context: Context) -> Groups:
    """Refuses an id such as NA where it would join unrelated rows; drops those in ``missing``.

    ``listed`` has the ids of each other table. A node that is among them is a name.
    """
    missing, literal = {"", *context.use("missing")}, context.use("literal")
    markers = (_MARKERS | missing).difference(literal)
    dropped: dict[str, list[str]] = {"node": [], "hyperedge": []}
    for kind, ids in _named_ids(groups).items():
        is_node = kind == "node"
        for name in sorted(markers.intersection(ids.tolist())):
            if is_node and any(name in own for own in listed):
                continue
            count = int(groups.incidence.sum(axis=int(is_node))[ids.get_loc(name)])
            if name in missing:
                dropped[kind].append(name)
            elif count > (2 if is_node else 1):  # a node of that name may well be in two
                raise InputError(
                    f"{source}: {count:,} memberships have the {kind} {name!r}. Pass "
                    f"`missing={name!r}` if that stands for no value, or `literal={name!r}` if it "
                    "is a name"
                )
    if not any(dropped.values()):
        return groups
    kept = groups.without(*dropped.values())
    if lost := groups.incidence.nnz - kept.incidence.nnz:
        context.notes.append(f"{source}: {lost:,} memberships lack an id, and are left out.")
    return kept


def _named_ids(groups: Groups) -> dict[str, pd.Index]:
    return {"node": groups.nodes} | ({"hyperedge": groups.hyperedges} if groups.are_named else {})
