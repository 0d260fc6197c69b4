"""The maximal cliques of a plain graph."""

from collections.abc import Iterable

import networkx as nx

from hgzoo.errors import InputError

#: The cliques may hold this many memberships per edge; their number can be exponential.
MAX_MEMBERSHIPS_PER_EDGE = 100


def maximal_cliques(pairs: Iterable[list[int]], advice: str) -> list[list[int]]:
    """Sorted. ``advice`` says what to do if there are too many."""
    graph = nx.Graph(list(pairs))
    cliques, budget = [], MAX_MEMBERSHIPS_PER_EDGE * graph.number_of_edges()
    for clique in nx.find_cliques(graph):
        cliques.append(sorted(clique))
        budget -= len(clique)
        if budget < 0:
            raise InputError(
                f"this graph is too dense to lift: its maximal cliques hold over "
                f"{MAX_MEMBERSHIPS_PER_EDGE} memberships per edge; {advice}"
            )
    return sorted(cliques)
