from hgzoo.models.alldeepsets import AllDeepSets
from tests.helpers import affine, close, example, perceptron, randomized


def test_both_halves_are_sums_between_mlps():
    hg, h, w, x = example()
    net = randomized(AllDeepSets(hidden_dim=6).build_encoder(4, 3))
    for block, sets in ((net.layers[0].to_hyperedges, h.T), (net.layers[0].to_nodes, h * w)):
        x = perceptron(block.outer, sets @ perceptron(block.inner, x).relu()).relu()
    close(net(hg, hg.inputs), affine(net.last, x))
