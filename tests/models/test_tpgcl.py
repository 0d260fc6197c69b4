from itertools import combinations, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hgzoo import Hypergraph, InputError
from hgzoo.models.tpgcl import TPGCL
from hgzoo.models.tpgcl.lifting import lift
from hgzoo.nn import info_nce
from hgzoo.nn.conv.adjacency_tensor import contract, covering_tuples
from hgzoo.nn.conv.tensor_conv import TensorConv, pool
from tests.helpers import close, example, hypergraphs, projection, randomized, symmetric

HG = Hypergraph([[0, 1, 2], [1, 2, 3], [3, 4]], num_nodes=6)
Y = torch.tensor([[1.0, 2, 3, -1, 2, 4], [2, -1, 0, 1, 3, -2]]).T


def dense_tensor(edges, n, weights, order):
    tensor = torch.zeros([n] * order, dtype=torch.float64)
    for members, weight in zip(edges, weights, strict=True):
        tuples = [
            t for t in product(members, repeat=order) if len({*t}) == min(len(members), order)
        ]
        if tuples:
            tensor[tuple(torch.tensor(tuples).T)] += weight * len(members) / len(tuples)
    return tensor


def test_eq_4():
    assert [covering_tuples(size, 5) for size in range(1, 7)] == [1, 30, 150, 240, 120, 0]


@given(hypergraphs(max_nodes=6), st.integers(2, 5))
def test_the_contraction_equals_the_dense_tensor(case, order):
    edges, n, weights = case
    y = torch.randn(n, dtype=torch.float64) * (torch.arange(n) != 1)
    expected = dense_tensor(edges, n, weights, order)
    for _ in range(order - 1):
        expected = expected @ y
    close(
        contract(Hypergraph(edges, n, weights=weights), y[:, None].float(), order)[:, 0], expected
    )


@pytest.mark.parametrize("order", [2, 3, 4, 7, 12])
def test_slices_sum_to_the_degree_at_any_order_and_size(order):
    hg = Hypergraph([range(size) for size in [*range(1, 15), 20_000]])
    close(contract(hg, torch.ones(hg.num_nodes, 1), order)[:, 0], hg.node_degrees)


def test_pooling_on_worked_values():
    close(pool(HG, Y, 3).T, [[7 / 2, 4 / 3, 3, 7 / 3, 3 / 2, 16], [2, 1 / 3, -1, 2, 17 / 3, 4]])
    close(pool(HG, Y, 4)[:, 0], [23 / 4, 19 / 6, 28 / 3, 53 / 42, 7 / 2, 64])
    expected = [2.789428, 1.478048, 3.096476, 2.406958, 1.544803, 16]
    close(pool(HG, Y, 3, symmetric=True)[:, 0], expected)


@pytest.mark.parametrize("centred", [False, True])
def test_the_layer_is_outer_product_pooling_under_a_cp_weight(centred):
    conv = randomized(TensorConv(2, 3, order=3, centred=centred, symmetric=False))
    tensor = dense_tensor([*HG.hyperedges(), *([v] for v in range(6))], 6, [1] * 9, 3).float()
    tensor /= tensor.sum((1, 2), keepdim=True)
    x, u, q = Y, conv.align.weight, conv.mix.weight
    if centred:  # a constant feature
        x, u = torch.cat([x, torch.ones(6, 1)], 1), torch.cat([u, torch.ones(1, 3)])
    pooled = torch.einsum("vij,ia,jb->vab", tensor, x, x)
    expected = torch.einsum("vab,ar,br,ro->vo", pooled, u, u, q) - centred * q.sum(0)
    close(conv(HG, Y), expected)


def test_the_loss_contrasts_the_gcn_view_with_the_tensor_view():
    hg, h, w, x = example()
    model = TPGCL(hidden_dim=5, tau=0.6)
    views, a = randomized(model.build_encoder(4, 5)), symmetric(projection(h, w))
    anchor = (
        a @ (a @ x @ views.anchor.hidden[0].linear.weight).relu() @ views.anchor.last.linear.weight
    )
    close(views(hg, x), anchor)
    expected = info_nce(anchor, views.tensor.last(hg, x), 0.6, same_view=True)
    close(model.build_objective(4, 5)(views, hg, x), expected)


def test_the_anchor_view_runs_on_the_graph_as_it_was_before_the_lift():
    """Two triangles share the edge 1-2, which the cliques' 2-projection would count twice."""
    edges, x = [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]], torch.randn(4, 3)
    hg, views = Hypergraph(edges), randomized(TPGCL(num_layers=1).build_encoder(3, 2))
    a = torch.ones(4, 4)
    a[0, 3] = a[3, 0] = 0
    expected = symmetric(a) @ x @ views.anchor.last.linear.weight
    close(views(hg, x), expected)
    close(views.views_at(hg, x, torch.arange(4))[0], expected)
    assert not torch.allclose(views.anchor(lift(hg), x), expected, atol=1e-3)


def test_only_a_plain_graph_is_lifted_to_its_maximal_cliques():
    edges = [*combinations(range(4), 2), [3, 4], [4, 3], [4, 5], [5, 3], [5, 6], [7]]
    lifted = lift(Hypergraph(edges, num_nodes=9))
    assert (lifted.hyperedges(), lifted.num_nodes) == ([[0, 1, 2, 3], [3, 4, 5], [5, 6]], 9)
    assert lift(HG) is HG


def test_exponentially_many_cliques_are_refused():
    edges = [(u, v) for u, v in combinations(range(60), 2) if u // 3 != v // 3]  # 3²⁰ cliques
    with pytest.raises(InputError, match="cliques=false"):
        lift(Hypergraph(edges))
