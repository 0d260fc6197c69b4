"""What every exported layer must do in a torch loop. Its mathematics is tested with its model."""

import copy
import inspect

import numpy as np
import pytest
import torch

import hgzoo
from hgzoo import Hypergraph, InputError
from hgzoo.core import RoundTrip
from hgzoo.nn import mean_to_hyperedges, mean_to_nodes, softmax_to_nodes, sum_to_hyperedges
from hgzoo.testing.examples import planted
from tests.fake_device import fake_device
from tests.helpers import EDGES, NODES, WEIGHTS, close, example, randomized

LAYERS = [name for name in vars(hgzoo.nn) if name.endswith("Conv")]
WIDTH = 8


@pytest.fixture(params=LAYERS)
def layer(request):
    kind = getattr(hgzoo.nn, request.param)
    required = [p for p in inspect.signature(kind).parameters.values() if p.default is p.empty]
    return kind(*[WIDTH] * len(required)).eval()


@pytest.fixture
def hg():
    x = torch.zeros(NODES, WIDTH)
    x[range(NODES), range(NODES)], x[:4, -1] = torch.rand(NODES) + 0.5, torch.randn(4)
    return Hypergraph(EDGES, features=x, weights=WEIGHTS)


def test_every_model_that_trains_is_made_of_an_exported_layer():
    hg, exported = planted().hypergraph, tuple(getattr(hgzoo.nn, name) for name in LAYERS)
    trained = [n for n in hgzoo.list_models() if hgzoo.create_model(n).kind != "closed-form"]
    without = [
        name
        for name in trained
        if not any(isinstance(m, exported) for m in hgzoo.create_network(name, hg, 3).modules())
    ]
    assert without == ["mlp", "unigcnii", "hypeboy"]  # those two vary UniGCNIIConv's operator


def test_it_documents_its_formula_and_shapes(layer):
    assert "::" in type(layer).__doc__
    assert ") -> (nodes," in type(layer).__doc__


def test_it_takes_the_features_that_a_hypergraph_shows(layer, hg):
    assert hg.features.is_sparse
    expected = layer(hg, hg.features.to_dense())
    assert expected.shape == (NODES, WIDTH)
    for x in (hg.features, hg.features.clone(), hg.inputs):
        close(layer(hg, x), expected)


def test_each_head_passes_on_its_own(layer, hg):
    x = torch.randn(NODES, 3, WIDTH)
    close(layer(hg, x)[:, 1], layer(hg, x[:, 1].clone()))
    assert layer(hg, x).shape == x.shape


def test_the_other_order_of_arguments_gets_a_message(layer, hg):
    with pytest.raises(InputError, match=r"\(hg, x\).*swap the two"):
        layer(hg.features, hg)
    with pytest.raises(InputError, match="from_pyg"):
        layer(hg.features, torch.tensor([[0, 1], [0, 0]]))


def test_weights_get_their_gradient_and_are_read_anew_at_each_call(layer, hg, monkeypatch):
    if isinstance(layer, hgzoo.nn.WHATsNetConv | hgzoo.nn.HyperGTConv | hgzoo.nn.HyperSAGEConv):
        return  # two read no weights, and the third's norm is a constant by design
    monkeypatch.setattr("hgzoo.nn.conv.cheb_conv.largest_eigenvalue", lambda hg: 1.7)  # constants
    monkeypatch.setattr(
        "hgzoo.nn.conv.chgnn_conv.homogeneity", lambda hg: torch.linspace(0.5, 1, 7)
    )
    x, probe = torch.randn(2, NODES, WIDTH, dtype=torch.float64)
    weights, layer = torch.tensor(WEIGHTS, requires_grad=True), layer.double()
    trainable, direction = hg.reweighted(weights), torch.randn(len(WEIGHTS))

    def total(hg):
        return (layer(hg, x) * probe).sum()

    total(trainable).backward()
    up, down = (total(hg.reweighted(weights.detach() + s * direction)) for s in (1e-3, -1e-3))
    close(weights.grad @ direction, (up - down).detach() / 2e-3, 0.02)
    with torch.no_grad():
        weights[0] = 5
    close(total(trainable), total(hg.reweighted([5, *WEIGHTS[1:]])))


