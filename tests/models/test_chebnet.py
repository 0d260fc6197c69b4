import numpy as np
import pytest
import torch
from hypothesis import given

from hgzoo import Hypergraph
from hgzoo.nn.conv.cheb_conv import ChebConv, largest_eigenvalue
from tests.helpers import close, example, hypergraphs, incidence, inverse, projection, randomized


def dense_laplacian(h, w):
    a = projection(h, w).fill_diagonal_(0)
    scale = torch.diag(inverse(a.sum(1), 0.5))
    return scale @ (torch.diag(a.sum(1)) - a) @ scale


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_a_layer_filters_the_spectrum_by_chebyshev_polynomials(degree):
    hg, h, w, x = example()
    conv = randomized(ChebConv(4, 3, degree=degree))
    values, vectors = torch.linalg.eigh(dense_laplacian(h, w).double())
    angles = (2 * values / values.max() - 1).clamp(-1, 1).acos()  # T_k(cos θ) = cos kθ
    filters = [vectors @ torch.diag((k * angles).cos()) @ vectors.T for k in range(degree + 1)]
    expected = sum(
        t.float() @ x @ theta.weight for t, theta in zip(filters, conv.thetas, strict=True)
    )
    close(conv(hg, x), expected)


@given(hypergraphs(max_nodes=12))
def test_the_largest_eigenvalue(case):
    edges, n, weights = case
    expected = torch.linalg.eigvalsh(dense_laplacian(incidence(edges, n), torch.tensor(weights)))
    found = largest_eigenvalue(Hypergraph(edges, n, weights=weights))
    assert found == pytest.approx(expected.max().item() or 1, abs=1e-4)


def test_a_long_path_whose_eigenvalues_crowd_at_two():
    path = Hypergraph(np.arange(3000)[:, None] + [0, 1])
    assert largest_eigenvalue(path) == pytest.approx(2, abs=1e-3)
