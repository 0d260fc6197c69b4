"""Our layers beside DHG's and PyG's, on the same weights. It needs the ``peers`` extra."""

import pytest
import torch

import hgzoo
from hgzoo import Hypergraph
from tests.helpers import close, import_peer, randomized

pytestmark = pytest.mark.filterwarnings("ignore")  # the peers' own, about torch

# DHG merges repeated hyperedges, so there are none. Node 7 is isolated.
EDGES = [[0, 1, 2], [1, 2, 3, 4], [3, 5], [4], [0, 2, 3, 5, 6]]


def check(ours, theirs, our_weight, their_weight, hg, structure):
    x = torch.randn(hg.num_nodes, 5)
    actual, expected = ours(hg, x), theirs(x, structure)
    close(actual, expected, 1e-5)
    for y in (actual, expected):
        y.square().sum().backward()
    close(our_weight.grad, their_weight.grad.T)


@pytest.mark.parametrize(
    ("name", "their_name"),
    [
        ("HGNNConv",) * 2,
        ("HGNNPlusConv", "HGNNPConv"),
        *((f"Uni{k}Conv",) * 2 for k in ("SAGE", "GIN", "GCN")),
    ],
)
def test_it_equals_dhgs(name, their_name):
    dhg = import_peer("dhg")
    ours = randomized(getattr(hgzoo.nn, name)(5, 3, bias=True))
    options = {"eps": ours.epsilon.item()} if name == "UniGINConv" else {}
    theirs = getattr(dhg.nn, their_name)(5, 3, is_last=True, **options)
    theirs.theta.load_state_dict({"weight": ours.linear.weight.T, "bias": ours.linear.bias})
    structures = Hypergraph(EDGES, 8), dhg.Hypergraph(8, EDGES)
    check(ours, theirs, ours.linear.weight, theirs.theta.weight, *structures)


def test_hyperconv_equals_pygs():
    pyg, hg = import_peer("torch_geometric.nn"), Hypergraph([*EDGES, EDGES[0]], 8)
    ours, theirs = randomized(hgzoo.nn.HypergraphConv(5, 3)), pyg.HypergraphConv(5, 3)
    theirs.load_state_dict({"lin.weight": ours.linear.weight.T, "bias": ours.bias})
    index = torch.stack([hg.members.columns, hg.members.rows])
    check(ours, theirs, ours.linear.weight, theirs.lin.weight, hg, index)
