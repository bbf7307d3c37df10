import gzip
import io
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import glaudio
from glaudio import GLAudioError

EDGES = "source,target,weight\nNA,007,1.5\n007,7,2\n7,null,0.25\n"
NODES = "id,age,hue,label\nNA,31.5,red,yes\n007,4,blue,no\n7,-2,red,\nnull,1200,,no\nlone,0,blue,yes\n"


def prepared(edges=EDGES, nodes=NODES, **options):
    Path("edges.csv").write_bytes(edges.encode())
    if nodes is not None:
        Path("nodes.csv").write_bytes(nodes.encode())
        options = {"nodes": "nodes.csv", "target": "label"} | options
    return glaudio.prepare(edges="edges.csv", **options)


def dense(graph):
    return sp.csr_array(graph.features).toarray().tolist()


def assert_is_the_clean_graph(graph):
    assert graph.node_ids.tolist() == ["NA", "007", "7", "null", "lone"]
    assert (graph.edges.tolist(), graph.weights.tolist()) == ([[0, 1], [1, 2], [2, 3]], [1.5, 2, 0.25])
    assert dense(graph) == [[31.5, 0, 1], [4, 1, 0], [-2, 0, 1], [1200, 0, 0], [0, 1, 0]]
    assert (graph.schema.task, graph.schema.classes) == ("binary", (("no", "yes"),))
    np.testing.assert_array_equal(graph.targets[:, 0], [1, 0, np.nan, 0, 1])


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


