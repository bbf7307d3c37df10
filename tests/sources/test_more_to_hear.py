"""Edges, bonds, words, dates and whole-graph values, as channels."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from torch_geometric.data import Data

import glaudio
from glaudio import GLAudioError, Graph
from tests.sources.reading import links, read, spelled, values, written

ROADS = "from,to,by,km\na,b,rail,2\nb,c,road,4\nc,b,road,4\na,c,road,9\nc,c,rail,100\n"


def of(graph, node):
    """A node's channels that are not zero."""
    row = values(graph)[node if isinstance(node, int) else graph.node_ids.tolist().index(node)]
    return {name: value for name, value in zip(graph.schema.channels, row, strict=True) if value}


def test_categories_are_counted_and_numbers_summed_and_averaged():
    graph = read(ROADS, edge_feature="all")
    assert of(graph, "b") == {"edges:by=rail": 1, "edges:by=road": 1, "edges:km:sum": 6, "edges:km:mean": 3}
    assert of(graph, "c") == {"edges:by=road": 2, "edges:km:sum": 13, "edges:km:mean": 6.5}
    assert of(read(ROADS, edge_feature="km", repeated="sum"), "b")["edges:km:sum"] == 10


def test_directed_edges_are_heard_apart_on_the_same_symmetric_graph():
    graph = read(ROADS, edge_feature="km", directed=True)
    assert of(graph, "a") == {"out:count": 2, "out:km:sum": 11, "out:km:mean": 5.5}
    assert of(graph, "b") == {"in:count": 2, "in:km:sum": 6, "in:km:mean": 3} | {
        "out:count": 1,
        "out:km:sum": 4,
        "out:km:mean": 4,
    }
    assert links(graph) == spelled("a-b b-c a-c")


def test_like_repeats_the_edges_channels_and_counts_what_is_unseen(caplog):
    signals = glaudio.encode(read(ROADS, edge_feature="all", directed=True), "s.h5")
    graph = read("to,km,from,by\ny,5,x,ferry\n", like=signals)
    assert of(graph, "y") == {"in:count": 1, "in:km:sum": 5, "in:km:mean": 5}
    assert "'by' has unseen categories (ferry) in 1 row," in caplog.text
    with pytest.raises(GLAudioError, match="no feature column 'km'"):
        read("from,to,by\nx,y,rail\n", like=signals)


def test_other_libraries_edges_give_what_a_table_does():
    frame = pd.read_csv(written("e.csv", ROADS))
    source = nx.from_pandas_edgelist(frame, "from", "to", True, nx.DiGraph)
    graph, table = (
        Graph.from_networkx(source, edge_features="all", directed=True),
        read(ROADS, edge_feature="all", directed=True),
    )
    assert (graph.schema.channels, values(graph)) == (table.schema.channels, values(table))
    both_ways = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    kinds, lengths = (Data(edge_index=both_ways, num_nodes=3, edge_attr=torch.tensor([v, v, 7, 7])) for v in (3, 0.5))
    assert of(Graph.from_pyg(kinds, edge_features=True), 1) == {"edges:edge_attr=3": 1, "edges:edge_attr=7": 1}
    assert of(Graph.from_pyg(lengths, edge_features=True), 1) == {
        "edges:edge_attr:sum": 7.5,
        "edges:edge_attr:mean": 3.75,
    }
    assert Graph.from_pyg(kinds).schema.width == 0


