"""Features and labels reach the right nodes, or the tables are refused with the cause."""

import numpy as np
import pandas as pd
import pytest

import hgzoo
from hgzoo import InputError

NODES = np.arange(1, 41)
EDGES = pd.DataFrame({"hyperedge": NODES // 4 + 1, "node": NODES})
KNOWN = pd.DataFrame({"id": NODES[::-3], "label": [*"xy"] * 7})


@pytest.fixture
def read(tmp_path):
    def read(edges=EDGES, **more):
        for role in more.keys() & {"features", "labels"}:
            if isinstance(more[role], str):
                (path := tmp_path / f"{role}.csv").write_text(more[role])
                more[role] = path
        return hgzoo.read(edges, **more)

    return read


def labels_of(data):
    return pd.Series(data.labels, data.groups.nodes).dropna().to_dict()


FROM_ONE = KNOWN.set_axis(range(1, 15))


@pytest.mark.parametrize(
    "labels",
    [
        FROM_ONE.to_csv(quoting=2),  # R's write.csv
        FROM_ONE.to_csv(sep=" ", index_label=False, quoting=2),  # R's write.table
        FROM_ONE.set_axis(NODES[:28:2]).to_csv(),  # of a subset
        FROM_ONE.rename_axis("X").to_csv(),
        KNOWN.rename_axis("Unnamed: 0").to_csv(),
        KNOWN.rename(columns={"id": "user_id"}).to_csv(),
        KNOWN[["label", "id"]].to_csv(index=False),
        KNOWN.reset_index(),
    ],
    ids=range(8),
)
def test_row_numbers_are_not_taken_for_ids(read, labels):
    assert labels_of(read(labels=labels)) == dict(KNOWN.astype(str).to_numpy())


def test_a_column_that_may_be_row_numbers_is_asked_about(read):
    for table in (FROM_ONE.rename(columns={"id": "sku"}), FROM_ONE[["label"]]):
        with pytest.raises(InputError, match=r"may be just row numbers.*`id_column`"):
            read(labels=table.to_csv())
    assert labels_of(read(labels=FROM_ONE[["label"]].to_csv(), id_column="(unnamed)"))["1"] == "x"
    everyone = pd.DataFrame({"size": NODES % 3}, NODES)
    assert read(features=everyone.to_csv()).features.names == ["size"]
    again = everyone.rename_axis("node").reset_index().rename_axis("Unnamed: 0").to_csv()
    assert read(features=again).features.names == ["size"]


@pytest.mark.parametrize("role", ["features", "labels"])
@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        ("egg{}", "Egg{}", "letter case"),
        ("0{}", "{}", "leading zeros"),
        ("{}", "{}.0", r"a \.0"),
        ("{}00000", "{}e+05", "the way a number is written"),
        ("café {}", "cafe_{}", "spaces, accents"),
    ],
)
def test_ids_that_differ_by_a_slip_are_refused_with_it(read, role, ours, theirs, cause):
    edges = EDGES.assign(node=[ours.format(node) for node in NODES])
    ids = [(theirs if node < 3 else ours).format(node) for node in NODES]
    table = {role: pd.DataFrame({"node": ids, "value": [*"xy"] * 20})}
    with pytest.raises(InputError, match=f"differ only in {cause}"):
        read(edges, **table)
    assert "differ only in" in read(edges, **table, allow_mismatch=True).notes[0]


@pytest.mark.parametrize("role", ["features", "labels"])
@pytest.mark.parametrize(
    ("title", "ids", "cause"),
    [
        ("node", NODES - 1, "count from 0"),
        ("node", NODES + 20, "20 of the 40"),
        ("id", NODES[:11], "ids of hyperedges"),
    ],
)
def test_tables_that_hardly_match_are_refused(read, role, title, ids, cause):
    table = pd.DataFrame({title: ids, "value": np.resize([*"xy"], len(ids))})
    with pytest.raises(InputError, match=cause):
        read(**{role: table})


def test_a_table_by_hyperedge_holds_no_features_of_nodes(read):
    with pytest.raises(InputError, match=r"ids of hyperedges.*`hyperedge_features`"):
        read(features=pd.DataFrame({"hyperedge": NODES[:8], "value": [*"xy"] * 4}))


def test_labels_of_hyperedges_go_to_those_or_to_the_nodes_of_the_dual(read):
    kinds = "hyperedge,label\n1,work\n2,sport\n"
    data = read(labels=kinds)
    assert (data.level, data.labels[:3].tolist()) == ("hyperedge", ["work", "sport", None])
    data = read(labels=kinds, transpose=True)
    assert (labels_of(data), data.groups.incidence.shape) == ({"1": "work", "2": "sport"}, (11, 40))


def test_a_few_strays_some_rows_and_isolated_nodes_are_fine(read):
    data = read(features="node,size\n1,5\n2,6\n", labels="node,label\n1,x\n2,y\n99,y\n")
    assert "38 nodes of the hyperedges match no row" in data.notes[0]
    assert (
        "1 labelled ids match no node and are left out; the first is '99' at line 4"
        in data.notes[1]
    )
    more = pd.DataFrame({"node": np.arange(1, 200), "size": 1})
    assert len(read(features=more).groups.nodes) == 199


@pytest.mark.parametrize("content", ["1,x\n2,y\n3,x\n", "99,x\n1,x\n2,y\n3,x\n"])
def test_the_advice_for_a_missing_header_loses_no_row(read, content):
    with pytest.raises(InputError, match=r"header is missing.*`header_row={'labels': 0}`"):
        read(labels=content)
    assert labels_of(read(labels=content, header_row={"labels": 0})) == {
        "1": "x",
        "2": "y",
        "3": "x",
    }


def test_labels_without_ids_must_fit_the_nodes_exactly(read):
    assert labels_of(read(labels="label\n" + "x\ny\n" * 20))["40"] == "y"
    for count in (5, 30):
        with pytest.raises(InputError, match="labels and no ids"):
            read(labels="x\ny\n" * count)


def test_a_plain_table_is_grouped_by_its_columns():
    table = pd.DataFrame(
        {"cap": ["red", "red", "?", "tan"], "ring": [1, 2, 2, 1], "label": [*"xyxy"]}
    )
    for given, nodes in ((table, "1234"), (table.assign(plant_id=[*"abcd"]), "abcd")):
        data = hgzoo.read(features=given, group_by=["cap", "Ring"])
        assert data.groups.nodes.tolist() == [*nodes]
        assert data.groups.hyperedges.tolist() == ["cap=red", "cap=tan", "ring=1", "ring=2"]
        assert data.groups.hypergraph().hyperedges() == [[0, 1], [3], [0, 3], [1, 2]]
    with pytest.raises(InputError, match="'label' gives the labels away"):
        hgzoo.read(features=table, group_by="label")
