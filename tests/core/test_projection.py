import pytest
import torch

from hgzoo import Hypergraph
from hgzoo.core import RoundTrip
from tests.helpers import close, incidence


@pytest.mark.parametrize(("edges", "steps"), [([[0, 1], [1, 2]], 1), ([range(9), [1, 2]], 2)])
def test_a_round_trip_is_the_same_in_one_step_or_two(edges, steps):
    hg, h = Hypergraph(edges, num_nodes=10, weights=[2, 3]), incidence([list(e) for e in edges], 10)
    before, after, loop, scale = *torch.randn(3, 10), torch.randn(2)
    trip = RoundTrip(hg, before=before, hyperedge=scale, after=after, loop=loop)
    middle = h @ torch.diag(scale * torch.tensor([2, 3])) @ h.T + torch.diag(loop)
    close(trip @ torch.eye(10), torch.diag(after) @ middle @ torch.diag(before))
    assert len(trip._factors) == steps
