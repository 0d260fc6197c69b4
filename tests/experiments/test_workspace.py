import pickle

import pytest

from hgzoo.core import normalized_adjacency
from hgzoo.experiments import plan, workspace
from tests.helpers import planted


@pytest.mark.parametrize(("limit", "across_models"), [(1000, True), (10, False)])
def test_runs_share_operators_and_so_do_models_unless_they_are_large(
    limit, across_models, monkeypatch
):
    monkeypatch.setattr(workspace, "SHARED_MEMBERSHIPS", limit)
    space, grid = workspace.Workspace(), plan("gcn,dgi", planted(), runs=2)
    sent = [pickle.loads(pickle.dumps(run)) for run in grid]  # as a worker gets them
    first, second, third, _ = (normalized_adjacency(space.open(run).hypergraph) for run in sent)
    assert first is second
    assert (first is third) == across_models


def test_other_data_under_the_same_name_is_not_mistaken_for_it():
    space, datasets = workspace.Workspace(), [planted(0), planted(1)]
    assert [space.open(plan("mlp", data, runs=1)[0]) for data in datasets] == datasets
