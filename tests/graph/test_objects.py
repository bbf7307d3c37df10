"""Other libraries' objects, as people really build them."""

from datetime import date

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data
from torch_geometric.utils import from_networkx

from glaudio import GLAudioError, Graph

NAN = np.nan
CHAIN = torch.tensor([[0, 1, 2], [1, 2, 3]])


def labelled(targets, **options):
    return Graph.from_scipy(sp.eye_array(len(targets), k=1), None, targets, **options)


@pytest.mark.parametrize(
    ("targets", "classes", "indices"),
    [
        ([1, -1, 1], ("-1", "1"), [1, 0, 1]),
        ([1.0, -1.0, NAN], ("-1", "1"), [1, 0, NAN]),
        ([0, -1, 1, 2], ("0", "1", "2"), [0, NAN, 1, 2]),
        ([5, -100, 0], ("0", "5"), [1, NAN, 0]),
        ([2021, 1999, 2021, 2005], ("1999", "2005", "2021"), [2, 0, 2, 1]),
        ([-2, 0, 2], ("-2", "0", "2"), [0, 1, 2]),
        (list(range(40)), tuple(map(str, range(40))), range(40)),
        ([True, False, True], ("0", "1"), [1, 0, 1]),
        (["b", "B", NAN, "a"], ("B", "a", "b"), [2, 0, NAN, 1]),
        (["2", "X", "1"], ("1", "2", "X"), [1, 2, 0]),
        (["10", "2", ""], ("2", "10"), [1, 0, NAN]),
        (pd.Series(["v", None, "u"], dtype="string"), ("u", "v"), [1, NAN, 0]),
        (pd.Series([3, None, 7], dtype="Int64"), ("3", "7"), [0, NAN, 1]),
        ([date(2020, 1, 2), date(2019, 5, 6)], ("2019-05-06", "2020-01-02"), [1, 0]),
    ],
)
def test_classes_are_the_values_that_are_present(targets, classes, indices):
    graph = labelled(targets)
    assert graph.schema.classes == (classes,)
    np.testing.assert_array_equal(graph.targets[:, 0], indices)


@pytest.mark.parametrize(
    "targets", [list(range(-9, 90, 3)), [-1, *range(5, 60, 2)], [4, 0.5, 1], [0.0, 1.0, 2.0], ["1.5", "2", "7"]]
)
def test_measurements_are_regressed_whole(targets):
    graph = labelled(targets)
    assert (graph.schema.task, graph.targets[:, 0].tolist()) == ("regression", list(map(float, targets)))


def test_mixed_python_numbers_in_attributes_are_regressed():
    source = nx.path_graph(3)
    nx.set_node_attributes(source, {0: 4, 1: 0.5, 2: np.float32(1)}, "y")
    assert Graph.from_networkx(source, target="y").targets[:, 0].tolist() == [4, 0.5, 1]


def test_tensors_that_need_a_gradient_are_read():
    x = torch.tensor([[0.5], [1.5]], requires_grad=True)
    graph = Graph.from_scipy(torch.ones(2, 2, requires_grad=True), x, x * 2)
    assert (graph.features.tolist(), graph.targets.tolist()) == ([[0.5], [1.5]], [[1], [3]])


def test_masks_may_have_other_names_or_be_indices():
    data = Data(edge_index=CHAIN, num_nodes=4, train_mask=torch.tensor([0, 1]), test_idx=torch.tensor([3]))
    data.valid_mask = torch.tensor([0, 0, 1, 0])
    assert Graph.from_pyg(data).splits.tolist() == [[1, 1, 2, 3]]
    data.train_mask = torch.tensor([0, 9])
    with pytest.raises(GLAudioError, match="neither a mask"):
        Graph.from_pyg(data)


def test_weights_are_found_under_either_name_and_shape():
    source = nx.path_graph(4)
    nx.set_edge_attributes(source, {(0, 1): 0.5, (1, 2): 2.0, (2, 3): 4.0}, "weight")
    column = Data(edge_index=CHAIN, num_nodes=4, edge_weight=torch.tensor([[0.5], [2], [4]]))
    for data in (from_networkx(source), column):
        assert Graph.from_pyg(data).weights.tolist() == [0.5, 2, 4]
    assert Graph.from_pyg(Data(edge_index=CHAIN, num_nodes=4, weight=torch.rand(4))).weights.tolist() == [1, 1, 1]
    with pytest.raises(GLAudioError, match="the edges or to the nodes"):
        Graph.from_pyg(Data(edge_index=CHAIN % 3, num_nodes=3, weight=torch.rand(3)))


def test_networkx_weights_must_exist_and_be_numbers():
    source = nx.MultiGraph([("a", "b", {"km": "1.5", "by": "rail"}), ("a", "b", {"km": 2, "by": "road"})])
    assert Graph.from_networkx(source, weight="km", repeated="sum").weights.tolist() == [3.5]
    with pytest.raises(GLAudioError, match="No edge has the attribute 'miles'"):
        Graph.from_networkx(source, weight="miles")
    with pytest.raises(GLAudioError, match=r"'rail' .* not a usable number"):
        Graph.from_networkx(source, weight="by")


def test_pandas_rows_are_matched_to_named_nodes():
    source, frame = nx.path_graph("cab"), pd.DataFrame({"x": [1.0, 2, 3]}, index=list("abc"))
    for features in (frame, frame.rename_axis("who").reset_index()):
        assert Graph.from_networkx(source, features).features[:, 0].tolist() == [3, 1, 2]
    graph = Graph.from_scipy(np.eye(3, k=1), frame, frame["x"] / 2, node_ids=list("cab"))
    assert graph.targets[:, 0].tolist() == [1.5, 0.5, 1]
    with pytest.raises(GLAudioError, match="lacks the nodes c"):
        Graph.from_networkx(source, frame.rename(index={"c": "z"}))


def test_attributes_are_read_as_a_tables_columns_are():
    source = nx.path_graph(3)
    for name, cells in {"text": ["1.5", "2", "4"], "gap": [1, "", 3], "v": np.eye(3, 2), "flag": [True] * 3}.items():
        nx.set_node_attributes(source, dict(enumerate(cells)), name)
    with pytest.raises(GLAudioError, match=r"row 2, column 'gap' .* empty"):
        Graph.from_networkx(source, ["text", "gap"])
    graph = Graph.from_networkx(source, ["text", "gap", "v", "flag"], fill_missing="mean")
    assert graph.schema.channels == ["text", "gap", "v0", "v1", "flag"]
    assert graph.features.toarray()[1].tolist() == [2, 2, 0, 1, 1]


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
def test_large_values_keep_their_differences_through_a_file(storage):
    Graph.from_scipy(np.eye(3, k=1), storage(1_800_000_000 + np.arange(3)[:, None])).save("g.h5")
    assert np.diff(sp.csr_array(Graph.load("g.h5").features).toarray()[:, 0]).tolist() == [1, 1]


def test_a_nul_in_a_name_is_refused():
    with pytest.raises(GLAudioError, match="NUL"):
        Graph.from_networkx(nx.path_graph(["a\0b", "a\0c"]))
