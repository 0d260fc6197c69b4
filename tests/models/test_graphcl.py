from collections import Counter

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from hgzoo import Hypergraph
from hgzoo.models.graphcl import GraphCL, drop_nodes, grow_subgraph, mask_nodes, perturb_edges
from hgzoo.testing.examples import planted
from tests.helpers import close, example, infomax_layer, projection, randomized, symmetric


@pytest.mark.parametrize("augmentation", ["node", "mask"])
def test_the_logits_against_two_augmented_summaries_are_added(augmentation, monkeypatch):
    monkeypatch.setattr(torch, "randperm", lambda n: torch.arange(n).roll(2))
    hg, h, w, x = example()
    model = GraphCL(augmentation=augmentation, ratio=0.3)
    encoder, loss = randomized(model.build_encoder(4, 5)), randomized(model.build_objective(4, 5))
    found = loss(encoder, hg, x)

    def encode(h, x):
        return infomax_layer(encoder, symmetric(projection(h, w)), x)

    z, scores = torch.cat([encode(h, x), encode(h, x.roll(2, 0))]), 0
    for _, nodes, shown in loss.views:
        assert shown.sum() == 5
        summary = encode(h[nodes], x[nodes] * shown).mean(0).sigmoid()
        scores += z @ loss.discriminator.form.weight.T @ summary + loss.discriminator.bias
    close(found, F.binary_cross_entropy_with_logits(scores, torch.tensor([1.0] * 7 + [0.0] * 7)))
    close(loss(encoder, hg, x), found)  # the views are drawn once


def test_each_augmentation_changes_its_share():
    hg, rng = planted().hypergraph, np.random.default_rng(0)
    assert drop_nodes(hg, 0.2, rng).hg.num_nodes == 72
    assert mask_nodes(hg, 0.2, rng).shown.sum() == 72
    before, after = (
        Counter(map(tuple, g.hyperedges())) for g in (hg, perturb_edges(hg, 0.5, rng).hg)
    )
    assert (before - after).total() == 66 // 8
    assert [len(edge) for edge in after - before] == [2] * (66 // 8)


def test_a_subgraph_grows_by_uniform_steps_from_a_uniform_node():
    hg, rng = (
        Hypergraph([[0, 1, 2], [2, 3], [3, 4]], 5, weights=[1, 1, 0]),
        np.random.default_rng(0),
    )
    counts = Counter(tuple(grow_subgraph(hg, 0.5, rng).nodes.tolist()) for _ in range(600))
    # Each start has the chance 1/5, and shares it out among its neighbours.
    expected = {(0, 1): 1, (0, 2): 1 / 2 + 1 / 3, (1, 2): 1 / 2 + 1 / 3, (2, 3): 4 / 3, (4,): 1}
    assert {nodes: count / 120 for nodes, count in counts.items()} == pytest.approx(
        expected, abs=0.25
    )
