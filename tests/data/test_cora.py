import numpy as np

import hgzoo
from hgzoo.data import cora


def test_the_bundle_has_the_published_statistics():
    data = hgzoo.load_dataset("Cora")
    assert data.statistics() == {
        "nodes": 2708,
        "hyperedges": 1579,
        "memberships": 4786,
        "largest_hyperedge": 5,
        "isolated_nodes": 1274,
        "features": 1433,
        "classes": 7,
    }
    assert np.bincount(data.labels).tolist() == [418, 351, 180, 818, 298, 426, 217]
    assert len(data.hypergraph.inputs.values) == 49216


def test_build_groups_the_cited_papers_by_the_citing_one(tmp_path):
    (tmp_path / "cora.content").write_text(
        "30\t1\t0\tTheory\n10\t0\t1\tCase_Based\n20\t1\t1\tTheory\n"
    )
    (tmp_path / "cora.cites").write_text("20\t10\n30\t10\n30\t20\n")
    cora.build(tmp_path, tmp_path / "cora.npz")
    data = hgzoo.Dataset(*cora.read(tmp_path / "cora.npz"))
    assert data.hypergraph.hyperedges() == [[0, 2]]
    assert data.hypergraph.features.tolist() == [[1, 0], [0, 1], [1, 1]]
    assert [cora.CLASSES[label] for label in data.labels] == ["Theory", "Case_Based", "Theory"]
