"""The benchmarks' loaders, on small files in their formats. Downloads go to a server that the test starts."""

import io
import os
import pickle
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch_geometric import datasets

import glaudio
from glaudio import GLAudioError
from glaudio.sources.named import BENCHMARKS

RECIPES = Path(__file__).parents[2] / "pipeline" / "recipes"
CHAIN = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name in ("Planetoid", "WebKB", "HeterophilousGraphDataset", "ZINC", "TUDataset"):
            monkeypatch.setattr(getattr(datasets, name), "url", url)
        monkeypatch.setattr(datasets.LRGBDataset, "urls", dict.fromkeys(datasets.LRGBDataset.urls, url + "/absent.zip"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def raw(name):
    folder = Path("data/raw", name, "raw")
    folder.mkdir(parents=True)
    return folder


@pytest.mark.parametrize(
    ("name", "folder", "wanted"), [("zinc", "ZINC", "val.pickle"), ("Peptides_func", "peptides-func", "val.pt")]
)
def test_a_failed_download_names_the_files_and_spares_raw(name, folder, wanted):
    (raw(folder) / "train.index").write_text("mine")
    with pytest.raises(GLAudioError, match=f"{wanted}.* in data/raw/{folder}/raw"):
        glaudio.prepare(name)
    assert Path("data/raw", folder, "raw/train.index").read_text() == "mine"


def test_a_download_is_kept_for_next_time(served):
    masks = dict(
        zip(("train_masks", "val_masks", "test_masks"), np.eye(3, dtype=bool)[:, None].repeat(2, 1), strict=True)
    )
    np.savez(served / "minesweeper.npz", node_features=np.eye(3), node_labels=[0, 1, 0], edges=[[0, 1]], **masks)
    graph = glaudio.prepare("minesweeper")
    assert (graph.schema.task, graph.splits.tolist()) == ("binary", [[1, 2, 3]] * 2)
    (served / "minesweeper.npz").unlink()
    assert glaudio.prepare("minesweeper").fingerprint == graph.fingerprint
    assert os.listdir("data/raw/minesweeper") == ["raw"]


def test_planetoid():
    folder, x, y = raw("Cora"), sp.csr_matrix(np.eye(505, 4)), np.eye(3)[np.arange(505) % 3]
    parts = {
        "x": x[:3],
        "allx": x[:503],
        "tx": x[503:],
        "y": y[:3],
        "ally": y[:503],
        "ty": y[503:],
        "graph": {0: [1], 1: [0]},
    }
    for name, value in parts.items():
        (folder / f"ind.cora.{name}").write_bytes(pickle.dumps(value))
    (folder / "ind.cora.test.index").write_text("503\n504\n")
    graph = glaudio.prepare("CORA")
    assert (np.bincount(graph.splits[0]).tolist(), graph.edges.tolist()) == ([0, 3, 500, 2], [[0, 1]])


def test_webkb():
    folder = raw("texas")
    (folder / "out1_node_feature_label.txt").write_text("node_id\tfeature\tlabel\n0\t1,0\t0\n1\t0,1\t2\n2\t1,1\t1\n")
    (folder / "out1_graph_edges.txt").write_text("node_id\tnode_id\n2\t0\n1\t1\n")
    for fold in range(10):
        masks = zip(("train_mask", "val_mask", "test_mask"), np.roll(np.eye(3), fold, axis=1), strict=True)
        np.savez(folder / f"texas_split_0.6_0.2_{fold}.npz", **dict(masks))
    graph = glaudio.prepare("texas")
    assert (graph.splits.shape, graph.splits[1].tolist(), graph.edges.tolist()) == ((10, 3), [3, 1, 2], [[0, 2]])


def test_tu():
    folder = raw("Own")
    for part, text in {"A": "1, 2\n2, 1\n3, 4\n", "graph_indicator": "1\n1\n2\n2\n", "graph_labels": "-1\n1\n"}.items():
        (folder / f"Own_{part}.txt").write_text(text)
    graph = glaudio.prepare("tu:Own")
    assert (graph.schema.level, graph.targets.tolist(), graph.offsets.tolist()) == ("graph", [[0], [1]], [0, 2, 4])


@pytest.mark.parametrize("has_labels", [False, True])
def test_tu_keeps_last_graphs_that_have_no_edges(has_labels):
    folder = raw("Own")
    files = {"A": "1, 2\n2, 1\n", "graph_indicator": "1\n1\n2\n3\n3\n", "graph_labels": "1\n2\n1\n"}
    if has_labels:
        files |= {"node_labels": "0\n1\n0\n1\n1\n", "edge_labels": "0\n1\n"}
    for part, text in files.items():
        (folder / f"Own_{part}.txt").write_text(text)
    graph = glaudio.prepare("tu:Own")
    assert (graph.targets.tolist(), graph.offsets.tolist(), len(graph.edges)) == ([[0], [1], [0]], [0, 2, 3, 5], 1)


def test_zinc():
    folder, bonds = raw("ZINC"), torch.tensor([[0, 2], [2, 0]])
    for i, split in enumerate(("train", "val", "test")):
        molecule = {
            "atom_type": torch.tensor([0, 5 * i]),
            "bond_type": bonds,
            "logP_SA_cycle_normalized": torch.tensor([i + 0.0]),
        }
        (folder / f"{split}.pickle").write_bytes(pickle.dumps([molecule]))
        (folder / f"{split}.index").write_text("0\n")
    graph = glaudio.prepare("zinc")
    assert (graph.schema.channels, graph.schema.task) == (["atom=0", "atom=5", "atom=10"], "regression")
    assert (graph.splits.tolist(), graph.weights.tolist()) == ([[1, 2, 3]], [1, 1, 1])
    bonded = glaudio.prepare("zinc", bonds=True)
    assert (bonded.schema.channels[3:], bonded.features[:, [3]].sum()) == (["edges:edge_attr=2"], 6)
    with pytest.raises(GLAudioError, match="not a set of molecules"):
        glaudio.prepare("cora", bonds=True)


@pytest.mark.parametrize(
    ("name", "targets", "metric"), [("peptides-struct", 11, "mae"), ("peptides-func", 10, "average_precision")]
)
def test_peptides_run_through_the_papers_recipe(name, targets, metric):
    folder, recipe = raw(name), RECIPES / "paper" / "peptides-struct.yaml"
    torch.manual_seed(0)
    for split in ("train", "val", "test"):
        labels = torch.rand(6, 1, targets) if metric == "mae" else torch.randint(2, (6, 1, targets))
        torch.save([(torch.randint(3, (3, 9)), torch.zeros(4, 3), CHAIN, y) for y in labels], folder / f"{split}.pt")
    graph = glaudio.prepare(name, recipe=recipe)
    metrics = glaudio.train(glaudio.encode(graph, "s.h5", recipe=recipe), "run", recipe=recipe, epochs=2)
    assert (graph.targets.shape, graph.schema.width, metrics["metric"]) == ((18, targets), 27, metric)
    assert 0 < metrics["test"] < 1


class Planted:
    def __reduce__(self):
        return os.mkdir, ("ran",)


class Nested:
    def __reduce__(self):
        stream = io.BytesIO()
        torch.save(Planted(), stream)
        return torch.storage._load_from_bytes, (stream.getvalue(),)


@pytest.mark.parametrize("payload", [Planted, Nested])
@pytest.mark.parametrize("name", ["zinc", "cora", "peptides-func"])
def test_a_pickle_may_hold_only_arrays(name, payload):
    folder = raw(BENCHMARKS[name].folder)
    for file in BENCHMARKS[name].files:
        torch.save(payload(), folder / file) if file.endswith(".pt") else (folder / file).write_bytes(
            pickle.dumps(payload())
        )
    with pytest.raises(GLAudioError, match="could run code"):
        glaudio.prepare(name)
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["cora", "texas", "mutag"])
def test_downloads_go_through_the_proxy(name, monkeypatch):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    asked = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        Thread(target=proxy.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        try:
            with pytest.raises(GLAudioError, match="Cannot download"):
                glaudio.prepare(name)
        finally:
            proxy.shutdown()
    assert asked[0].startswith(datasets.Planetoid.url)
