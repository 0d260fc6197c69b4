"""DGL's own operations and files, on the heterographs that a Hypergraph gives."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch

import hgzoo
from hgzoo import Hypergraph, InputError, dgl
from hgzoo.nn import mean_to_hyperedges
from tests.fake_device import fake_device
from tests.helpers import close


@pytest.mark.parametrize("graph_of", [Hypergraph.to_dgl, lambda hg: hg.graph])
def test_update_all_and_save_graphs_work_on_coras_sparse_features(graph_of, tmp_path):
    hg = hgzoo.load_dataset("cora").hypergraph.to("cpu")
    dgl.save_graphs(file := str(tmp_path / "cora.bin"), [graph := graph_of(hg)])
    again = Hypergraph.from_dgl(dgl.load_graphs(file)[0][0])
    assert again.hyperedges() == hg.hyperedges()
    assert torch.equal(again.features.to_dense(), hg.features.to_dense())

    graph.update_all(dgl.function.copy_u("feat", "m"), dgl.function.mean("m", "h"), etype="in")
    close(graph.nodes["hyperedge"].data["h"], mean_to_hyperedges(hg, hg.features))


def test_the_heterograph_is_the_callers_own_and_carries_everything():
    given = {"hyperedge_features": np.eye(2, 9), "membership_weights": [1, 2, 3, 4]}
    hg = Hypergraph([[0, 1], [1, 2]], features=np.ones((3, 2)), weights=[2, 3], **given)
    graph = hg.to_dgl()
    graph.nodes["node"].data["feat"] *= 5
    graph.add_edges([2], [0], {"weight": torch.tensor([7.0])}, etype="in")
    assert (hg.features.sum(), hg.to_dgl().num_edges("in")) == (6, 4)
    close(graph.nodes["hyperedge"].data["feat"], np.eye(2, 9))
    edited = Hypergraph.from_dgl(graph)
    assert edited.membership_weights.tolist() == [1, 2, 7, 3, 4]
    assert (edited.features.sum(), edited.weights.tolist()) == (30, [2, 3])


def test_features_too_large_to_be_dense_say_what_to_call():
    hg = Hypergraph([[0, 1]], features=sp.eye_array(40_000))
    with pytest.raises(InputError, match=r"1,600,000,000 values.*hg\.structure\(\)"):
        hg.to_dgl()
    assert hg.structure().num_nodes("node") == 40_000


@pytest.mark.skipif(dgl.ndarray.gpu(0).exist, reason="this DGL has CUDA")
def test_on_a_gpu_it_says_which_build_of_dgl_it_needs(monkeypatch):
    hg = Hypergraph([[0, 1]])
    assert hg.graph.device.type == "cpu"
    with fake_device(monkeypatch) as device, pytest.raises(InputError, match="CUDA build of DGL"):
        _ = hg.to(device).graph
