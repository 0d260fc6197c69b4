import torch
from torch.nn.functional import leaky_relu, softplus

from hgzoo import Hypergraph
from hgzoo.models.hjrl import HJRL, reconstruction_loss
from tests.helpers import close, example, incidence, inverse, randomized

SMALL = [[0, 1, 2], [1, 2, 3], [3, 4]]
ALL_PAIRS = torch.cartesian_prod(torch.arange(5), torch.arange(3)).unbind(1)


def test_nodes_and_hyperedges_pass_through_four_operators_with_one_weight():
    hg, h, w, x = example()
    net = randomized(HJRL(hidden_dim=5).build_encoder(4, 3))
    degrees, sizes, weighted = h @ w, h.sum(0), h * w
    p_ve = inverse(degrees, 0.5).diag() @ weighted @ inverse(sizes).diag()
    p_ev = inverse(sizes, 0.5).diag() @ h.T @ inverse(degrees).diag()
    p_vv = p_ve @ h.T @ inverse(degrees, 0.5).diag()
    p_ee = p_ev @ weighted @ inverse(sizes, 0.5).diag()
    nodes, hyperedges = x, inverse(sizes).diag() @ h.T @ x
    for layer in [*net.hidden, net.last]:
        a, b = nodes @ layer.linear.weight, hyperedges @ layer.linear.weight
        nodes = leaky_relu(p_vv @ a, 0.2) + leaky_relu(p_ve @ b, 0.2)
        hyperedges = leaky_relu(p_ev @ a, 0.2) + leaky_relu(p_ee @ b, 0.2)
    close(torch.cat(net.states(hg, x)), torch.cat([nodes, hyperedges]))


def test_with_all_pairs_the_loss_is_the_dense_one():
    x, y, h = torch.randn(5, 2), torch.randn(3, 2), incidence(SMALL, 5)
    s = (x @ y.T).sigmoid()
    expected = (17 / 8 * h * softplus(-s) + (1 - h) * softplus(s)).mean()
    close(reconstruction_loss(Hypergraph(SMALL), x, y, ALL_PAIRS), expected)


def test_outputs_of_zero_have_a_known_loss():
    # (17 ln(1 + e^-½) + 7 ln(1 + e^½)) / 15
    loss = reconstruction_loss(Hypergraph(SMALL), torch.zeros(5, 2), torch.ones(3, 2), ALL_PAIRS)
    close(loss, 0.991857, 1e-6)
