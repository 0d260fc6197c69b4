import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st

import hgzoo
from hgzoo import HIF, Groups, Hypergraph, InputError
from hgzoo.core import NeighbourSampler
from hgzoo.core.dgl_loader import dgl
from tests.helpers import hypergraphs

EDGES = [[2, 0], [3, 1, 2], []]


def carrying(edges=EDGES, num_nodes=5):
    """Each value says whose it is: 10 e + v + 1 for a membership, and −e − 1 for a hyperedge."""
    values = [10.0 * e + v + 1 for e, members in enumerate(edges) for v in members]
    return Hypergraph(
        edges,
        num_nodes,
        hyperedge_features=-1.0 - np.arange(len(edges)),
        membership_features=values,
        membership_weights=values,
    )


def carried(hg):
    own, each = (
        x.to_dense()[:, 0].tolist() for x in (hg.hyperedge_features, hg.membership_features)
    )
    return own, each, hg.membership_weights.tolist()


AS_GIVEN = [-1, -2, -3], [1, 3, 12, 13, 14], [1, 3, 12, 13, 14]


@given(hypergraphs())
def test_values_follow_their_members_into_sorted_order(parts):
    hg = carrying(*parts[:2])
    assert carried(hg)[1] == (10 * hg.members.rows + hg.members.columns + 1).tolist()


def test_a_repeated_member_adds_its_weights_and_averages_its_features():
    hg = Hypergraph([[1, 0, 1]], membership_features=[2, 5, 4], membership_weights=[1, 7, 2])
    assert hg.membership_features.tolist() == [[5], [3]]
    assert hg.membership_weights.tolist() == [7, 3]


@pytest.mark.parametrize(
    "trip",
    [
        lambda hg: pickle.loads(pickle.dumps(hg)),
        lambda hg: Hypergraph.from_dgl(hg.graph),
        lambda hg: hg.reweighted([1, 2, 3]),
        lambda hg: Hypergraph.batch([carrying([[0]]), hg]).select([1]),
        lambda hg: Groups.from_hypergraph(hg).hypergraph(),
        lambda hg: HIF.from_groups(Groups.from_hypergraph(hg)).groups().hypergraph(),
    ],
)
def test_they_survive_a_round_trip(trip):
    assert carried(trip(carrying())) == AS_GIVEN


def test_they_survive_restriction_and_self_loops():
    assert carried(carrying().restricted([1, 0])) == ([-2, -1], *[[12, 13, 14, 1, 3]] * 2)
    own, each, weights = AS_GIVEN
    assert carried(carrying().with_self_loops()) == (
        own + [0] * 5,
        each + [0] * 5,
        weights + [1] * 5,
    )


def test_they_survive_sampling():
    sample = NeighbourSampler(carrying(), 1, 8).around(torch.tensor([3]))
    nodes = sample.places["node"][sample.members.columns]
    assert nodes.tolist() == [3, 1, 2]
    assert carried(sample) == ([-2], [14, 12, 13], [14, 12, 13])


def test_they_follow_the_ids_of_groups():
    groups = Groups.from_hypergraph(carrying(), [*"abcde"], [*"xyz"])
    assert carried(groups.without(["c"], ["x"]).hypergraph()) == ([-2, -3], [12, 14], [12, 14])
    assert carried(groups.over(groups.nodes[::-1]).hypergraph())[1] == [3, 1, 14, 13, 12]
    assert groups.transposed().attributes.membership_weights.tolist() == [1, 12, 3, 13, 14]


def test_a_direction_is_two_features_of_a_membership():
    ends = [("b", "tail"), ("a", "head"), ("c", "head"), ("c", "tail")]
    incidences = [{"edge": "e", "node": node, "direction": end} for node, end in ends]
    hg = HIF.from_dict({"incidences": incidences}).groups().hypergraph()
    assert hg.membership_features.tolist() == [[0, 1], [1, 0], [0.5, 0.5]]


def test_from_dgl_reads_edge_data_in_either_direction_and_names_what_it_leaves():
    ends = torch.tensor([1, 0, 0]), torch.tensor([0, 1, 0])
    graph = dgl.heterograph(
        {("hyperedge", "has", "node"): ends, ("node", "in", "hyperedge"): ends[::-1]}
    )
    for name in ("has", "in"):
        graph.edges[name].data["weight"] = torch.tensor([5.0, 6.0, 7.0])
    graph.edges["has"].data["feat"] = torch.tensor([[1.0], [2.0], [3.0]])
    graph.edges["in"].data["stars"] = torch.ones(3)
    with pytest.warns(UserWarning, match=r"leaves out the data \['stars'\]"):
        hg = Hypergraph.from_dgl(graph)
    assert hg.membership_features.tolist() == [[3], [2], [1]]
    assert hg.membership_weights.tolist() == [7, 6, 5]


def test_a_batch_keeps_its_boundaries_in_dgl_and_back():
    parts = [carrying(), carrying([], 1), carrying([[0, 1]], 2)]
    hg = Hypergraph.batch(parts)
    assert hg.hyperedges() == [[0, 2], [1, 2, 3], [], [6, 7]]
    assert [own.num_nodes("node") for own in dgl.unbatch(hg.graph)] == [5, 1, 2]
    for again in (hg, Hypergraph.from_dgl(dgl.batch([part.structure() for part in parts]))):
        assert again.boundaries.nodes.tolist() == [0] * 5 + [1, 2, 2]
        assert again.boundaries.hyperedges.tolist() == [0, 0, 0, 2]
    looped = Hypergraph.from_dgl(hg.with_self_loops().graph)
    assert looped.boundaries.hyperedges.tolist() == [0, 0, 0, 2] + [0] * 5 + [1, 2, 2]


@given(st.booleans())
def test_sparse_and_dense_features_batch_together(is_first):
    parts = [Hypergraph([[0]], features=x) for x in (sp.eye(1, 9), np.ones((1, 9)))]
    x = Hypergraph.batch(parts if is_first else parts[::-1]).features.to_dense()
    assert x.sum(1).tolist() == ([1, 9] if is_first else [9, 1])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: Hypergraph(EDGES, hyperedge_features=[1, 2]),
            "2 rows, but there are 3 hyperedges",
        ),
        (lambda: Hypergraph(EDGES, membership_features=[np.nan] * 5), "of membership 0"),
        (lambda: Hypergraph(EDGES, membership_weights=[1, 1, -1, 1, 1]), "membership 2 is -1"),
        (lambda: Hypergraph.batch([]), "at least one"),
        (
            lambda: Hypergraph.batch([carrying(), Hypergraph(EDGES)]),
            "0 and 1 differ in their hyper",
        ),
        (lambda: hgzoo.Dataset(carrying(), [0], level="hypergraph"), "Hypergraph.batch"),
    ],
)
def test_mistakes_name_their_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
