import torch

from hgzoo.nn.conv.sheaf_conv import SheafConv
from tests.helpers import close, example, inverse, normalized_affine, randomized


def test_each_stalk_has_a_matrix_of_its_own():
    hg, h, w, _ = example()
    conv, x, hyperedges = (
        randomized(SheafConv(6, stalks=2)),
        torch.randn(7, 2, 3),
        torch.randn(7, 3),
    )
    pairs = torch.cat([x.mean(1)[:, None].expand(7, 7, 3), hyperedges.expand(7, 7, 3)], dim=2)
    maps, scale = normalized_affine(conv.maps, pairs).sigmoid(), torch.diag(inverse(h @ w, 0.5))
    for i in range(2):
        h_i = h * maps[:, :, i]
        k = scale @ h_i @ torch.diag(w * inverse(h.sum(0))) @ h_i.T
        u = scale @ normalized_affine(conv.linear, x[:, i])
        expected = (torch.eye(7) + k - 2 * k.diag().diag()) @ u + conv.bias
        close(conv(hg, x.flatten(1), hyperedges).view(7, 2, 3)[:, i], expected)
