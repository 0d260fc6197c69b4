import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from hgzoo import Hypergraph
from hgzoo.core import NeighbourSampler, neighbour_degrees, sum_to_nodes, whole_sizes
from tests.helpers import close, hypergraphs


@given(hypergraphs(max_nodes=12), st.integers(0, 3))
def test_with_room_for_all_a_sample_is_the_whole_neighbourhood(case, hops):
    edges, n, weights = case
    hg, nodes, met = Hypergraph(edges, n, weights=weights), {n - 1}, []
    for _ in range(hops):
        met = [e for e, members in enumerate(edges) if nodes & set(members)]
        nodes = nodes.union(*(edges[e] for e in met))
    sample = NeighbourSampler(hg, hops, 12).around(torch.tensor([n - 1]))
    places = sample.places["node"]
    assert (places[0], sorted(places.tolist())) == (n - 1, sorted(nodes))
    found = [sorted(places[members].tolist()) for members in sample.hyperedges()]
    assert found == [sorted(edges[e]) for e in met]
    close(sample.weights, hg.weights[met])
    close(sample.node_degrees, hg.node_degrees[places])
    close(neighbour_degrees(sample), neighbour_degrees(hg)[places])


def test_hubs_and_large_hyperedges_are_cut_to_the_fanout():
    hg = Hypergraph([[0, *range(100 * e + 1, 100 * e + 101)] for e in range(50)])
    sample = NeighbourSampler(hg, 2, 3).around(torch.tensor([0]))
    assert sample.num_hyperedges == 3
    assert 1 + 3 * 2 <= sample.num_nodes <= 1 + 3 * 3
    assert whole_sizes(sample).tolist() == [101] * 3
    close(sample.weights, [50 / 3] * 3)


def test_a_sum_over_a_seeds_hyperedges_is_unbiased():
    rng = np.random.default_rng(0)
    hg = Hypergraph([rng.choice(8, 3, replace=False) for _ in range(20)], weights=rng.random(20))
    values, seeds, sums = torch.rand(20), torch.tensor([5, 2]), []
    sampler = NeighbourSampler(hg, 2, 3)
    for _ in range(300):
        sampler.shuffle()
        sample = sampler.around(seeds)
        sums.append(sum_to_nodes(sample, values[sample.places["hyperedge"]])[:2])
    assert torch.stack(sums).std(0).min() > 0.2
    close(torch.stack(sums).mean(0), sum_to_nodes(hg, values)[seeds], 0.05)