def test_bonds_and_chirality_do_not_depend_on_how_a_molecule_is_written():
    smiles = ["C/C=C/C#N", "C/C=C\\C", "N[C@@H](C)C(=O)O", "OC(=O)[C@H](C)N", "N[C@H](C)C(=O)O", "c1ccccc1"]
    graph = glaudio.prepare(molecules=pd.DataFrame({"smiles": smiles}), bonds=True)

    def new(molecule, atom):
        found = of(graph, int(graph.offsets[molecule]) + atom)
        return {name.removeprefix("edges:"): n for name, n in found.items() if name.startswith(("edges:", "chirality"))}

    assert new(0, 2) == {"order=single": 1, "order=double": 1, "conjugated=yes": 2, "stereo=E": 1}
    assert new(1, 1) == {"order=single": 1, "order=double": 1, "stereo=Z": 1}
    assert new(2, 1) == new(3, 3) == {"order=single": 3, "chirality=S": 1} != new(4, 1)
    assert new(5, 0) == {"order=aromatic": 2, "conjugated=yes": 2, "ring=yes": 2}


def test_descriptors_and_extras_skip_the_wave_and_an_undefined_one_stops_nothing():
    smiles = ["C" * (1 + i % 6) + ["O", "N", "[Se][Se]", "[Au]"][i % 4] for i in range(120)]
    kelvin = np.random.default_rng(0).uniform(250, 350, 120)
    table = pd.DataFrame({"smiles": smiles, "kelvin": kelvin, "y": kelvin / 10 + np.arange(120) % 6})
    graph = glaudio.prepare(molecules=table, target="y", extra="kelvin", descriptors=True)
    first = dict(zip(graph.schema.extra_channels, graph.extras[0], strict=True))
    assert (first["kelvin"], first["MolWt"]) == pytest.approx((kelvin[0], 32.042))
    assert np.isnan(graph.extras).any()
    assert graph.schema.channels == glaudio.prepare(molecules=table).schema.channels
    glaudio.train(
        glaudio.encode(graph, "s.h5", steps=4), "run", decoder="blend", epochs=3, decoder_options={"rounds": 30}
    )
    new = glaudio.encode(glaudio.prepare(molecules=table[["kelvin", "smiles"]][:3], like="run"), "new.h5", like="run")
    found, wanted = (pd.read_csv(glaudio.predict("run", path, "p.csv"))["y"][:3] for path in (new, "s.h5"))
    np.testing.assert_allclose(found, wanted, atol=1e-3)


def nodes_with(cells):
    return pd.DataFrame({"id": [f"n{i}" for i in range(len(cells))], "c": cells})


EDGE = pd.DataFrame({"from": ["n0"], "to": ["n1"]})


def test_text_is_tf_idf_and_its_words_are_stored(caplog):
    texts = ["The cat sat on the mat", "the dog sat down here", "", "A cat, a dog and a bird"]
    graph = glaudio.prepare(edges=EDGE, nodes=nodes_with(texts), text="c")
    reference = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True).fit(texts)
    np.testing.assert_allclose(values(graph), reference.transform(texts).toarray(), atol=1e-6)
    new = glaudio.prepare(edges=EDGE, nodes=nodes_with(["dog bites cat", "mat"]), like=glaudio.encode(graph, "s.h5"))
    np.testing.assert_allclose(values(new), reference.transform(["dog cat", "mat"]).toarray(), atol=1e-6)
    assert "'c' has 1 unseen word (bites)" in caplog.text
    glaudio.prepare(edges=EDGE, nodes=nodes_with(texts))
    assert "Pass --text 'c'" in caplog.text


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-03-02", "2026-03-14T18:00"],
        ["02/03/2026", "14/03/2026 18:00"],
        ["3/2/26", "3/14/26 6:00 PM"],
        ["2.3.2026", "14.3.2026 18:00"],
        ["2 March 2026", "Mar 14, 2026 18:00"],
        [1772409600, 1773511200],
        pd.to_datetime(["2026-03-02 00:00", "2026-03-14 18:00"]),
    ],
)
def test_a_date_is_its_days_season_weekday_and_hour(cells):
    found = np.array(values(glaudio.prepare(edges=EDGE, nodes=nodes_with(cells), date="c")))
    np.testing.assert_allclose(found[:, [0, 3, 4]], [[20514, 0, 0], [20526.75, 5, 18]])
    np.testing.assert_allclose(found[0, 1:3], [np.sin(2 * np.pi * 60 / 365), np.cos(2 * np.pi * 60 / 365)], atol=0.02)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["02/03/2026", "04/03/2026"], "day-first or month-first, and no other shows"),
        (["13/03/2026", "03/13/2026"], "'03/13/2026' at row 2.* others have the day first"),
        (["2026-02-30", "2026-03-01"], "'2026-02-30' at row 1.* not a date"),
        (["2026-03-01", ""], "row 2.* empty"),
    ],
)
def test_a_doubtful_date_is_refused(cells, message):
    with pytest.raises(GLAudioError, match=message):
        glaudio.prepare(edges=EDGE, nodes=nodes_with(cells), date="c")


