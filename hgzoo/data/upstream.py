"""Reads the files of each upstream repository into plain arrays, and those into a dataset."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from hgzoo.core import Boundaries, Hypergraph
from hgzoo.core.heterographs import incidence_of
from hgzoo.data.split import Split

Arrays = dict[str, NDArray[Any]]
Fetch = Callable[[str], Path]  #: From ``<owner>/<repo>/<path>`` to a checked local copy.

_UNLABELLED = -1
_TRAIN, _VAL, _TEST = 1, 2, 3  # a node's role in a stored split; 0 is none


class _Unpickler(pickle.Unpickler):
    """Builds arrays and plain containers, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        # NumPy's two private helpers have moved, so they are taken from what it pickles today.
        allowed = {
            "numpy.ndarray": np.ndarray,
            "numpy.dtype": np.dtype,
            "numpy.core.multiarray._reconstruct": np.empty(0).__reduce__()[0],
            "numpy.core.multiarray.scalar": np.int64(0).__reduce__()[0],
            "scipy.sparse.csr.csr_matrix": sp.csr_matrix,
            "collections.defaultdict": defaultdict,
            "__builtin__.set": set,
            "__builtin__.list": list,
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"a dataset may not hold {module}.{name}")
        return allowed[f"{module}.{name}"]


def unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        return _Unpickler(file, encoding="latin1").load()  # some were written by Python 2


def read_hypergcn(folder: str, fetch: Fetch) -> Arrays:
    """HyperGCN's layout, which CHGNN and HyperUFG follow: three pickles, without its splits."""
    features, hyperedges, labels = (
        unpickle(fetch(f"{folder}/{name}.pickle")) for name in ("features", "hypergraph", "labels")
    )
    labels = np.asarray(labels).astype(np.int64).ravel()
    return _pack(hyperedges.values(), labels - labels.min(), features)


def read_hypergcn_splits(folder: str, fetch: Fetch) -> Arrays:
    """The ten splits of HyperGCN's layout, a file each."""
    return _roles([unpickle(fetch(f"{folder}/splits/{k}.pickle")) for k in range(1, 11)])


def read_planetoid(prefix: str, fetch: Fetch) -> Arrays:
    """The test nodes' rows are stored apart, in the order of ``test.index``."""
    allx, ally, tx, ty, y, graph = (
        unpickle(fetch(f"{prefix}.{name}")) for name in ("allx", "ally", "tx", "ty", "y", "graph")
    )
    test = np.loadtxt(fetch(f"{prefix}.test.index"), dtype=np.int64)
    nodes = np.concatenate([np.arange(len(ally)), test])  # Citeseer leaves out 15
    rows, labels = sp.vstack([allx, tx]).tocoo(), np.full(len(graph), _UNLABELLED)
    features = sp.csr_array((rows.data, (nodes[rows.row], rows.col)), (len(graph), rows.shape[1]))
    labels[nodes] = np.vstack([ally, ty]).argmax(1)
    edges = {(min(u, v), max(u, v)) for u, others in graph.items() for v in others if u != v}
    public = {"train": range(len(y)), "val": range(len(y), len(y) + 500), "test": test}
    return _pack(sorted(edges), labels, features) | _roles([public])


def read_lists(folder: str, fetch: Fetch) -> Arrays:
    """Text files with a hyperedge or a label on each line, both numbered from 1."""
    hyperedges = _lists(folder, "hyperedges", fetch)
    return _pack(hyperedges, np.concatenate(_lists(folder, "node-labels", fetch)), None)


def read_tag_lists(folder: str, fetch: Fetch) -> Arrays:
    """Likewise with several labels on a line, whose names are in a third file."""
    tags = _lists(folder, "orig-node-labels", fetch)
    names = (
        fetch(f"{folder}/label-names-{folder.rpartition('/')[2]}.txt").read_text("utf-8").split()
    )
    arrays = _pack(_lists(folder, "hyperedges", fetch), np.array([*map(len, tags)]), None)
    return arrays | {"tags": np.concatenate(tags), "tag_names": np.array(names)}


def _lists(folder: str, stem: str, fetch: Fetch) -> list[list[int]]:
    lines = fetch(f"{folder}/{stem}-{folder.rpartition('/')[2]}.txt").read_text("utf-8").split()
    return [[int(number) - 1 for number in line.split(",")] for line in lines]


def read_hic(file: str, fetch: Fetch) -> Arrays:
    """For each hypergraph its sizes and labels, a line of node tags, and a line a hyperedge."""
    lines = (list(map(int, line.split())) for line in fetch(file).read_text("utf-8").splitlines())
    hyperedges, shapes, tags, first = [], [], [], 0
    for _ in range(next(lines)[0]):
        (nodes, count, *labels), _ = next(lines), next(lines)  # in these files, all tags are equal
        hyperedges += [[first + node for node in members] for members in islice(lines, count)]
        shapes.append((nodes, count))
        tags.append(labels)
        first += nodes
    arrays = _pack(hyperedges, np.concatenate(tags), None) | {"shapes": np.array(shapes)}
    if len(arrays["labels"]) > len(tags):
        names = np.arange(arrays["labels"].max() + 1)
        counts = np.array([*map(len, tags)])
        arrays |= {"tags": arrays["labels"], "tag_names": names, "labels": counts}
    return arrays | {"num_nodes": np.array(first)}


