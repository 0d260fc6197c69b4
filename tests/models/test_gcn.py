import numpy as np

from hgzoo.models.gcn import GCN
from hgzoo.testing.examples import planted
from tests.helpers import close, example, projection, randomized, symmetric


def test_two_layers_on_the_weighted_projection():
    hg, h, w, x = example()
    net, a = randomized(GCN().build_encoder(4, 3)), symmetric(projection(h, w))
    close(net(hg, x), a @ (a @ x @ net.hidden[0].linear.weight).relu() @ net.last.linear.weight)


def test_only_the_first_layer_decays():
    data = planted()
    light, heavy = (GCN(epochs=1, weight_decay=d).fit(data, data.split()) for d in (0, 100))
    same = [
        np.array_equal(a.detach(), b.detach())
        for a, b in zip(light.network_.parameters(), heavy.network_.parameters(), strict=True)
    ]
    assert same == [False, True]