def test_dates_as_categories_and_a_feature_that_is_the_target_get_warnings(caplog):
    y = np.random.default_rng(0).normal(size=60)
    nodes = nodes_with(["2026-01-05", "2026-02-06"] * 30).assign(fair=y + np.arange(60) % 3, y=y)
    glaudio.prepare(edges=EDGE, nodes=nodes, target="y")
    assert "Pass --date 'c'" in caplog.text
    assert "nearly equals" not in caplog.text
    glaudio.prepare(edges=EDGE, nodes=nodes.assign(copy=1000 - 3 * y), target="y")
    assert "'copy' nearly equals the target 'y'" in caplog.text


GRAPHS = "case,heat,y,split\nq,20.5,1.5,test\np,30,2.5,train\n"


@pytest.mark.parametrize(
    ("edges", "nodes", "names"),
    [
        (
            "case,u,v\np,0,1\nq,1,0\nq,1,2\n",
            "case,id,x\np,0,1\nq,0,3\np,1,2\nq,1,4\nq,2,5\n",
            ["q:0", "q:1", "q:2", "p:0", "p:1"],
        ),
        ("from,to\na,b\nd,c\nd,e\n", "id,x,case\na,1,p\nc,3,q\nb,2,p\nd,4,q\ne,5,q\n", list("cdeab")),
    ],
)
def test_many_graphs_come_from_one_pair_of_tables(edges, nodes, names):
    options = {"graph_column": "case", "graphs": written("graphs.csv", GRAPHS), "target": "y", "extra": "heat"}
    read(edges, nodes, output="g.h5", **options)
    graph = Graph.load("g.h5")
    assert (graph.graph_ids.tolist(), graph.offsets.tolist(), graph.node_ids.tolist()) == (["q", "p"], [0, 3, 5], names)
    assert (graph.edges.tolist(), values(graph)) == ([[0, 1], [1, 2], [3, 4]], [[3], [4], [5], [1], [2]])
    assert (graph.targets.tolist(), graph.extras.tolist(), graph.splits.tolist()) == (
        [[1.5], [2.5]],
        [[20.5], [30]],
        [[3, 1]],
    )
    again = read(edges, nodes, graphs="graphs.csv", like=glaudio.encode(graph, "s.h5"))
    assert again.fingerprint == graph.fingerprint
    assert read(edges, nodes, graph_column="case", target="x").schema.level == "node"


@pytest.mark.parametrize(
    ("edges", "graphs", "message"),
    [
        ("from,to\na,b\nb,c\n", GRAPHS, "row 3 of edges.csv joins two graphs"),
        ("from,to\na,b\n", GRAPHS + "r,1,1,val\n", "'r' at row 4.* has no node"),
        ("from,to\na,b\n", "case,y\np,1.5\n", "'q' at row 4.* is not in graphs.csv"),
    ],
)
def test_tables_that_disagree_about_the_graphs_are_refused(edges, graphs, message):
    with pytest.raises(GLAudioError, match=message):
        read(edges, "id,case\na,p\nb,p\nc,q\n", graph_column="case", graphs=written("graphs.csv", graphs))
