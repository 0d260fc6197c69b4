import numpy as np
import torch

from hgzoo import Hypergraph
from hgzoo.models.whatsnet import WHATsNet
from hgzoo.nn.conv.centrality import centralities, within_order
from tests.helpers import affine, close, example, incidence

T = [[0, 1, 2], [1, 2, 3], [3, 4]]


def mab(block, queries, keys):
    """One set, with dense attention for each of two heads."""
    q, k, v = affine(block.query, queries), affine(block.key, keys), affine(block.value, keys)
    heads = zip(*(own.chunk(2, 1) for own in (q, k, v)), strict=True)
    o = q + torch.cat([(a @ b.T / 6**0.5).softmax(1) @ c for a, b, c in heads], 1)
    return o + affine(block.output, o).relu()


def half(layer, state, members, encoding):
    members = members + affine(layer.position, encoding)
    for block in layer.blocks:
        members = mab(block.scatter, members, mab(block.gather, block.points, members))
    return affine(layer.last, mab(layer.pooling, state[None], members))[0]


def test_attention_by_segments_equals_a_loop_over_the_sets():
    hg, _, _, x = example()
    net = WHATsNet(hidden_dim=6, heads=2, num_layers=2).build_encoder(4, 3).eval()
    for parameter in net.parameters():
        torch.nn.init.normal_(parameter, std=0.25)
    nodes, hyperedges, p = hg.members.columns, hg.members.rows, within_order(hg)
    h, y = affine(net.first, x), net.seed.repeat(hg.num_hyperedges, 1)
    for layer in net.layers:
        gather, spread = layer.to_hyperedges, layer.to_nodes
        y = torch.stack(
            [
                half(gather, own, h[nodes[hyperedges == e]], p[hyperedges == e])
                for e, own in enumerate(y)
            ]
        )
        h = torch.stack(
            [half(spread, own, y[hyperedges[nodes == v]], p[nodes == v]) for v, own in enumerate(h)]
        )
    close(net.states(hg, x)[1], y)
    close(net(hg, x), affine(net.last, h))


def test_a_rank_counts_the_distinct_smaller_values():
    # The degrees are 1, 2, 2, 2, 1.
    close(within_order(Hypergraph(T))[:, 0], [1 / 3, 2 / 3, 2 / 3, 1 / 3, 1 / 3, 1 / 3, 1, 1 / 2])
    ranks = within_order(Hypergraph(T))
    assert torch.equal(ranks[1], ranks[2])  # the nodes 1 and 2 lie alike


def test_the_centralities_equal_those_of_the_dense_matrix():
    h = incidence(T, 5).double().numpy()
    a = h @ h.T - np.diag(h.sum(1))
    _, _, pagerank, eigenvector = centralities(Hypergraph(T)).T
    np.testing.assert_allclose(
        pagerank, np.linalg.solve(np.eye(5) - 0.85 * a / a.sum(0), [0.15] * 5)
    )
    leading = abs(np.linalg.eigh(a)[1][:, -1])
    np.testing.assert_allclose(eigenvector, leading / leading.max())


def test_peeling_a_node_deletes_its_hyperedges():
    # Node 3 goes with {2, 3, 4}, which leaves 4 one hyperedge. The triangle holds at two.
    edges = [[0, 1], [1, 2], [0, 2], [2, 3, 4], [4, 0]]
    assert centralities(Hypergraph(edges, 6))[:, 1].tolist() == [2, 2, 2, 1, 1, 0]
