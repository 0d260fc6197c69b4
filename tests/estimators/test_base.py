import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch

import hgzoo
from hgzoo import Dataset, Hypergraph, InputError, Split
from hgzoo.errors import NotFittedError
from hgzoo.models.mlp import MLP
from hgzoo.testing.examples import planted, planted_parts


@pytest.fixture
def data():
    return planted()


@pytest.fixture
def model(data):
    return hgzoo.create_model("hgnn", epochs=5).fit(data, data.split())


def test_misuse_is_named(model, data):
    with pytest.raises(InputError, match=r"pass data\.hypergraph"):
        model.predict(data)
    with pytest.raises(InputError, match="fit needs a Dataset"):
        model.fit(data.hypergraph, data.split())
    with pytest.raises(InputError, match="node 90, but nodes are numbered from 0 to 89"):
        model.fit(data, Split(train=[0, 90]))
    with pytest.raises(InputError, match="no test nodes"):
        model.evaluate(data, Split(train=[0, 1]))
    with pytest.raises(InputError, match="9 feature columns, but this hypergraph has 2"):
        model.predict(Hypergraph([[0]], features=np.ones((1, 2))))
    with pytest.raises(InputError, match="fitted with features, but this hypergraph has none"):
        model.predict(Hypergraph([[0]] * 9))
    with pytest.raises(InputError, match="strings and numbers"):
        model.evaluate(Dataset(data.hypergraph, data.labels.astype(str)), data.split())


def test_a_changed_parameter_needs_a_new_fit(model, data):
    model.self_loops = False
    with pytest.raises(NotFittedError, match="call fit again"):
        model.predict(data.hypergraph)


def test_reordered_columns_are_refused_after_loading_too(tmp_path):
    edges, x, labels = planted_parts()
    table = pd.DataFrame(x, columns=list("abcdefghi"))
    data = Dataset(Hypergraph(edges, features=table), labels)
    hgzoo.create_model("mlp", epochs=1).fit(data, data.split()).save(tmp_path)
    with pytest.raises(InputError, match="column 'a' where this hypergraph has 'i'"):
        hgzoo.load_model(tmp_path).predict(Hypergraph(edges, features=table.iloc[:, ::-1]))


def test_saving_replaces_an_earlier_save_and_nothing_else(model, data, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    hgzoo.create_model("mlp", epochs=1).fit(data, data.split()).save(tmp_path)
    model.save(tmp_path)
    assert hgzoo.load_model(tmp_path).name == "hgnn"
    assert sorted(p.suffix for p in tmp_path.iterdir()) == [".json", ".safetensors", ".txt"]

    (tmp_path / "model.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match="another program's"):
        model.save(tmp_path)
    assert (tmp_path / "model.json").read_text() == '{"mine": 1}'
    with pytest.raises(InputError, match="it is a file"):
        model.save(tmp_path / "notes.txt")


def test_a_missing_damaged_or_newer_save_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="not a saved hgzoo model"):
        hgzoo.load_model(tmp_path)
    model.save(tmp_path)
    [weights], description = tmp_path.glob("*.safetensors"), tmp_path / "model.json"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x55")
    with pytest.raises(InputError, match="damaged"):
        hgzoo.load_model(tmp_path)
    description.write_text(json.dumps(json.loads(description.read_text()) | {"hgzoo_format": 99}))
    with pytest.raises(InputError, match="upgrade hgzoo"):
        hgzoo.load_model(tmp_path)


@pytest.mark.parametrize("finished", [0, 1])
def test_a_save_that_is_cut_short_leaves_the_earlier_one(
    model, data, tmp_path, finished, monkeypatch
):
    model.save(tmp_path)
    steps = iter([Path.replace] * finished)

    def replace(*paths):
        if step := next(steps, None):
            return step(*paths)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        hgzoo.create_model("mlp", epochs=1).fit(data, data.split()).save(tmp_path)
    loaded, hg = hgzoo.load_model(tmp_path), data.hypergraph
    np.testing.assert_array_equal(loaded.predict_proba(hg), model.predict_proba(hg))


def test_a_saved_name_is_looked_up_and_never_imported(model, tmp_path):
    model.save(tmp_path)
    file = tmp_path / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"model": "this"}))
    with pytest.raises(InputError, match=r"'this', which is not registered; install its package"):
        hgzoo.load_model(tmp_path)


@pytest.mark.usefixtures("scratch_registry")
def test_tuples_and_tied_weights_are_saved_and_code_is_refused(data, tmp_path):
    @hgzoo.register("tied")
    @dataclass(kw_only=True, eq=False)
    class Tied(MLP):
        sizes: tuple[int, ...] = (1, 2)
        activation: Any = None

        def build_encoder(self, in_dim, out_dim):
            encoder = super().build_encoder(in_dim, out_dim)
            encoder.again = encoder.hidden
            return encoder

    Tied(epochs=1).fit(data, data.split()).save(tmp_path)
    assert hgzoo.load_model(tmp_path).sizes == (1, 2)
    with pytest.raises(InputError, match="JSON cannot hold activation"):
        Tied(epochs=1, activation=torch.nn.ReLU).fit(data, data.split()).save(tmp_path)
