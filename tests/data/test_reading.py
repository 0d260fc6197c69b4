import io
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import hgzoo
from hgzoo import InputError
from hgzoo.data.io import source, table
from tests.data.conftest import FILES

ALONE = {"features": None, "labels": None}
ONE_WEIGHT_EACH = "".join(f"{e},{v},1\n" for e in range(2, 7) for v in "ab")


def members(data):
    pairs = data.groups.to_pandas()
    return [sorted(own["node"]) for _, own in pairs.groupby("hyperedge", sort=False)]


def assert_is_the_example(data):
    assert data.groups.nodes.tolist() == ["José", "007", "7", "NA", "null", "alone"]
    assert members(data) == [["007", "José"], ["7", "NA"], ["José", "null"]]
    assert data.groups.weights.tolist() == [1.5, 1200.25, 1]
    assert data.labels.tolist() == ["théorie", "Nil", None, "théorie", None, None]
    size, blue, red = [0.5, -0.25, 0.4, 1, 0.75, 0], [0, 1, 0, 1, 0, 0], [1, 0, 1, 0, 0, 1]
    np.testing.assert_allclose(sp.csr_array(data.encoded[1]).toarray().T, [size, blue, red])


def frame(csv):
    table = pd.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False, na_values=[""])
    return table.astype({name: float for name in ("weight", "size") if name in table})


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": lambda csv: csv,
    "semicolons and decimal commas": lambda csv: csv.replace(",", ";").replace(".", ","),
    "grouped digits": lambda csv: csv.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs in UTF-16": lambda csv: (".txt", csv.replace(",", "\t").encode("utf-16")),
    "a byte-order mark and CRLF": lambda csv: csv.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows": lambda csv: csv.encode("cp1252"),
    "old Mac lines": lambda csv: csv.replace("\n", "\r"),
    "spaces": lambda csv: csv.replace(",", " , ").replace("\n", "\u00a0\n"),
    "quotes": lambda csv: re.sub(r"[^,\n]+", r'"\g<0>"', csv),
    "capitals": lambda csv: csv.split("\n")[0].upper() + csv[csv.index("\n") :],
    "empty rows": lambda csv: "\n" + csv.replace("\n", "\n\n,,\n"),
    "a title": lambda csv: "Export, March 2027, by hand\n\n" + csv,
    "a delimiter line": lambda csv: "sep=;\n" + csv.replace(",", ";"),
    "trailing delimiters": lambda csv: csv.replace("\n", ",,\n"),
    "a repeated header": lambda csv: csv + csv.split("\n")[0],
    "an index from pandas": lambda csv: frame(csv).to_csv(),
    "columns reversed": lambda csv: frame(csv).iloc[:, ::-1].to_csv(index=False),
    "xlsx": lambda csv: (
        ".xlsx",
        saved(lambda to: frame(csv).to_excel(to, index=False, startrow=2, startcol=1)),
    ),
    "Parquet": lambda csv: (".parquet", saved(frame(csv).set_index("node").to_parquet)),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them_give_the_same_data(read, form):
    assert_is_the_example(read(**{role: FORMS[form](csv) for role, csv in FILES.items()}))


def test_ids_match_across_unicode_forms_and_a_total_is_no_node(read):
    features = unicodedata.normalize("NFD", FILES["features"]) + "Total,2,\n"
    assert_is_the_example(read(features=features))


def test_data_frames_may_hold_their_ids_in_the_index():
    hyperedges, features, labels = map(frame, FILES.values())
    assert_is_the_example(
        hgzoo.read(hyperedges, features.set_index("node").rename_axis(None), labels)
    )
    numbers = hgzoo.read(
        pd.DataFrame({"edge": [1, 1], "node": [7.0, 8.0]}),
        labels=pd.DataFrame({"id": [7, 8], "y": [0, 1]}),
    )
    assert dict(zip(numbers.groups.nodes, numbers.labels, strict=True)) == {"7": 0, "8": 1}


def test_columns_may_be_named_by_options(read):
    table = "Paper ID,author,strength,year\np,a,2,1999\np,b,2,1999\n"
    names = {"hyperedge_column": "paper_id", "node_column": "Author", "weight_column": "strength"}
    data = read(hyperedges=table, features=None, labels="topic,author\nx,b\n", **names)
    assert (members(data), data.groups.weights.tolist()) == ([["a", "b"]], [2])
    assert data.labels.tolist() == [None, "x"]
    assert data.carried["hyperedge"].names == ["year"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("# a comment, really\na  b #c\n\n007\n", [["#c", "a", "b"], ["007"]]),
        (
            'Ann Lee, Bo Wu\n"Wu, B.",Ann Lee,\nCy Do\n',
            [["Ann Lee", "Bo Wu"], ["Ann Lee", "Wu, B."], ["Cy Do"]],
        ),
        (
            "Wu, B.; Lee, A.\nLee, A.; Do, C.\nWu, B.\n",
            [["Lee, A.", "Wu, B."], ["Do, C.", "Lee, A."], ["Wu, B."]],
        ),
    ],
)
def test_a_hyperedge_on_each_line(read, lines, expected):
    assert members(read(hyperedges=(".txt", lines), **ALONE)) == expected


@pytest.mark.parametrize(
    "edges", ["from,to\na,b\nb,c\nc,a\nb,a\nc,d\ne,e\n", (".txt", "a b\nb c\nc a\nc d\ne e")]
)
def test_an_edge_list_is_lifted(read, edges):
    cliques, around = (
        read(hyperedges=edges, lift=how, **ALONE) for how in ("cliques", "neighbourhoods")
    )
    assert members(cliques) == [list("abc"), list("cd")]
    assert members(around) == [list("abc"), list("abc"), list("abcd"), list("cd")]
    assert cliques.groups.nodes.tolist() == list("abcde")


