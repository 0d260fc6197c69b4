import torch

from hgzoo import Hypergraph
from hgzoo.models.legcn import LEGCN
from tests.helpers import EDGES, affine, close, example, inverse, randomized


def test_it_equals_a_gcn_on_the_line_expansion_written_out():
    x = example()[3]
    lines = [(v, e) for e, members in enumerate(EDGES) for v in members]
    a = torch.tensor([[float(v == u) + float(e == f) for u, f in lines] for v, e in lines])
    n, p_v = a / a.sum(1, keepdim=True), torch.eye(7)[[v for v, _ in lines]]
    net = randomized(LEGCN(hidden_dim=5).build_encoder(4, 3))
    scores = affine(net.rest[0].linear, n @ affine(net.first.linear, n @ p_v @ x).relu())
    close(net(Hypergraph(EDGES, 7), x), torch.diag(inverse(p_v.sum(0))) @ p_v.T @ scores)
