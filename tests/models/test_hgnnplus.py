import torch

from hgzoo.nn.conv.hgnnplus_conv import HGNNPlusConv
from tests.helpers import affine, close, example, inverse, randomized


def test_a_layer_takes_means_both_ways_and_its_bias_goes_with_them():
    hg, h, w, x = example()
    conv = randomized(HGNNPlusConv(4, 3))
    walk = torch.diag(inverse(h @ w)) @ h @ torch.diag(w * inverse(h.sum(0))) @ h.T
    close(conv(hg, x), walk @ affine(conv.linear, x))
