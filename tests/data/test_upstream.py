import pickle

import numpy as np
import pytest
import scipy.sparse as sp

from hgzoo.data import upstream


def test_a_pickle_can_call_nothing_but_array_constructors(tmp_path):
    class Call:
        def __reduce__(self):
            return print, ("called",)

    (tmp_path / "file").write_bytes(pickle.dumps(Call()))
    with pytest.raises(pickle.UnpicklingError, match=r"may not hold builtins\.print"):
        upstream.unpickle(tmp_path / "file")


def test_planetoid_puts_test_rows_in_their_places_and_leaves_gaps_unlabelled(monkeypatch):
    known = 502
    files = {
        "allx": sp.csr_matrix(np.ones((known, 1))),
        "ally": np.eye(3)[np.zeros(known, dtype=int)],
        "y": np.zeros((2, 3)),
        "tx": sp.csr_matrix([[7.0], [8.0]]),
        "ty": np.eye(3)[[1, 2]],
        "test.index": ["504", "502"],
        "graph": {v: [] for v in range(505)} | {0: [1, 1, 0], 1: [0], 504: [3]},
    }
    monkeypatch.setattr(upstream, "unpickle", lambda content: content)
    arrays = upstream.read_planetoid("ind", lambda file: files[file.removeprefix("ind.")])
    hg, [split] = upstream.to_hypergraph(arrays), upstream.to_splits(arrays)
    assert hg.hyperedges() == [[0, 1], [3, 504]]
    assert hg.features[known:, 0].tolist() == [8, 0, 7]
    assert upstream.to_labels(arrays)[known:].tolist() == [2, None, 1]
    assert [part.tolist() for part in split.parts().values()] == [
        [0, 1],
        list(range(2, known)),
        [502, 504],
    ]
