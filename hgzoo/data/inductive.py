"""What a fit sees under an inductive protocol: the hypergraph without its hidden nodes."""

import numpy as np

from hgzoo.data.dataset import Dataset
from hgzoo.data.split import Split
from hgzoo.errors import InputError


def without_hidden(data: Dataset, split: Split) -> tuple[Dataset, Split]:
    """The other nodes, numbered anew, and the training and validation nodes among them."""
    hg = data.hypergraph
    check_can_hide(data)
    if (last := split.hidden.max()) >= hg.num_nodes:
        raise InputError(f"the split hides the node {last}, but there are {hg.num_nodes} nodes")
    data.labels_of(np.append(split.train, split.val))  # so that an error has the user's numbers
    nodes = np.setdiff1d(np.arange(hg.num_nodes), split.hidden)
    # Without features the hyperedges are a model's columns, so the emptied ones stay too.
    is_kept = (hg.incidence()[nodes].sum(axis=0) > 0) | (hg.features is None)
    part = data.replaced(hg.subgraph(nodes, np.flatnonzero(is_kept)), data.labels[nodes])
    return part, Split(train=nodes.searchsorted(split.train), val=nodes.searchsorted(split.val))


def check_can_hide(data: Dataset) -> None:
    if data.level != "node" or not data.resolved_task.is_supervised:
        raise InputError(
            "an inductive protocol hides test nodes, so it needs a task that trains on the labels "
            "of nodes"
        )
