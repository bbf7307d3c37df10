"""Files in other tools' formats, written by those tools."""

import bz2
import gzip
import io
import lzma
import pickle
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse as sp

import glaudio
from glaudio import GLAudioError
from tests.sources.reading import links, read, spelled, values, written

EDGES = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [1.125, 2]})
NODES = pd.DataFrame({"id": list("cabd"), "age": [3, 1, 2.5, 4], "hue": list("xyxy"), "y": [1, 0, None, 1]})
WANTED = spelled("a-b:1.125 b-c:2")


def assert_is_the_graph(graph):
    assert (links(graph), graph.node_ids.tolist()) == (WANTED, list("cabd"))
    assert (graph.schema.channels, values(graph)[2]) == (["age", "hue=x", "hue=y"], [2.5, 1, 0])
    np.testing.assert_array_equal(graph.targets[:, 0], [1, 0, np.nan, 1])


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(**{"edges.csv": data, "__MACOSX/._edges.csv": "x"}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_compressed_file_is_read_unless_it_is_cut_short_or_expands_too_far(monkeypatch, suffix):
    text = EDGES.to_csv(index=False)
    assert links(read(PACKERS[suffix](text.encode()), name=f"edges.{suffix}")) == WANTED
    with pytest.raises(GLAudioError, match="Cannot unpack"):
        read(PACKERS[suffix](text.encode())[:-12], name=f"edges.{suffix}")
    monkeypatch.setattr("glaudio.tables.packing.ALWAYS_ALLOWED", 10**5)
    with pytest.raises(GLAudioError, match="expands to more than 100kB and 200 times"):
        read(PACKERS[suffix](b"1,2\n" * 10**6), name=f"edges.{suffix}")


@pytest.mark.parametrize("index", [None, "id"])
@pytest.mark.parametrize("form", ["frame", "csv", "parquet", "feather", "xlsx"])
def test_every_form_of_a_table_is_the_same_table(form, index):
    def given(frame, name):
        if form == "frame":
            return frame
        if form == "feather":
            frame = frame.reset_index(drop=frame.index.name is None)
        getattr(frame, "to_excel" if form == "xlsx" else f"to_{form}")(f"{name}.{form}")
        return f"{name}.{form}"

    nodes = NODES.set_index(index) if index else NODES
    assert_is_the_graph(glaudio.prepare(edges=given(EDGES, "edges"), nodes=given(nodes, "nodes"), target="y"))


@pytest.mark.parametrize("form", ["frame", "parquet"])
def test_a_frames_own_row_numbers_may_identify_it_and_its_cells_may_be_anything(form):
    nodes = pd.DataFrame(
        {
            "v": [np.array([1.5, 2]), np.array([3.0, 4]), np.array([5.0, 6])],
            "kind": pd.Categorical(["q", "p", "q"]),
            "y": pd.array(["u", None, "v"], "string"),
        }
    )
    nodes.to_parquet("nodes.parquet")
    edges = pd.DataFrame({"from": [0, 1], "to": [1.0, 2.0]})
    graph = glaudio.prepare(edges=edges, nodes=nodes if form == "frame" else "nodes.parquet", target="y")
    assert (links(graph), values(graph)[1], graph.schema.classes) == (spelled("0-1 1-2"), [3, 4, 1, 0], (("u", "v"),))


def test_a_workbooks_sheets_are_chosen_by_name_or_asked_for():
    for names in (("Edges", "Node list"), ("one", "two")):
        with pd.ExcelWriter("book.xlsx") as book:
            EDGES.to_excel(book, sheet_name=names[0], index=False, startrow=2, startcol=1)
            book.sheets[names[0]]["B1"] = "Our network"
            pd.DataFrame({"Notes": ["Made in May"]}).to_excel(book, sheet_name="edges, about", index=False)
            NODES.to_excel(book, sheet_name=names[1], index=False)
        options = {"sheet": "one", "node_sheet": "TWO"} if "one" in names else {}
        assert_is_the_graph(glaudio.prepare(edges="book.xlsx", nodes="book.xlsx", target="y", **options))
    with pytest.raises(GLAudioError, match=r"the sheet 'one', or the sheet 'two'. Pass --sheet"):
        glaudio.prepare(edges="book.xlsx")


@pytest.mark.parametrize("kind", ["graphml", "gml", "gexf"])
@pytest.mark.parametrize("name", ["graph.{}", "graph.{}.gz", "{}.txt"])
def test_graph_files_come_with_their_attributes(kind, name):
    source = nx.Graph()
    source.add_nodes_from((row.pop("id"), row.dropna().to_dict()) for _, row in NODES.iterrows())
    source.add_weighted_edges_from(EDGES.itertuples(index=False))
    getattr(nx, f"write_{kind}")(source, name.format(kind))
    assert_is_the_graph(glaudio.prepare(edges=name.format(kind), target="y"))
    with pytest.raises(GLAudioError, match="--from-column does not apply"):
        glaudio.prepare(edges=name.format(kind), from_column="a", to_column="b")


def test_sif_lists_several_partners_and_lone_nodes():
    graph = read("p53 binds mdm2 atm\nlone\n", name="net.sif")
    assert (links(graph), graph.nodes) == (spelled("p53-mdm2 p53-atm"), 4)


def test_a_matrix_keeps_its_isolated_nodes_and_a_rectangular_one_has_two_sides():
    square = sp.coo_array(([2.5, 2.5], ([0, 2], [2, 0])), (4, 4))
    scipy.io.mmwrite("m.mtx", square)
    sp.save_npz("m.npz", square.tocsr())
    market, npz = glaudio.prepare(edges="m.mtx", repeated="sum"), glaudio.prepare(edges="m.npz")
    assert (links(market), market.nodes, links(npz), npz.nodes) == (spelled("1-3:2.5"), 4, spelled("0-2:2.5"), 4)
    sp.save_npz("wide.npz", sp.csr_array(np.eye(2, 3)))
    graph = glaudio.prepare(edges="wide.npz")
    assert (links(graph), graph.nodes) == ({("column:0", "row:0"): 1, ("column:1", "row:1"): 1}, 5)


MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("g.net", "*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", "a Pajek file"),
        ("g.txt", "digraph G {\n a -> b;\n}\n", "a Graphviz file"),
        ("g.txt", '{"nodes": [], "links": []}', "a JSON file"),
        ("g.txt", "c a comment\np edge 2 1\ne 1 2\n", "a DIMACS file"),
        ("g.adjlist", "1 2 3\n2 3 1\n", "an adjacency list"),
        ("g.bin", pickle.dumps([1]), "a pickle"),
        ("g.zip", zipped(a="1,2\n", b="3,4\n"), r"holds 2 files \(a, b\)"),
        ("g.mtx", MARKET + "900000000000 900000000000 1\n1 2 1\n", "claims the shape"),
        ("g.mtx", MARKET + "3 3 900000000000\n1 2 1\n", "claims 900,000,000,000 entries"),
        ("g.mtx", MARKET + "3 3 2\n1 2 1\n", "Cannot read g.mtx as Matrix Market"),
        ("g.graphml", "<graphml><graph>", "Cannot read g.graphml"),
        ("g.xlsx", "from,to\n", "Cannot read g.xlsx as a workbook"),
        ("g.csv", ",p,q,r\nann,0,1,1\nbob,1,0,0\n", "could be a matrix"),
    ],
)
def test_a_file_that_is_not_read_is_named(name, contents, message):
    with pytest.raises(GLAudioError, match=message):
        glaudio.prepare(edges=written(name, contents))
