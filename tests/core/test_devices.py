import json

import numpy as np
import pytest
import torch

import hgzoo
from hgzoo.models import mlp
from hgzoo.testing.examples import planted
from tests.fake_device import fake_device


@pytest.mark.parametrize(
    ("device", "message"),
    [("gpu", "unknown device"), ("mps", "use cpu, cuda"), ("cuda:99", "no cuda:99")],
)
def test_a_device_that_is_not_there_is_named(device, message):
    with pytest.raises(hgzoo.InputError, match=message):
        hgzoo.create_model("hgnn", device=device)


def test_the_stand_in_catches_a_tensor_left_on_the_cpu(monkeypatch):
    data, stray = planted(), torch.ones(90, 1)
    monkeypatch.setattr(mlp.Dense, "forward", lambda self, hg, x: self.linear(x) * stray)
    with fake_device(monkeypatch), pytest.raises(AssertionError, match="mixes devices"):
        hgzoo.create_model("mlp").fit(data, data.split())


def test_a_saved_model_names_no_device(tmp_path, request):
    data, device = planted(), torch.device(request.config.getoption("device"))
    model = hgzoo.create_model("hgnn", epochs=2, device=device).fit(data, data.split())
    expected = model.predict_proba(data.hypergraph)
    model.save(tmp_path)
    assert "device" not in json.loads((tmp_path / "model.json").read_text())["params"]
    model.device = "CPU"
    for moved in (model, hgzoo.load_model(tmp_path)):
        np.testing.assert_allclose(moved.predict_proba(data.hypergraph), expected, atol=1e-5)
