"""Checks what users pass for a hypergraph, and copies it into the form that is stored."""

from collections.abc import Iterable, Mapping
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from numpy.typing import NDArray
from torch import Tensor

from hgzoo.errors import InputError

#: Features with at most this share of non-zeros are stored and multiplied as sparse.
SPARSE_DENSITY = 0.2


def to_numpy(values: Any) -> NDArray[Any]:
    if isinstance(values, Tensor):
        values = values.detach().cpu()
        return (values.float() if values.dtype == torch.bfloat16 else values).numpy()
    return np.asarray(values)


def read_memberships(
    hyperedges: Iterable[Iterable[int]], num_nodes: int | None
) -> tuple[NDArray[np.int64], NDArray[np.int64], int]:
    """The node and the hyperedge of every membership, and the number of hyperedges."""
    if isinstance(hyperedges, str | Mapping | pd.DataFrame) or sp.issparse(hyperedges):
        raise InputError(
            f"hyperedges must be lists of node positions, not a {type(hyperedges).__name__}"
        )
    if not isinstance(hyperedges, Iterable):
        raise InputError(f"hyperedges must be lists of node positions, not {hyperedges!r}")
    limit = np.iinfo(np.int64).max if num_nodes is None else num_nodes
    if isinstance(hyperedges, np.ndarray | Tensor):
        table = to_numpy(hyperedges)
        if table.ndim == 2 and table.dtype.kind in "iu" and table.size:
            _refuse_array(table)
            if 0 <= table.min() <= table.max() < limit:
                hyperedge_ids = np.repeat(np.arange(len(table)), table.shape[1])
                return table.astype(np.int64).ravel(), hyperedge_ids, len(table)
    groups = [_members(index, group) for index, group in enumerate(_plain(hyperedges))]
    refuse_other_layouts(groups)
    members = list(chain.from_iterable(groups))
    hyperedge_ids = np.repeat(np.arange(len(groups)), [len(group) for group in groups])

    # Looking at each member is slow, so it is left for input that may be wrong.
    if members and (set(map(type, members)) != {int} or min(members) < 0 or max(members) >= limit):
        members = [_plain(member) for member in members]
        for owner, member in zip(hyperedge_ids, members, strict=True):
            if not isinstance(member, int) or isinstance(member, bool):
                raise InputError(f"hyperedge {owner} has the member {member!r}, not an integer")
            if not 0 <= member < limit:
                span = "from 0" if num_nodes is None else f"from 0 to {num_nodes - 1}"
                raise InputError(
                    f"hyperedge {owner} has the member {member}, but nodes are numbered {span}"
                )
    return np.array(members, dtype=np.int64), hyperedge_ids, len(groups)


def read_incidence(matrix: Any) -> sp.coo_array:
    """The ones of a matrix that holds nothing but zeros and ones."""
    matrix = _numeric_matrix(matrix, "the incidence matrix")
    if matrix.ndim != 2:
        raise InputError(f"an incidence matrix is nodes × hyperedges, not {matrix.shape}")
    entries = sp.coo_array(matrix)
    entries.eliminate_zeros()
    if len(bad := np.flatnonzero(entries.data != 1)):
        row, column, value = entries.row[bad[0]], entries.col[bad[0]], entries.data[bad[0]]
        raise InputError(
            f"the incidence matrix holds {value} for node {row} in hyperedge {column}, not 0 or 1"
        )
    return entries


def read_num_nodes(num_nodes: Any, features: Tensor | None) -> int | None:
    if num_nodes is None:
        return None if features is None else len(features)
    if not isinstance(num_nodes, Integral) or int(num_nodes) < 1:
        raise InputError(f"num_nodes must be a positive integer, not {num_nodes!r}")
    if features is not None and len(features) != num_nodes:
        raise InputError(f"features have {len(features)} rows, but there are {num_nodes} nodes")
    return int(num_nodes)


def read_features(features: Any) -> Tensor:
    """A float32 copy of the features of nodes, whatever form it came in."""
    return to_tensor(read_matrix(features, "node"))


def read_matrix(features: Any, kind: str) -> Any:
    """A float32 NumPy or SciPy copy of finite ``features``, with a row for each of a ``kind``."""
    names, what = column_names(features), "features" if kind == "node" else f"{kind}_features"
    matrix = _numeric_matrix(features, what)
    if matrix.ndim != 2 or not matrix.shape[1] or (kind == "node" and not matrix.shape[0]):
        raise InputError(
            f"{what} need a row per {kind} and at least one column, not the shape {matrix.shape}"
        )
    if sp.issparse(matrix):
        matrix = sp.csr_array(matrix)
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data if sp.issparse(matrix) else matrix).all():
        entries = sp.coo_array(matrix)
        bad = np.flatnonzero(~np.isfinite(entries.data))[0]
        row, column, value = entries.row[bad], entries.col[bad], entries.data[bad]
        raise InputError(
            f"the feature of {kind} {row} in column {repr(names[column]) if names else column} "
            f"is {value}; features must be finite as 32-bit floats"
        )
    return matrix