SAVED = {
    "clean": lambda text: text,
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "Excel's hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "spaces around cells": lambda text: text.replace(",", " , "),
    "quoted": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "trailing separators": each_line(lambda line: line + ",,"),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n", 2) + "  \n",
    "title": lambda text: "My network\nExported in May, by hand\n\n" + text,
    "padded title": lambda text: "My network,,\n" + text,
    "comments": lambda text: "# Made by a script\n" + text + "# The end\n",
    "commented header": lambda text: "# " + text,
    "capitals": lambda text: text.split("\n", 1)[0].upper() + "\n" + text.split("\n", 1)[1],
    "row numbers": lambda text: "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(text.splitlines())),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_graph(form):
    assert_is_the_clean_graph(prepared(SAVED[form](EDGES), SAVED[form](NODES)))


@pytest.mark.parametrize(
    "edges",
    [
        "NA 007 1.5\n007  7\t2\n7 null .25",
        "# Nodes: 4 Edges: 3\n# FromNodeId\tToNodeId\tWeight\nNA\t007\t1.5\n007\t7\t2\n7\tnull\t0.25\n",
        "weight,to,from\n1.5,NA,007\n2,007,7\n0.25,7,null\n",
        "who,whom,weight,year\nNA,007,1.5,1999\n7,007,2,2001\n007,7,2,2002\n7,null,0.25,2001\n7,7,9,2000\n",
    ],
)
def test_other_edge_lists(edges):
    assert_is_the_clean_graph(prepared(edges))


def test_gzip_parquet_and_no_header():
    Path("edges.tsv.gz").write_bytes(gzip.compress(EDGES.replace(",", "\t").encode()))
    table = pd.read_csv(io.StringIO(NODES), dtype={"id": str}, keep_default_na=False, na_values=[""])
    table.set_index("id").to_parquet("nodes.parquet")
    assert_is_the_clean_graph(glaudio.prepare(edges="edges.tsv.gz", nodes="nodes.parquet", target="label"))
    assert_is_the_clean_graph(prepared(nodes=NODES.split("\n", 1)[1], target="4"))


def test_without_a_node_table_the_edges_name_the_nodes():
    graph = prepared("10 2\n2 1\n", None)
    assert (graph.node_ids.tolist(), graph.edges.tolist()) == (["1", "2", "10"], [[0, 1], [1, 2]])
    assert prepared("#a,#b\n#b,#c\n", None).nodes == 3
    assert prepared("a,b\nc,d\n", None, edge_header=False).nodes == 4


def test_what_is_accepted_is_said_once(cli):
    prepared("source,target,year\nNA,7,1\n7,NA,1\nNA,7,2\n7,7,3\n")
    output = cli("prepare --edges edges.csv --nodes nodes.csv --target label -o graph.h5")
    for words in ("1 self loops", "2 edges listed twice", "direction is not used", "not used: year", "3 are isolated"):
        assert output.count(words) == 1


@pytest.mark.parametrize(
    ("edges", "nodes", "options", "message"),
    [
        (EDGES + "7,07,1\n", NODES, {}, "'07' at row 5, column 'target'"),
        (EDGES, NODES + "\n7,1,red,no\n", {}, "'7' at row 8, column 'id'.* repeats row 4"),
        (EDGES + "7,007,3\n", NODES, {}, "2 at row 3, column 'weight'.*3 at row 5"),
        (EDGES + "7,NA,-1\n", NODES, {}, "row 5, column 'weight'.*negative"),
        (EDGES + "7,NA,\n", NODES, {}, "row 5, column 'weight'.*empty"),
        (EDGES + "7\n", NODES, {}, "Row 5 .* 1 cells"),
        (EDGES, NODES + "x,,red,no\n", {}, "row 7, column 'age'.*--fill-missing"),
        (EDGES, NODES + "x,1O,red,no\n", {}, "'1O' at row 7, column 'age'"),
        (EDGES, NODES + "x,inf,red,no\n", {}, "'inf' at row 7"),
        (EDGES, NODES + 'x,1,"red,no\ny,2,red,no\n', {}, "Row 7"),
        (EDGES, NODES + NODES, {}, "Row 7 .* repeats the header"),
        (EDGES, NODES, {"target": "lable"}, "Did you mean 'label'"),
        ('a,b,"1,250"\nb,c,"2,500"\n', None, {}, "--decimal"),
        ("who,whom\nc,d\n", None, {}, "--edge-header"),
        (EDGES, NODES + "Total,1233.5,,\n", {}, "row 7.*totals"),
        ("", None, {}, "no rows"),
        ("1,2\n2,3,5\n3,4,5\n", None, {}, "Row 1 .* 2 cells"),
        (
            EDGES,
            NODES + "".join(f"n{i},1,colour {i},no\n" for i in range(99)),
            {},
            "identifier or free text.*--ignore 'hue'",
        ),
    ],
)
def test_a_mistake_is_refused_by_row_and_column(edges, nodes, options, message):
    with pytest.raises(GLAudioError, match=message):
        prepared(edges, nodes, **options)


def test_another_encoding_must_be_named():
    Path("edges.csv").write_bytes("source,target\né,b\n".encode("utf-16"))
    with pytest.raises(GLAudioError, match="--encoding"):
        glaudio.prepare(edges="edges.csv")
    assert glaudio.prepare(edges="edges.csv", encoding="utf-16").node_ids.tolist() == ["b", "é"]


def test_filling_a_split_column_and_mixed_case():
    nodes = "id,x,hue,Split,label\na,1,red,Train,1\nb,NA,Red,valid,2.0\nc,5,red.,TEST,10\nd,9,blue,,\n"
    graph = prepared("a,b\n", nodes, fill_missing="median")
    assert dense(graph) == [[1, 0, 1], [5, 0, 1], [5, 0, 1], [9, 1, 0]]
    assert (graph.splits.tolist(), graph.schema.classes) == ([[1, 2, 3, 0]], (("1", "2", "10"),))
    assert prepared("a,b\n", nodes, ignore="x", task="regression").schema.task == "regression"


def test_a_graph_exported_to_tables_has_the_same_signal(node_graph):
    names = np.array([f"paper {i}" for i in range(400)])
    pd.DataFrame(node_graph.features, index=names).assign(label=node_graph.targets[:, 0]).to_csv("n.csv")
    pd.DataFrame(names[node_graph.edges], columns=["from", "to"]).sample(frac=1, random_state=0).to_csv("e.csv")
    graphs = node_graph, glaudio.prepare(edges="e.csv", nodes="n.csv", target="label")
    np.testing.assert_array_equal(*(glaudio.open(glaudio.encode(graph, "s.h5"))[:] for graph in graphs))


def test_like_repeats_the_columns_without_a_target(caplog):
    glaudio.encode(prepared(fill_missing="zero"), "s.h5")
    with caplog.at_level(logging.WARNING):
        graph = prepared("a,b\n", "id,note,hue,age\na,x,green,1\nb,y,red,\n", target=(), like="s.h5")
    assert dense(graph) == [[1, 0, 0], [0, 0, 1]]
    assert (graph.schema.classes, np.isnan(graph.targets).all()) == ((("no", "yes"),), True)
    assert "'hue' has unseen categories" in caplog.text
