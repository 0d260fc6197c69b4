import numpy as np
import pytest
import torch

from hgzoo import Dataset, Hypergraph, InputError, Split
from hgzoo.models import hypernd
from hgzoo.testing.examples import planted
from tests.helpers import close, example, incidence


@pytest.mark.parametrize("p", [-1, 1, 2, 10])
def test_the_diffusion_ends_at_the_papers_fixed_point(p):
    edges, w = [[0, 1, 2], [1, 2, 3], [3, 4], [4]], torch.tensor([1, 2, 0.5, 1]).double()
    h, u = incidence(edges, 5).double(), torch.rand(5, 3) + 0.01
    scale = (h @ w)[:, None] ** -0.5

    def mu(f):
        return (h.T @ (scale * f) ** p / h.sum(0)[:, None]) ** (1 / p)

    def normalized(f):
        return f / (2 * (w[:, None].sqrt() * mu(f)).norm())

    f = hypernd.diffuse(Hypergraph(edges, weights=w), u.clone(), 0.6, p, 200).double()
    close(f, normalized(0.6 * scale * (h * w @ mu(f)) + 0.4 * normalized(u.double())))


def test_only_training_labels_are_spread():
    data = Dataset(
        Hypergraph([[0, 1], [2, 3], [4, 5]], features=np.ones((6, 1))), [0, 0, 1, 1, 0, 1]
    )
    rows = hypernd.HyperND().fit(data, Split(train=[0, 2], val=[4, 5])).embed(data.hypergraph)
    assert rows[1, 0] > 100 * rows[1, 1]
    assert rows[4, 0] == rows[4, 1]


def test_it_refuses_other_nodes_too_many_values_and_a_mean_it_cannot_take(monkeypatch):
    data = planted()
    model = hypernd.HyperND().fit(data, data.split())
    with pytest.raises(InputError, match="needs those 90 nodes; this hypergraph has 7"):
        model.predict(Hypergraph(example()[0].hyperedges(), features=np.ones((7, 9))))
    monkeypatch.setattr(hypernd, "MAX_ENTRIES", 800)
    with pytest.raises(InputError, match="at most 800 values; these are 90 × 9"):
        model.fit(data, data.split())
    with pytest.raises(InputError, match=r"at least 0\.1 from zero"):
        hypernd.HyperND(p=0)