def to_tensor(matrix: Any) -> Tensor:
    """From a float32 NumPy or SciPy ``matrix``: sparse or dense by its density alone."""
    values = matrix.data if sp.issparse(matrix) else matrix
    if np.count_nonzero(values) > SPARSE_DENSITY * matrix.shape[0] * matrix.shape[1]:
        return torch.from_numpy(matrix.toarray("C") if sp.issparse(matrix) else matrix)
    rows = sp.csr_array(matrix)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    entries = rows.tocoo()
    places = torch.from_numpy(np.stack([entries.row, entries.col]).astype(np.int64))
    with torch.sparse.check_sparse_tensor_invariants():  # torch warns unless told either way
        return torch.sparse_coo_tensor(
            places, torch.from_numpy(entries.data), matrix.shape, is_coalesced=True
        )


def to_array(values: Tensor | None) -> Any:
    """The reverse of :func:`to_tensor`. None stays None."""
    if values is None:
        return None
    return to_numpy(values) if values.layout == torch.strided else tensor_to_scipy(values)


def column_names(features: Any) -> tuple[str, ...] | None:
    return tuple(map(str, features.columns)) if isinstance(features, pd.DataFrame) else None


def read_weights(weights: Any, count: int, kind: str = "hyperedge") -> Tensor:
    array = _floats(to_numpy(weights) if isinstance(weights, Tensor) else weights, "weights")
    if array.shape != (count,):
        raise InputError(
            f"weights need one value for each of the {count} {kind}s, not the shape {array.shape}"
        )
    bad = np.flatnonzero(~(np.isfinite(array) & (array >= 0)))
    if len(bad):
        raise InputError(
            f"the weight of {kind} {bad[0]} is {array[bad[0]]}; "
            "weights must be finite and not negative"
        )
    return torch.from_numpy(array)


def tensor_to_scipy(sparse: Tensor) -> sp.csr_array:
    entries = sparse.detach().cpu().to_sparse_coo().coalesce()
    places = tuple(entries.indices().numpy())
    return sp.csr_array((to_numpy(entries.values()), places), shape=entries.shape)


def refuse_other_layouts(groups: list[list[Any]]) -> None:
    """Two common layouts would pass for lists of members, but for their repeated members."""
    if len(groups) < 2 or any(len(group) != len(groups[0]) for group in groups):
        return
    if len(groups) > 2 and any(_plain(member) not in (0, 1) for member in groups[0]):
        return  # before any copy, for a large graph
    kind = pd.api.types.infer_dtype([*chain.from_iterable(groups)], skipna=False)
    if kind not in ("integer", "boolean", "floating", "mixed-integer-float") or not groups[0]:
        return
    array = np.array(groups)
    # Two hyperedges may well repeat a member. An index numbers one of its rows without gaps.
    is_index = len(array) == 2 and any(
        row.min() == 0 and row.max() + 1 == len(np.unique(row)) < len(row)
        for row in (array if array.shape[1] > 3 else array[1:])
    )
    if is_index or np.isin(array, (0, 1)).all():
        _refuse_array(array)


def _refuse_array(array: NDArray[Any]) -> None:
    could_be = len(array) == 2 or (len(array) > 2 and array.max() <= 1)
    if could_be and (np.diff(np.sort(array.astype(float), axis=1)) == 0).any():
        layout = (
            "an incidence matrix" if array.max() <= 1 else "an index of (node, hyperedge) pairs"
        )
        raise InputError(
            f"hyperedges looks like {layout}; pass a list of members per hyperedge, "
            "a matrix to Hypergraph.from_incidence, or an index to Groups.from_pyg"
        )


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic | Tensor) else value


def _members(index: int, group: Any) -> list[Any]:
    if type(group) is list:  # the usual case; the checks below take most of the time
        return group
    group = _plain(group)
    if isinstance(group, str | bytes) or not isinstance(group, Iterable):
        raise InputError(f"hyperedge {index} is {group!r}, not a list of node positions")
    return list(group)


def _numeric_matrix(features: Any, what: str) -> Any:
    if isinstance(features, pd.DataFrame):
        for name, dtype in features.dtypes.items():
            if not pd.api.types.is_numeric_dtype(dtype):
                raise InputError(f"feature column {name!r} holds {dtype} values, not numbers")
        features = features.to_numpy(dtype=np.float64, na_value=np.nan)
    elif isinstance(features, Tensor):
        features = to_array(features)
    return _floats(features, what)


def _floats(values: Any, what: str) -> Any:
    """A float32 copy, in which values too large for it are infinite."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("found complex values")
        with np.errstate(over="ignore"):
            if sp.issparse(values):
                return values.astype(np.float32, copy=True)
            return np.array(values, dtype=np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of real numbers: {error}") from None
