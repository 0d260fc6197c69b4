"""What people call the columns of hyperedges and of nodes."""

from collections.abc import Iterable

from hgzoo.data.io.cells import fold

Names = frozenset[str]


def _spellings(*words: str) -> Names:
    endings = ("", "s", "id", "ids", "no", "number", "name")
    return frozenset(word + ending for word in words for ending in endings)


#: In their order of preference, so that a column ``order`` does not rival a column ``hyperedge``.
HYPEREDGE = (
    frozenset({"hyperedge", "edge", "group"}),
    _spellings("hyperedge", "edge", "group"),
    _spellings("order", "basket", "transaction", "invoice", "cart", "team"),
)
NODE = (
    frozenset({"node", "member"}),
    _spellings("node", "member", "vertex") | {"vertices"},
    _spellings("product", "item"),
)
HYPERGRAPH = _spellings("hypergraph")
ENDS = frozenset({"source", "from"}), frozenset({"target", "to"})

ANY_HYPEREDGE, ANY_NODE = Names().union(*HYPEREDGE), Names().union(*NODE)


def holds(row: Iterable[str], names: Iterable[str]) -> bool:
    """Whether a row has any of these names."""
    return not set(map(fold, names)).isdisjoint(map(fold, row))
