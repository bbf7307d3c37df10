"""Random graphs through the real writers, and random damage through our readers."""

import csv
from contextlib import suppress

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import glaudio
from glaudio import GLAudioError
from tests.sources.reading import links, written

PLAIN = ["a", "b", "n7", "007", "7", "12", "NA", "null", "é", "x.y", "10.100.200.201", "10.100.200.202", "head", "id"]
AWKWARD = [*PLAIN, "New York", "O'Neil", 'say "hi"', "a,b", "a;b", "x|y", "#tag", "1,5", "tail", "weight", "50%", "=1"]
WEIGHTS = [0.5, 1.125, 2.0, 1500.0, 1e-7, 3.75]


@st.composite
def graphs(draw, names):
    nodes = draw(st.one_of(st.lists(st.sampled_from(names), min_size=3, unique=True), st.just(list(range(9)))))
    pairs = st.lists(st.sampled_from(nodes), min_size=2, max_size=2, unique=True)
    graph, is_weighted = nx.Graph(), draw(st.booleans())
    for u, v in draw(st.lists(pairs, min_size=2, max_size=25)):
        graph.add_edge(u, v, **{"weight": draw(st.sampled_from(WEIGHTS))} if is_weighted else {})
    return graph


def wanted(graph, name=str):
    return {tuple(sorted((name(u), name(v)))): weight for u, v, weight in graph.edges(data="weight", default=1)}


def with_csv(graph, path, header=True, **dialect):
    frame = nx.to_pandas_edgelist(graph)
    with open(path, "w", newline="", encoding="utf-8") as stream:  # noqa: PTH123
        csv.writer(stream, **dialect).writerows([list(frame)] * header + frame.astype(object).to_numpy().tolist())


DEFAULTS = {
    "pandas.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path),
    "pandas.parquet": lambda graph, path: nx.to_pandas_edgelist(graph).to_parquet(path),
    "csv.csv": with_csv,
    "g.graphml": nx.write_graphml,
    "g.gml": nx.write_gml,
    "g.gexf": nx.write_gexf,
}


@settings(max_examples=60)
@given(graphs(AWKWARD), st.sampled_from(list(DEFAULTS)))
def test_default_options_give_back_the_graph(graph, name):
    DEFAULTS[name](graph, name)
    assert links(glaudio.prepare(edges=name)) == wanted(graph)


@given(graphs(PLAIN))
def test_networkxs_default_edge_list_and_scipys_matrices_give_back_the_graph(graph):
    nx.write_edgelist(graph, "g.txt")
    assert links(glaudio.prepare(edges="g.txt")) == wanted(graph)
    matrix, order = nx.to_scipy_sparse_array(graph), list(graph)
    scipy.io.mmwrite("g.mtx", matrix)
    sp.save_npz("g.npz", matrix)
    assert links(glaudio.prepare(edges="g.mtx")) == wanted(graph, lambda node: str(order.index(node) + 1))
    assert links(glaudio.prepare(edges="g.npz")) == wanted(graph, lambda node: str(order.index(node)))


@settings(max_examples=300)
@given(
    graph=graphs(AWKWARD),
    writer=st.sampled_from(["pandas", "csv", "networkx", "matrix"]),
    separator=st.sampled_from(",;\t| "),
    header=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    variant=st.booleans(),
)
def test_other_options_give_back_the_graph_or_a_refusal(graph, writer, separator, header, quoting, variant):
    if writer == "pandas":
        options = {"sep": separator, "header": header, "quoting": quoting, "decimal": ".,"[variant]}
        nx.to_pandas_edgelist(graph).to_csv("g.txt", index=False, **options)
    elif writer == "csv":
        with_csv(graph, "g.txt", header, delimiter=separator, quoting=quoting, lineterminator="\r\n"[variant:])
    elif writer == "matrix":
        nx.to_pandas_adjacency(graph).to_csv("g.txt", sep=separator, quoting=quoting)
    else:  # It never quotes, so a name that holds the separator is lost before we see it.
        graph = nx.relabel_nodes(graph, lambda node: str(node).replace(separator, "_"))
        nx.write_edgelist(graph, "g.txt", delimiter=separator, data=variant or ["weight"])
    with suppress(GLAudioError):
        assert links(glaudio.prepare(edges="g.txt")) == wanted(graph)


SEEDS = {
    "edges.csv": 'Title\nsource,target,weight\na,b,1.5\n"b",c,2\n# note\nc,a,"1,5"\n',
    "edges.txt": "% bip\n1 2 3\n2  3\t4\n3 1 5\n",
    "edges.edgelist": "1 2 {'weight': 3}\n2 3 {}\n",
    "edges.sif": "a r b c\nd\n",
    "matrix.csv": ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n",
    "nodes.csv": 'id;x;v;y;train_mask\na;1,5;[1 2];u;1\nb;2;[3 4];v;0\nc;"3";[5 6];;0\n',
    "molecules.csv": "name,smiles,y\nm,CCO,1.5\nn,c1ccccc1,2\n",
    "molecules.smi": "CCO ethyl alcohol\nCC |$;$| x\nC1CC1\tring\n",
}
ROUNDS = 100
PIECES = [*' ,;|\t"\n\r#%\0\x1b{}[].-e01é²\x0c', "\ufeff", "\n\n", "id", "source", "1e999", "nan", "sep=;\n", "''"]


def damaged(text, random):
    for _ in range(random.integers(1, 5)):
        start = random.integers(len(text) + 1)
        lost = random.choice([0, 0, 1, 3, 12, 200])
        text = text[:start] + PIECES[random.integers(len(PIECES))] * random.choice([0, 1, 1, 2]) + text[start + lost :]
    return text


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_ends_in_a_graph_or_a_refusal(name):
    random, outcomes = np.random.default_rng(0), set()
    arguments = {"molecules": name} if name.startswith("molecules") else {"edges": name}
    if name == "nodes.csv":
        arguments = {"edges": pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"]}), "nodes": name, "target": "y"}
    for _ in range(ROUNDS):
        written(name, damaged(SEEDS[name], random))
        try:
            outcomes.add(type(glaudio.prepare(**arguments)))
        except GLAudioError:
            outcomes.add(GLAudioError)
    assert outcomes == {glaudio.Graph, GLAudioError}
