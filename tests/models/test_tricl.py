import scipy.sparse as sp
import torch
import torch.nn.functional as F

from hgzoo.core import SparseMatrix
from hgzoo.models.tricl import TriCL
from hgzoo.nn import mask_columns
from tests.helpers import affine, close, cosines, example, inverse, randomized


def test_a_view_uses_its_own_degrees_and_keeps_every_self_loop():
    hg, h, w, x = example()
    encoder = randomized(TriCL(hidden_dim=5).build_encoder(4, 5))
    kept = (torch.arange(hg.num_memberships) % 3 > 0).float()
    view = torch.cat([torch.zeros_like(h.T).masked_scatter(h.T > 0, kept).T, torch.eye(7)], 1)
    weighted = view * torch.cat([w, torch.ones(7)])
    q = affine(encoder.layers[0].to_hyperedge, inverse(view.sum(0))[:, None] * view.T @ x)
    q = F.prelu(q, encoder.activation.slope)
    p = affine(encoder.layers[0].to_node, weighted / weighted.sum(1, keepdim=True) @ q)

    nodes, hyperedges = encoder.states(hg, x, kept)

    close(nodes, F.prelu(p, encoder.activation.slope))
    alive = view[:, :7].any(0)
    close(hyperedges[alive], q[:7][alive])


def test_whole_columns_are_masked_without_rescaling():
    dense = torch.ones(3, 400)
    for x in (dense, SparseMatrix.from_scipy(sp.csr_array(dense.numpy()))):
        sums = mask_columns(x, 0.25).to_dense().sum(0)
        assert set(sums.tolist()) == {0, 3}
        close((sums == 0).float().mean(), 0.25, 0.06)


def test_the_loss_weighs_its_three_directions(monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda n: torch.arange(n).roll(-1))
    hg, h, _, x = example()
    model = TriCL(
        projection_dim=3,
        tau_node=0.3,
        tau_group=0.6,
        tau_membership=0.8,
        omega_group=2,
        omega_membership=5,
    )
    loss = randomized(model.build_objective(4, 5))
    z1, z2, y1, y2 = torch.randn(4, 7, 3)
    alive1, alive2 = [0, 1, 2, 6], [0, 1, 4, 6]
    views = iter(
        (z, y, torch.isin(torch.arange(7), torch.tensor(alive)))
        for z, y, alive in ((z1, y1, alive1), (z2, y2, alive2))
    )
    monkeypatch.setattr(loss, "view", lambda *_: next(views))

    def contrast(a, b, tau):
        logits = cosines(a, b) / tau
        return -(logits.log_softmax(0).diag() + logits.log_softmax(1).diag()).mean() / 2

    def membership(z, y, alive):
        d = (y @ loss.membership.form.weight @ z.T + loss.membership.bias).sigmoid() / 0.8
        terms = [
            F.softplus(d[other, v] - d[e, v]) + F.softplus(d[e, (v + 1) % 7] - d[e, v])
            for e, other in zip(alive, alive[1:] + alive[:1], strict=True)
            for v in h[:, e].nonzero()[:, 0]
        ]
        return sum(terms) / len(terms)

    expected = contrast(z1, z2, 0.3) + 2 * contrast(y1[[0, 1, 6]], y2[[0, 1, 6]], 0.6)
    expected += 5 * (membership(z1, y2, alive2) + membership(z2, y1, alive1)) / 2
    close(loss(None, hg, x), expected)
