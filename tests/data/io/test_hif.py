import json
import math
import os
from pathlib import Path

import pytest

import hgzoo
from hgzoo import HIF, InputError

#: A checkout of github.com/HIF-org/HIF-standard, for its own test files.
STANDARD = Path(os.environ.get("HIF_STANDARD", "absent"))
PAIR = {"edge": "e", "node": 1}


def load(tmp_path, document):
    (tmp_path / "in.json").write_text(
        document if isinstance(document, str) else json.dumps(document)
    )
    return HIF.read(tmp_path / "in.json")


def test_ids_keep_their_types_and_loners_stay(tmp_path):
    document = {
        "network-type": "directed",
        "metadata": {"a": [{"b": None}]},
        "nodes": [{"node": "alone", "attrs": {"colour": "red"}}],
        "edges": [
            {"edge": "empty"},
            {"edge": "e", "weight": 2},
            {"edge": 5, "attrs": {"weight": 0.5}},
        ],
        "incidences": [
            PAIR | {"direction": "head"},
            {"edge": "e", "node": "1", "weight": -2},
            {"edge": 5, "node": 1},
        ],
    }
    hif = load(tmp_path, document)
    hif.write(tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == document

    for groups in (hif.groups(), HIF.from_groups(hif.groups()).groups()):
        assert (groups.nodes.tolist(), groups.hyperedges.tolist()) == (
            ["alone", 1, "1"],
            ["empty", "e", 5],
        )
        assert groups.hypergraph().hyperedges() == [[], [1, 2], [1]]
        assert groups.weights.tolist() == [1, 2, 0.5]
    data = hgzoo.read(tmp_path / "in.json")
    assert data.groups.nodes.tolist() == ["alone", "1", '"1"']
    assert "these columns are not used: direction, weight." in data.notes[1]  # without labels


def test_a_whole_number_is_the_same_id_however_it_is_written(tmp_path):
    hif = load(tmp_path, '{"incidences": [{"edge": 2e1, "node": 1.0}, {"edge": 20, "node": 1}]}')
    assert json.dumps(hif.document["incidences"]) == json.dumps([{"edge": 20, "node": 1}] * 2)
    assert hgzoo.read(tmp_path / "in.json").groups.nodes.tolist() == ["1"]


def test_nan_is_written_as_null(tmp_path):
    def document(missing):
        nodes = [{"node": "NaN", "attrs": {"age": missing, "more": [0.5, missing]}}]
        return {"incidences": [PAIR], "nodes": nodes}

    for hif in (HIF.from_dict(document(math.nan)), load(tmp_path, document(math.nan))):
        hif.write(tmp_path / "out.json")
        assert json.loads((tmp_path / "out.json").read_text()) == document(None)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"weight": math.nan}, r"incidences\[0\].weight: it should be a number"),
        ({"attrs": {"age": -math.inf}}, "cannot hold -Infinity"),
    ],
)
def test_a_number_that_json_cannot_hold_is_not_written(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        HIF.from_dict({"incidences": [PAIR | more]}).write(tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()


def test_incidences_are_enough(tmp_path):
    hif = load(tmp_path, {"incidences": [PAIR]})
    assert (hif.groups().hypergraph().hyperedges(), hif.left_out()) == ([[0]], [])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({}, "at incidences: it is missing"),
        (
            {"incidences": [PAIR, {"edge": 1.5, "node": 1}]},
            r"incidences\[1\].edge: it should be a string or an integer",
        ),
        ({"incidences": [{"edge": True, "node": 1}]}, "string or an integer"),
        ({"incidences": [PAIR | {"weight": "2"}]}, "weight: it should be a number"),
        ({"incidences": [PAIR | {"role": 1}]}, "role: HIF has no such field"),
        ({"incidences": [], "edges": [{"edge": 1, "weight": -1}]}, r"edges\[0\]: .* the weight -1"),
        (
            {"incidences": [], "edges": [{"edge": 1, "weight": 1, "attrs": {"weight": 2}}]},
            "weights 1 and 2",
        ),
        ('{\n"incidences": [,]}', "line 2 column 16"),
        ('{"incidences": [], "metadata": {"a": ' + "[" * 10**5, "recursion limit"),
    ],
    ids=range(9),
)
def test_faults_are_named(tmp_path, document, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, document).groups()


@pytest.mark.skipif(not STANDARD.is_dir(), reason="HIF_STANDARD names no checkout of the standard")
def test_the_files_of_the_standard(tmp_path):
    valid = [*STANDARD.glob("tests/*/HIF-compliant/*"), *STANDARD.glob("tutorials/data/*.json")]
    invalid = list(STANDARD.glob("tests/*/HIF-non-compliant/*"))
    assert min(len(valid), len(invalid)) >= 16
    for file in valid:
        hif = HIF.read(file)
        hif.write(tmp_path / "out.json")
        assert json.loads((tmp_path / "out.json").read_bytes()) == json.loads(file.read_bytes())
        pairs = {(item["edge"], item["node"]) for item in hif.document["incidences"]}
        again = HIF.from_groups(hif.groups()).groups().to_pandas()
        assert set(zip(again["hyperedge"], again["node"], strict=True)) == pairs
    for file in invalid:
        with pytest.raises(InputError, match="is not valid HIF at "):
            HIF.read(file)
