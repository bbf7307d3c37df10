import os

import h5py
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from glaudio import GLAudioError, Graph
from glaudio.graph.laplacian import eigenvalue_bound, laplacian
from glaudio.graph.splits import random_split
from glaudio.graph.walks import return_probabilities
from tests.oracles import LAPLACIANS, SHAPES, dense_laplacian, noise

PATH = np.eye(3, k=1)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", LAPLACIANS)
@pytest.mark.parametrize("shift", [False, True])
def test_laplacian_matches_its_definition_and_stays_under_its_bound(shape, kind, shift):
    graph, wanted = Graph.from_scipy(SHAPES[shape]), dense_laplacian(SHAPES[shape], kind, shift)
    np.testing.assert_allclose(laplacian(graph, kind, shift).toarray(), wanted, atol=1e-10)
    assert np.linalg.eigvalsh(wanted)[-1] <= eigenvalue_bound(graph, kind, shift) * (1 + 1e-12)


def test_direction_and_self_loops_do_not_change_the_graph():
    graphs = [Graph.from_scipy(matrix) for matrix in (PATH, PATH.T, PATH + PATH.T + np.eye(3))]
    assert len({graph.fingerprint for graph in graphs}) == 1
    assert graphs[0].edges.tolist() == [[0, 1], [1, 2]]
    assert graphs[2].weights.tolist() == [1, 1]


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
def test_a_saved_graph_loads_whole(storage):
    features = storage(np.array([[0, 2.0], [0, 0], [1, 0]]))
    graph = Graph.from_scipy(2 * PATH, features, ["b", "", "a"], ["train", "val", "test"], node_ids=["é", "007", "NA"])
    graph.save("graph.h5")
    loaded = Graph.load("graph.h5")
    assert (
        loaded.fingerprint
        == Graph.from_scipy(2 * PATH, [[0, 2], [0, 0], [1, 0]], node_ids=["é", "007", "NA"]).fingerprint
    )
    assert sp.issparse(loaded.features) == sp.issparse(features)
    assert loaded.schema.classes == (("a", "b"),)
    np.testing.assert_array_equal(loaded.targets[:, 0], [1, np.nan, 0])
    assert loaded.splits.tolist() == [[1, 2, 3]]
    assert os.listdir() == ["graph.h5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PATH, [[1], [np.nan], [1]]), "Feature 0 of node 1 is NaN"),
        ((PATH, sp.csr_array([[1], [0], [np.inf]])), "node 2 is NaN, infinite"),
        ((-PATH,), "negative"),
        ((PATH + 2 * PATH.T,), "two different weights"),
        ((PATH, np.ones((4, 2))), r"shape \(4, 2\) for 3 nodes"),
        ((np.ones((2, 3)),), "square"),
        ((PATH, None, [0, 1]), "one row a node"),
    ],
)
def test_bad_arrays_are_refused(arguments, message):
    with pytest.raises(GLAudioError, match=message):
        Graph.from_scipy(*arguments)


@pytest.mark.parametrize(
    ("targets", "task"),
    [
        ([0, 1, 2], "multiclass"),
        ([0, -1, 1], "binary"),
        ([0.5, 1, 2], "regression"),
        ([[0, 1], [1, np.nan], [1, 1]], "multilabel"),
    ],
)
def test_the_task_follows_from_the_targets(targets, task):
    assert Graph.from_scipy(PATH, None, targets).schema.task == task


def test_from_pyg_reads_folds_and_keeps_features_sparse():
    folds = torch.tensor([[1, 0], [0, 1], [0, 0]]).bool()
    data = Data(torch.eye(3).to_sparse(), torch.tensor([[0, 1], [1, 0]]), y=torch.arange(3), train_mask=folds)
    data.test_mask = torch.tensor([False, False, True])
    graph = Graph.from_pyg(data)
    assert sp.issparse(graph.features)
    assert graph.splits.tolist() == [[1, 0, 3], [0, 1, 3]]
    assert (graph.edges.tolist(), graph.weights.tolist()) == ([[0, 1]], [1])


def test_from_pyg_joins_a_data_set():
    graph = Graph.from_pyg([Data(torch.ones(n, 1), torch.tensor([[0], [1]]), y=torch.tensor([n / 2])) for n in (2, 3)])
    assert (graph.schema.level, graph.schema.task) == ("graph", "regression")
    assert (graph.offsets.tolist(), graph.edges.tolist()) == ([0, 2, 5], [[0, 1], [2, 3]])


def test_from_networkx_keeps_names_weights_and_attributes():
    source = nx.Graph()
    source.add_nodes_from([("b", {"age": 3, "hue": "red", "y": "u"}), ("a", {"age": 5, "hue": "blue", "y": "v"})])
    source.add_edge("a", "b", weight=2.5)
    graph = Graph.from_networkx(source, ["age", "hue"], "y")
    assert (graph.node_ids.tolist(), graph.weights.tolist()) == (["b", "a"], [2.5])
    assert graph.schema.channels == ["age", "hue=blue", "hue=red"]
    assert graph.features.toarray().tolist() == [[3, 0, 1], [5, 1, 0]]


def test_a_random_split_is_stratified_and_trains_on_every_class():
    labels = np.repeat([0, 1, 2, 3, np.nan], [100, 50, 2, 1, 7])
    codes = random_split(labels[:, None], "node", stratify=True)[0]
    assert np.bincount(codes[labels == 0]).tolist() == [0, 60, 20, 20]
    assert all((codes[labels == label] == 1).any() for label in range(4))
    assert not codes[np.isnan(labels)].any()


def test_return_probabilities_are_the_walk_matrix_diagonals():
    weights = sp.block_diag([SHAPES["six decades"], SHAPES["path"]]).toarray()
    walk = weights / weights.sum(axis=1, keepdims=True)
    wanted = np.column_stack([np.linalg.matrix_power(walk, step).diagonal() for step in range(1, 6)])
    np.testing.assert_allclose(return_probabilities(Graph.from_scipy(weights), 5), wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("graph/edges", [[0, 1], [1, 10**12]], "out of range"),
        ("graph/offsets", [0, 10**12], "damaged"),
        ("features", np.ones((2, 3)), "shape"),
        ("schema", "{", "damaged"),
    ],
)
def test_a_damaged_graph_file_is_refused(name, value, message):
    Graph.from_scipy(PATH, noise(3)).save("graph.h5")
    with h5py.File("graph.h5", "r+") as file:
        del file[name]
        file[name] = value
    with pytest.raises(GLAudioError, match=message):
        Graph.load("graph.h5")


def test_a_claim_of_terabytes_is_refused_without_allocating_them():
    Graph.from_scipy(PATH).save("graph.h5")
    with h5py.File("graph.h5", "r+") as file:
        del file["graph/edges"]
        file.create_dataset("graph/edges", (10**12, 2), np.int64, chunks=(1024, 2))
    with pytest.raises(GLAudioError, match="more than the file holds"):
        Graph.load("graph.h5")
