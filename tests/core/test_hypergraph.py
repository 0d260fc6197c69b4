import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch

from hgzoo import Hypergraph, InputError
from hgzoo.core import SparseMatrix, derived
from hgzoo.core.dgl_loader import dgl, graphbolt_is_broken
from tests.helpers import close


def test_a_repeated_member_counts_once_and_a_repeated_hyperedge_twice():
    assert Hypergraph([[0, 1, 1]]).hyperedge_sizes.tolist() == [2]
    twice = Hypergraph([[0, 1], [1, 0]])
    assert twice.hyperedges() == [[0, 1], [0, 1]]
    assert twice.node_degrees.tolist() == [2, 2]


def test_degrees_are_weighted():
    assert Hypergraph([[0, 1], [1, 2]], weights=[3, 1]).node_degrees.tolist() == [3, 4, 1]


def test_isolated_nodes_and_empty_hyperedges_are_kept():
    hg = Hypergraph([[0, 3], []], features=np.ones((6, 2)))
    assert (hg.num_nodes, hg.num_hyperedges) == (6, 2)
    assert (hg.graph.num_nodes("node"), hg.graph.num_nodes("hyperedge")) == (6, 2)


@pytest.mark.parametrize(
    "edges",
    [
        [(0, 2), {1, 2}],
        np.array([[0, 2], [1, 2]], dtype=np.uint8),
        torch.tensor([[0, 2], [1, 2]]),
        [[np.int64(0), torch.tensor(2)], range(1, 3)],
        {"a": [0, 2], "b": [1, 2]}.values(),
    ],
)
def test_hyperedges_come_in_any_container(edges):
    assert Hypergraph(edges).hyperedges() == [[0, 2], [1, 2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hyperedges": [[0], [0, 5]], "num_nodes": 3}, "hyperedge 1 has the member 5.*0 to 2"),
        ({"hyperedges": [[0, -1]]}, "hyperedge 0 has the member -1"),
        ({"hyperedges": [[0, 1.5]]}, "hyperedge 0 has the member 1.5"),
        ({"hyperedges": [[0, "a"]]}, "hyperedge 0 has the member 'a'"),
        ({"hyperedges": [[True, False]]}, "hyperedge 0 has the member True"),
        ({"hyperedges": [0, 1]}, "hyperedge 0 is 0"),
        ({"hyperedges": {"a": [0]}}, "not a dict"),
        ({"hyperedges": np.array([[1, 0], [1, 1], [0, 1]])}, "like an incidence matrix"),
        ({"hyperedges": torch.tensor([[0, 1, 1, 2], [0, 0, 1, 1]])}, "like an index"),
        ({"hyperedges": []}, "at least one node"),
        ({"num_nodes": 2.5}, "num_nodes"),
        ({"weights": [1, -1]}, "weight of hyperedge 1 is -1"),
        ({"weights": [np.nan, 1]}, "weight of hyperedge 0 is nan"),
        ({"weights": [1]}, "each of the 2 hyperedges"),
        ({"features": [[0, 1], [2, np.nan], [1, 1]]}, "node 1 in column 1 is nan"),
        ({"features": sp.csr_array([[0], [0], [np.inf]])}, "node 2 in column 0 is inf"),
        ({"features": np.full((3, 1), 1e300)}, "32-bit"),
        ({"features": pd.DataFrame({"age": [1, None, 3]})}, "node 1 in column 'age'"),
        ({"features": pd.DataFrame({"town": list("abc")})}, "column 'town'"),
        ({"features": [1, 2, 3]}, "a row per node"),
        ({"features": [[1], [2, 3], [4]]}, "array of real numbers"),
        ({"features": np.ones((3, 1), dtype=complex)}, "complex"),
        ({"features": np.ones((4, 1)), "num_nodes": 3}, "4 rows, but there are 3 nodes"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        Hypergraph(**{"hyperedges": [[0, 1], [1, 2]]} | arguments)


@pytest.mark.parametrize("x", [np.arange(12).reshape(3, 4), np.eye(3, 20, dtype=int) * 2])
@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        sp.coo_matrix,
        sp.csc_array,
        sp.lil_array,
        torch.tensor,
        lambda x: torch.tensor(x, dtype=torch.float64, requires_grad=True),
        lambda x: torch.tensor(x, dtype=torch.bfloat16),
        lambda x: torch.tensor(x).to_sparse(),
    ],
)
def test_features_are_stored_by_density_not_by_form(x, form):
    inputs = Hypergraph([[0, 1]], features=form(x)).inputs
    assert isinstance(inputs, SparseMatrix) == (x.shape[1] == 20)
    close(inputs.to_dense(), x)
    assert inputs.to_dense().dtype == torch.float32
    assert not inputs.to_dense().requires_grad


def test_without_features_the_incidence_matrix_serves():
    close(Hypergraph([[0, 1], [1]], num_nodes=3).inputs.to_dense(), [[1, 0], [1, 1], [0, 0]])


def test_later_changes_to_the_inputs_or_the_graph_do_not_reach_it():
    x, weights = torch.ones(3, 2), np.ones(1, dtype=np.float32)
    hg = Hypergraph([[0, 1]], features=x, weights=weights)
    x += 1
    weights += 1
    hg.graph.add_edges([2], [0], etype="in")
    hg.graph.nodes["node"].data["feat"] = x
    assert hg.hyperedges() == [[0, 1]]
    assert hg.weights.tolist() == [1]
    assert (hg.inputs == 1).all()


@pytest.mark.parametrize("x", [np.arange(8.0).reshape(4, 2), np.eye(4, 30)])
@pytest.mark.parametrize(
    "copy", [lambda hg: Hypergraph.from_dgl(hg.graph), lambda hg: pickle.loads(pickle.dumps(hg))]
)
def test_round_trips(x, copy):
    back = copy(Hypergraph([[0, 2], [], [2, 0]], features=x, weights=[1, 2, 3]))
    assert back.hyperedges() == [[0, 2], [], [0, 2]]
    assert back.weights.tolist() == [1, 2, 3]
    close(back.inputs.to_dense(), x)


def test_from_dgl_takes_any_edge_name_direction_and_index_type():
    graph = dgl.heterograph(
        {("hyperedge", "contains", "node"): ([1, 0, 1, 1], [2, 0, 1, 2])},
        num_nodes_dict={"node": 4, "hyperedge": 3},
        idtype=torch.int32,
    )
    hg = Hypergraph.from_dgl(graph)
    assert (hg.hyperedges(), hg.num_nodes) == ([[0], [1, 2], []], 4)
    assert graph.num_edges() == 4


def test_from_dgl_refuses_what_it_would_misread():
    with pytest.raises(InputError, match="node types"):
        Hypergraph.from_dgl(dgl.graph(([0], [1])))
    edges = {("node", "in", "hyperedge"): ([0, 1], [0, 0])}
    with pytest.raises(InputError, match="cites"):
        Hypergraph.from_dgl(dgl.heterograph(edges | {("node", "cites", "node"): ([0], [1])}))
    graph = dgl.heterograph(edges)
    graph.nodes["node"].data["x"] = torch.ones(2, 1)
    with pytest.raises(InputError, match=r"\['x'\] but no 'feat'"):
        Hypergraph.from_dgl(graph)


def test_self_loops():
    hg = Hypergraph([[0, 1], [1], [2]], num_nodes=4, weights=[2, 3, 0])
    assert hg.with_self_loops().hyperedges()[3:] == [[0], [2], [3]]
    assert hg.with_self_loops().node_degrees.tolist() == [3, 5, 1, 1]
    assert hg.with_self_loops(every_node=True).hyperedges()[3:] == [[0], [1], [2], [3]]


def test_derived_values_belong_to_one_hypergraph_and_argument():
    @derived
    def scaled(hg, factor):
        return hg.node_degrees * factor

    one, other = Hypergraph([[0]]), Hypergraph([[0], [0]])
    assert scaled(one, 3) is scaled(one, 3)
    assert [scaled(one, 3), scaled(one, 4), scaled(other, 3)] == [3, 4, 6]


def test_graphbolt_is_replaced_only_without_a_library_for_this_torch(tmp_path):
    assert not graphbolt_is_broken(tmp_path)  # DGL 1 has none
    (tmp_path / "graphbolt").mkdir()
    (tmp_path / "graphbolt" / "libgraphbolt_pytorch_2.0.0.so").touch()
    assert graphbolt_is_broken(tmp_path)
    (tmp_path / "graphbolt" / f"libgraphbolt_pytorch_{torch.__version__.split('+')[0]}.so").touch()
    assert not graphbolt_is_broken(tmp_path)


def test_from_incidence_takes_zeros_and_ones_only():
    matrix = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 0]])
    for form in (matrix, sp.csr_array(matrix), torch.tensor(matrix).bool()):
        hg = Hypergraph.from_incidence(form, weights=[1, 2, 3])
        assert (hg.hyperedges(), hg.node_degrees.tolist()) == ([[0, 1], [1], []], [1, 3, 0])
    with pytest.raises(InputError, match=r"0\.5 for node 0 in hyperedge 0"):
        Hypergraph.from_incidence(matrix / 2)