def read_cooking(folder: str, fetch: Fetch) -> Arrays:
    """A recipe, its cuisine's number or a cuisine's name on each line. Numbers count from 1."""
    recipes, numbers, names = (
        fetch(f"{folder}/{stem}.txt").read_text("utf-8").splitlines()
        for stem in ("hyperedges", "hyperedge-labels", "hyperedge-label-identities")
    )
    hyperedges = [[int(node) - 1 for node in line.split()] for line in recipes]
    return _over_members(hyperedges, np.array(names)[np.array(numbers, dtype=int) - 1])


def read_coloured(file: str, fetch: Fetch) -> Arrays:
    """Lines ``a,b,c label``, numbered from 1."""
    rows = [line.split() for line in fetch(file).read_text("utf-8").splitlines()]
    hyperedges = [[int(node) - 1 for node in members.split(",")] for members, _ in rows]
    return _over_members(hyperedges, np.array([int(label) - 1 for _, label in rows]))


def read_edge_dependent(folder: str, fetch: Fetch) -> Arrays:
    """A file of hyperedges, one of their members' labels, and two of held-out line numbers."""
    hyperedges, labels, val, test = (
        [
            list(map(int, line.split()))
            for line in fetch(f"{folder}/{n}.txt").read_text().splitlines()
        ]
        for n in ("hypergraph", "hypergraph_pos", "valid_hindex", "test_hindex")
    )
    # Sorted, since the files list members by their role. One who is listed twice keeps the first.
    members = [
        sorted(dict(zip(own[::-1], roles[::-1], strict=True)).items())
        for own, roles in zip(hyperedges, labels, strict=True)
    ]
    roles = np.full(len(members), _TRAIN, np.int8)
    roles[np.ravel(val)], roles[np.ravel(test)] = _VAL, _TEST
    arrays = _over_members(
        [[node for node, _ in own] for own in members],
        np.array(["asker", "answerer", "accepted"])[[role for own in members for _, role in own]],
    )
    return arrays | {"roles": roles.repeat(arrays["sizes"])[None]}


def _over_members(hyperedges: list[list[int]], labels: NDArray[Any]) -> Arrays:
    arrays = _pack(hyperedges, labels, None)
    return arrays | {"num_nodes": np.array(arrays["members"].max() + 1)}


def to_hypergraph(arrays: Arrays) -> Hypergraph:
    features = arrays.get("features")
    if "feature_values" in arrays:
        parts = arrays["feature_values"], arrays["feature_columns"], arrays["feature_offsets"]
        features = sp.csr_array(parts, shape=tuple(arrays["feature_shape"]))
    members, sizes = arrays["members"], arrays["sizes"]
    hyperedge_ids = np.repeat(np.arange(len(sizes)), sizes)
    shape = int(arrays.get("num_nodes", len(arrays["labels"]))), len(sizes)
    hg = Hypergraph.from_incidence(incidence_of(members, hyperedge_ids, shape), features)
    if (shapes := arrays.get("shapes")) is None:
        return hg
    return hg.with_boundaries(Boundaries(*(np.arange(len(own)).repeat(own) for own in shapes.T)))


def to_labels(arrays: Arrays) -> Any:
    labels = arrays["labels"]
    if "tags" in arrays:  # then that array counts each node's
        return np.split(arrays["tag_names"][arrays["tags"]], labels.cumsum()[:-1])
    unknown = labels == _UNLABELLED
    return np.where(unknown, np.array(None), labels) if unknown.any() else labels


def to_splits(arrays: Arrays) -> list[Split]:
    return [
        Split(train=roles == _TRAIN, val=roles == _VAL, test=roles == _TEST)
        for roles in arrays.get("roles", ())
    ]


def _pack(hyperedges: Iterable[Iterable[int]], labels: NDArray[Any], features: Any) -> Arrays:
    groups = [list(group) for group in hyperedges]
    arrays = {
        "members": np.fromiter(chain.from_iterable(groups), np.int32),
        "sizes": np.fromiter(map(len, groups), np.int32),
        "labels": labels,
    }
    if sp.issparse(features):
        arrays["feature_values"] = features.data.astype(np.float32)
        arrays["feature_columns"], arrays["feature_offsets"] = features.indices, features.indptr
        arrays["feature_shape"] = np.array(features.shape)
    elif features is not None:
        arrays["features"] = features.astype(np.float32)
    return arrays


def _roles(splits: list[Mapping[str, Any]]) -> Arrays:
    """A row per split. A node that a list repeats, as Twitch's do, counts once."""
    last = max(np.max(nodes) for split in splits for nodes in split.values())
    roles = np.zeros((len(splits), last + 1), dtype=np.int8)
    for row, split in zip(roles, splits, strict=True):
        for part, role in {"train": _TRAIN, "val": _VAL, "test": _TEST}.items():
            row[np.array(split.get(part, ()), dtype=np.int64)] = role
    return {"roles": roles}