def test_a_title_is_skipped_without_a_known_column_name(read):
    data = read(labels="Known topics\nid,topic\n7,a\nNA,\nnull,\n007,\n")
    assert data.classes == {"a": 1}


@pytest.mark.parametrize(
    ("given_", "message"),
    [
        (
            {"labels": "node,label\n7,a\n\n7,a\n7,b\n"},
            r"labels.csv, line 5, column 'label': the node '7' .* 'b' here and 'a' at line 2",
        ),
        (
            {"labels": "node,label\nx,a\ny,b\n"},
            r"labels.csv, line 2, column 'node': no labelled id is a node",
        ),
        ({"labels": "7,a\nNA,b\n"}, r"line 1: '7' is a node, so the header is missing"),
        ({"labels": "node,a,b\n7,1,2\n"}, "name one of .* with `label_column`"),
        (
            {"features": 'node,bio\n7,"two\nlines"\nNA,x\n7,y\n'},
            r"features.csv, line 5, column 'node': the id '7' is already at line 2",
        ),
        (
            {"features": "node,a\n7,1\nNA,2\n007,3 kg\n"},
            r"line 4, column 'a': '3 kg' is not a number. .* `categorical`",
        ),
        (
            {"features": "node,a\nnull,1\nNA,1e99\n"},
            r"line 3, column 'a': the number is infinite or too large",
        ),
        ({"features": "node,a,A\n7,1,2\n"}, r"line 1, column 3: the name 'A' is used twice"),
        ({"features": "node,a\nx,1\n"}, "no id is in a hyperedge"),
        ({"features": "node,a\n7,1\nNA,1,5\n"}, "line 3, column 3: the header has no such column"),
        (
            {"features": "node,a\n" + "7,1\n" * 50 + "NA,1,5,5\n"},
            "line 52, column 3: the header has no such column",
        ),
        ({"features": 'node,a\n7,1\n"NA,2\n'}, "line 3, a quotation mark is never closed"),
        ({"ignore": "sise"}, "did you mean size"),
        (
            {"hyperedges": "paper,author\np,a\np,b\n", "header_row": 1},
            r"line 1: no two columns are named .* 'paper', 'author' with `hyperedge_column`",
        ),
        ({"hyperedges": "edge,group,node\n1,2,3\n"}, "has both 'edge' and 'group'"),
        ({"hyperedges": "edge,node\n1,a\n,b\n"}, r"line 3, column 'edge': the cell is empty"),
        (
            {"hyperedges": "edge,node,weight\n1,a,2\n1,b,3\n" + ONE_WEIGHT_EACH},
            r"line 3, column 'weight': .* 3 here and 2 at line 2",
        ),
        ({"hyperedges": "edge,node,weight\n1,a,-2\n"}, "cannot be negative"),
        (
            {"hyperedges": (".txt", "a b\nc d e\n"), "lift": "cliques"},
            "line 2: an edge has two nodes",
        ),
        ({"hyperedges": (".txt", "a b\nc d\ne f\ng,h\n")}, "line 4: it has ',' between its nodes"),
        ({"hyperedges": (".txt", 'a,b\n"c,d\ne,f"\n')}, "line 2: a quotation mark is left open"),
        ({"hyperedges": "edge,node\n"}, "no row under its header"),
        ({"hyperedges": ""}, "is empty"),
        ({"hyperedges": "edge,node\n1,a".encode("utf-16-le")}, "name its `encoding`"),
        ({"hyperedges": (".xlsx", "edge,node")}, "cannot read .* as an xlsx file"),
        ({"hyperedges": (".parquet", "edge,node")}, "cannot read .* as Parquet"),
        ({"nodes_column": "x"}, "did you mean node_column"),
    ],
)
def test_mistakes_name_their_place(read, given_, message):
    with pytest.raises(InputError, match=message):
        read(**given_).dataset  # noqa: B018


def test_another_encoding_may_be_named(read):
    data = read(hyperedges="edge,node\n1,Пётр\n".encode("cp1251"), encoding="cp1251", **ALONE)
    assert data.groups.nodes.tolist() == ["Пётр"]


def test_a_workbook_with_several_sheets_needs_one_named(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "all.xlsx") as writer:
        for role, csv in FILES.items():
            frame(csv).to_excel(writer, sheet_name=role, index=False)
    assert_is_the_example(hgzoo.read(*(f"{book}#{role}" for role in FILES)))
    with pytest.raises(InputError, match="choose a sheet"):
        hgzoo.read(book)


@pytest.mark.parametrize("form", ["clean", "xlsx", "Parquet"])
@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_COLUMNS", "MAX_BYTES"])
def test_a_file_past_a_limit_is_refused(read, form, limit, monkeypatch):
    monkeypatch.setattr(source if limit == "MAX_BYTES" else table, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read(hyperedges=FORMS[form](FILES["hyperedges"]), **ALONE)


IDS = st.text('ab 7,;"\t|=é', min_size=1, max_size=5).filter(lambda text: text == text.strip())


@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=8, unique=True), st.sampled_from(",;\t"))
def test_any_ids_come_back_as_they_were_written(tmp_path_factory, pairs, delimiter):
    path = tmp_path_factory.getbasetemp() / "pairs.csv"
    pd.DataFrame(pairs, columns=["hyperedge", "node"]).to_csv(path, sep=delimiter, index=False)
    found = hgzoo.read(path, form="memberships").groups.to_pandas()
    assert set(found.itertuples(index=False, name=None)) == set(pairs)
