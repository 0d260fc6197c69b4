"""How a hypergraph is laid out as a DGL heterograph, and how a user's heterograph is read."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.core.attributes import Attributes, find_entries
from hgzoo.core.dgl_loader import dgl
from hgzoo.core.inputs import to_array
from hgzoo.core.sparse import densified
from hgzoo.errors import InputError

NODE, HYPEREDGE = "node", "hyperedge"
IN, HAS = (NODE, "in", HYPEREDGE), (HYPEREDGE, "has", NODE)
FEATURES, WEIGHT, HYPERGRAPH = "feat", "weight", "hypergraph"  #: The names of its data.


class Boundaries(NamedTuple):
    """In a batch, the hypergraph that each node and each hyperedge is part of, counted from 0."""

    nodes: NDArray[np.intp]
    hyperedges: NDArray[np.intp]


def incidence_of(nodes: Any, hyperedge_ids: Any, shape: tuple[int, int]) -> sp.csc_array:
    """Sorts memberships by hyperedge, then node, and merges repeats."""
    return sp.csc_array((np.ones(len(nodes), dtype=bool), (nodes, hyperedge_ids)), shape=shape)


def read_structure(graph: Any) -> tuple[sp.csc_array, Attributes]:
    """The incidence matrix of a user's heterograph, and what its hyperedges and edges carry."""
    if not isinstance(graph, dgl.DGLGraph):
        raise InputError(f"from_dgl takes a DGL heterograph, not a {type(graph).__name__}")
    if set(graph.ntypes) != {NODE, HYPEREDGE}:
        raise InputError(f"the node types must be {NODE!r} and {HYPEREDGE!r}, not {graph.ntypes}")
    pairs = {}
    for relation in graph.canonical_etypes:
        if relation[0] == relation[2]:
            raise InputError(f"the edges {relation} do not join a node to a hyperedge")
        ends = torch.stack(graph.edges(etype=relation)).cpu().numpy()
        pairs[relation] = ends if relation[0] == NODE else ends[::-1]
    nodes, hyperedge_ids = np.concatenate([*pairs.values()], axis=1)
    incidence = incidence_of(nodes, hyperedge_ids, (*map(graph.num_nodes, (NODE, HYPEREDGE)),))

    own = graph.nodes[HYPEREDGE].data
    names = {*own}.union(*(graph.edges[relation].data for relation in pairs))
    if others := sorted(names - {FEATURES, WEIGHT, HYPERGRAPH, dgl.NID, dgl.EID}):
        warnings.warn(
            f"from_dgl leaves out the data {others} of hyperedges or memberships; it reads "
            f"{FEATURES!r} and {WEIGHT!r}",
            stacklevel=3,
        )
    features, weights = (_on_edges(graph, pairs, incidence, name) for name in (FEATURES, WEIGHT))
    return incidence, Attributes(own.get(FEATURES), features, weights)


def read_boundaries(graph: Any) -> Boundaries | None:
    """Those of ``dgl.batch``, or else those that :func:`write_boundaries` left."""
    if graph.batch_size > 1:
        counts = [graph.batch_num_nodes(kind).cpu().numpy() for kind in (NODE, HYPEREDGE)]
        if not counts[0].all():
            raise InputError(f"the hypergraph {counts[0].argmin()} of the batch has no node")
        return Boundaries(*(np.repeat(np.arange(graph.batch_size), own) for own in counts))
    if not all(HYPERGRAPH in graph.nodes[kind].data for kind in graph.ntypes):
        return None
    nodes, hyperedges = (to_array(graph.nodes[k].data[HYPERGRAPH]) for k in (NODE, HYPEREDGE))
    kept = np.unique(nodes)  # a part of a batch may lack some
    return Boundaries(kept.searchsorted(nodes), kept.searchsorted(hyperedges))


def write_boundaries(graph: Any, boundaries: Boundaries) -> None:
    """Where each hypergraph lies in one piece, DGL's own ``unbatch`` and readouts work as well."""
    ids: dict[str, Tensor] = {
        kind: torch.tensor(own, dtype=torch.int64)
        for kind, own in zip((NODE, HYPEREDGE), boundaries, strict=True)
    }
    for kind, own in ids.items():
        graph.nodes[kind].data[HYPERGRAPH] = own
    if all((own.diff() >= 0).all() for own in ids.values()):
        count = int(ids[NODE].max()) + 1
        graph.set_batch_num_nodes({k: own.bincount(minlength=count) for k, own in ids.items()})
        memberships = ids[NODE][graph.edges(etype=IN)[0]].bincount(minlength=count)
        graph.set_batch_num_edges({IN: memberships, HAS: memberships})


def with_dense_data(graph: Any) -> Any:
    """A clone with its own copy of the data. DGL can neither gather from nor save sparse data."""
    own = graph.clone()
    for data in (own.nodes[NODE].data, own.nodes[HYPEREDGE].data, own.edges[IN].data):
        for name, values in list(data.items()):
            advice = "hg.structure() gives the heterograph without its data"
            data[name] = densified(values, advice) if values.is_sparse else values.clone()
    return own


def to_device(graph: Any, device: torch.device) -> Any:
    """DGL computes on a GPU only in its CUDA build, which torch's does not bring along."""
    if device.type == "cpu":
        return graph
    if not dgl.ndarray.gpu(device.index or 0).exist:
        raise InputError(
            f"DGL's own operations on {device} need a CUDA build of DGL for torch "
            f"{torch.__version__}, and DGL {dgl.__version__} here has no CUDA. Install one from "
            "https://www.dgl.ai/pages/start.html, run on the CPU, or use the functions of hgzoo.nn"
        )
    return graph.to(device)


def _on_edges(graph: Any, pairs: dict[Any, Any], incidence: sp.csc_array, name: str) -> Any:
    """The edges' data ``name`` for each membership. Both directions may hold it."""
    total, holders = None, np.zeros(incidence.nnz, np.float32)
    for relation, (nodes, hyperedge_ids) in pairs.items():
        if (values := graph.edges[relation].data.get(name)) is None:
            continue
        own = Attributes(None, *((values, None) if name == FEATURES else (None, values.flatten())))
        places = find_entries(incidence, nodes, hyperedge_ids)
        merged = own.checked(0, len(places)).merged(places, incidence.nnz)
        found = getattr(merged, merged.given[0])
        total = found if total is None else total + found
        holders[places] += 1
    if total is None:
        return None
    if not holders.all():
        raise InputError(f"only some of the memberships have the data {name!r}")
    return sp.diags_array(1 / holders) @ total
