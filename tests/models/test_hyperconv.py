import torch
import torch.nn.functional as F

from hgzoo.models.hyperconv import HyperConv
from hgzoo.nn import HypergraphAttentionConv
from tests.helpers import close, example, inverse, randomized


def walk(h, w):
    return inverse(h @ w)[:, None] * (h * w * inverse(h.sum(0))) @ h.T


def test_the_bias_comes_after_the_random_walk():
    hg, h, w, x = example()
    net = randomized(HyperConv().build_encoder(4, 3))
    hidden = F.elu(walk(h, w) @ x @ net.hidden[0].linear.weight + net.hidden[0].bias)
    close(net(hg, x), walk(h, w) @ hidden @ net.last.linear.weight + net.last.bias)


def test_attention_replaces_the_incidence_matrix():
    hg, h, w, x = example()
    conv = randomized(HypergraphAttentionConv(4, 6, heads=2, dropout=0.5))
    heads = []
    for k, z in enumerate((x @ conv.linear.weight).chunk(2, dim=1)):
        centres = inverse(h.sum(0))[:, None] * h.T @ z
        scores = (z @ conv.node.vectors[k])[:, None] + centres @ conv.hyperedge.vectors[k]
        mass = h * F.leaky_relu(scores, 0.2).exp().detach()
        heads.append(walk(inverse(mass @ w)[:, None] * mass, w) @ z)
    close(conv(hg, x), torch.cat(heads, 1) + conv.bias)
