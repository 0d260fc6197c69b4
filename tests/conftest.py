from functools import cache

import pytest
import torch
from hypothesis import settings

from hgzoo import registry
from hgzoo.data import catalogue

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="where the shared model suite runs")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the inputs are tiny, and threads only wait for each other


@pytest.fixture(autouse=True)
def _no_real_host_or_cache(monkeypatch, tmp_path_factory):
    nowhere = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("HGZOO_HOME", str(nowhere / "home"))
    monkeypatch.setenv("HGZOO_MIRROR", str(nowhere / "no-mirror"))


@pytest.fixture
def home(monkeypatch, tmp_path):
    """An empty cache, on disk and in memory."""
    monkeypatch.setenv("HGZOO_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(catalogue, "_load", cache(catalogue._load.__wrapped__))
    return tmp_path / "home"


@pytest.fixture
def scratch_registry(monkeypatch):
    """Models registered in a test are forgotten after it."""
    registry.list_models()
    monkeypatch.setattr(registry, "_models", dict(registry._models))
