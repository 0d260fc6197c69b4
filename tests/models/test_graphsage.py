import torch

from hgzoo import Hypergraph
from hgzoo.nn.conv.sage_conv import SAGEConv
from tests.helpers import close


def test_neighbours_are_averaged_by_shared_hyperedges_without_the_node_itself():
    hg, conv = Hypergraph([[0, 1, 2], [0, 1], [3]]), SAGEConv(1, 1)
    torch.nn.init.constant_(conv.own.weight, 100)
    torch.nn.init.constant_(conv.own.bias, 0.5)
    torch.nn.init.ones_(conv.neighbours.linear.weight)
    y = conv(hg, torch.tensor([[3.0], [6], [9], [1]]))
    # Node 0: (2·6 + 9) / 3 = 7. Node 1: (2·3 + 9) / 3 = 5. Node 2: 4.5. Node 3 has no neighbour.
    close(y[:, 0], [307.5, 605.5, 905, 100.5])