def test_it_trains_after_inference_mode_under_autocast_and_as_a_copy(layer, hg):
    with torch.inference_mode():
        expected = layer(hg, hg.features.to_dense()).clone()
    x = hg.features.to_dense().requires_grad_()
    (y := copy.deepcopy(layer)(hg, x)).sum().backward()
    close(y, expected)
    with torch.autocast("cpu"):
        rough = layer(hg, x)
    rough.sum().backward()
    close(rough.float(), expected, 0.15)


def test_it_follows_x_to_another_device(layer, hg, monkeypatch):
    x = torch.randn(NODES, WIDTH)
    expected = layer(hg, x)
    with fake_device(monkeypatch) as device:
        close(layer.to(device)(hg, x.to(device)).cpu(), expected)


def test_unigcnii_is_the_layer_that_the_model_stacks():
    hg, _, _, x = example()
    net = randomized(
        hgzoo.create_model("unignn", variant="gcnii", use_norm=False).build_encoder(4, 3)
    )
    h = initial = net.first(x).relu()
    for depth, mixer in enumerate(net.mixers, start=1):
        layer = hgzoo.nn.UniGCNIIConv(64, depth=depth)
        layer.mixer = mixer
        h = layer(hg, h, initial).relu()
    close(net.embed(hg, x), h)


def test_weights_given_to_the_constructor_train_and_survive_self_loops_but_not_a_fit():
    weights = torch.nn.Parameter(torch.tensor([3.0, 1.0]))
    hg = Hypergraph([[0, 1], [1, 2]], features=np.eye(3), weights=weights)
    # Node 1 takes the mean of 10, 20 and its loop's 0, with the weights 3, 1 and 1.
    y = mean_to_nodes(hg.with_self_loops(), torch.tensor([10.0, 20, 0, 0, 0]))[1]
    y.backward()
    close(y, 10)
    close(weights.grad, [(10 - 10) / 5, (20 - 10) / 5])

    model = hgzoo.create_model("hgnn", epochs=2)
    model.fit(hgzoo.Dataset(hg, [0, 1, 1]), hgzoo.Split(train=[0, 1])).predict(hg)
    close(weights.grad, [0, 2])


def test_a_round_trip_passes_the_gradient_to_its_factors():
    hg, h, w, x = example()
    before, after, loop, share = parts = torch.rand(4, 7, requires_grad=True)
    actual = RoundTrip(hg, before=before, hyperedge=share, after=after, loop=loop) @ x
    expected = after.diag() @ (h @ (w * share).diag() @ h.T + loop.diag()) @ before.diag() @ x
    close(actual, expected)
    close(
        *(
            torch.autograd.grad(y.square().sum(), parts, retain_graph=True)[0]
            for y in (actual, expected)
        )
    )


def test_the_functions_take_heads_with_a_weight_for_each():
    hg, h, _, _ = example()
    x, weight = torch.randn(7, 2, 3), torch.rand(7, 2, requires_grad=True)
    close(sum_to_hyperedges(hg, x), torch.einsum("ve,vkd->ekd", h, x))
    close(sum_to_hyperedges(hg, x, weight), torch.einsum("ve,vk,vkd->ekd", h, weight, x))
    close(mean_to_hyperedges(hg, x, weight)[:, 1], mean_to_hyperedges(hg, x[:, 1], weight[:, 1]))
    attention = softmax_to_nodes(hg, torch.randn(hg.num_memberships, 2))
    close(attention @ x, (attention @ x.flatten(1)).view(7, 2, 3))
    x.requires_grad_()
    hg.members.row_sums(hg.members.at_columns(x)).sum().backward()
    close(x.grad[:, 0, 0], h.sum(1))


def test_rows_of_the_wrong_kind_are_refused_and_not_cut_short():
    hg = Hypergraph([[0, 1], [1, 2]])
    with pytest.raises(InputError, match=r"needs 2 rows.*\(3, 4\)"):
        mean_to_nodes(hg, torch.ones(3, 4))
    with pytest.raises(InputError, match="each of the 2 hyperedges"):
        mean_to_nodes(hg, torch.ones(2, 4), weight=torch.ones(3))
    with pytest.raises(InputError, match=r"pass hg\.inputs"):
        hgzoo.nn.HGNNConv(2, 2)(hg, hg.features)
