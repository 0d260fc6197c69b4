"""The ids that a user knows the items of each level by."""

from typing import Any

import numpy as np
import pandas as pd

from hgzoo.core import Boundaries
from hgzoo.data.groups import Groups
from hgzoo.data.io.cells import Codes
from hgzoo.data.io.listing import Ids, first_parts, last_parts


def hypergraphs_of(groups: Groups) -> tuple[pd.Index, Boundaries]:
    """Where ids are local to hypergraphs: the names of those, and where each one lies."""
    nodes, names = pd.factorize(first_parts(groups.nodes))
    names = pd.Index(names, dtype=object)
    return names, Boundaries(nodes, names.get_indexer(first_parts(groups.hyperedges)))


def item_ids(groups: Groups, level: str) -> pd.Index:
    """A text for each item, in the order of its labels."""
    if level == "hypergraph":
        return hypergraphs_of(groups)[0]
    if level != "membership":
        return groups.nodes if level == "node" else groups.hyperedge_texts
    nodes, hyperedges = groups.to_pyg().numpy()
    own = Ids(nodes, groups.nodes.to_numpy())
    return pd.Index(
        own.within(Ids(hyperedges, groups.hyperedge_texts.to_numpy())).texts, dtype=object
    )


def key_columns(groups: Groups, level: str, is_batch: bool) -> pd.DataFrame:
    """A row for each item, with the columns that would name it in a labels file."""
    if level == "hypergraph":
        return pd.DataFrame({"hypergraph": item_ids(groups, level)})
    columns: dict[str, Any] = {"hyperedge": groups.hyperedges, "node": groups.nodes}
    if level == "membership":
        nodes, hyperedges = groups.to_pyg().numpy()
        columns = {"hyperedge": groups.hyperedges[hyperedges], "node": groups.nodes[nodes]}
    else:
        columns = {level: columns[level]}
    if is_batch:
        wholes = {"hypergraph": first_parts(next(iter(columns.values())))}
        columns = wholes | {name: last_parts(ids) for name, ids in columns.items()}
    return pd.DataFrame(columns)


def items_of_memberships(groups: Groups, level: str) -> Codes:
    """For each membership, the place of the item that it is part of."""
    nodes, hyperedges = groups.to_pyg().numpy()
    if level == "hypergraph":
        return np.asarray(hypergraphs_of(groups)[1].nodes[nodes], np.intp)
    return {"node": nodes, "hyperedge": hyperedges}.get(level, np.arange(len(nodes)))
