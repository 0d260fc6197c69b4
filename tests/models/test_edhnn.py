import torch

from hgzoo.models.edhnn import EDHNN
from tests.helpers import EDGES, affine, close, example, inverse, perceptron, randomized


def test_each_member_gets_a_message_of_its_own():
    hg, _, w, x = example()
    model = EDHNN(hidden_dim=5, num_layers=2, message_layers=2, alpha=0.3)
    net = randomized(model.build_encoder(4, 3))
    h = initial = affine(net.first, x).relu()
    for _ in range(2):
        sums, totals = torch.zeros(7, 5), torch.zeros(7)
        for weight, members in zip(w, EDGES, strict=True):
            for v in members:
                pair = torch.cat([h[v], perceptron(net.layer.phi, h[members]).mean(0)])
                sums[v] += weight * perceptron(net.layer.rho, pair)
                totals[v] += weight
        h = perceptron(net.layer.psi, 0.7 * inverse(totals)[:, None] * sums + 0.3 * initial).relu()
    close(net(hg, x), affine(net.last, h))


def test_without_message_layers_all_members_get_the_mean():
    hg, h, w, x = example()
    walk = torch.diag(inverse(h @ w)) @ h @ torch.diag(w * inverse(h.sum(0))) @ h.T
    close(EDHNN(hidden_dim=4).build_encoder(4, 3).layer.messages(hg, x), walk @ x)
