import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.utils.data import DataLoader

import glaudio
from glaudio import SignalDataset
from glaudio.models.model import Model
from glaudio.settings import ModelSettings
from glaudio.training.feed import Feed
from tests.oracles import BARE, noise


@pytest.mark.parametrize("file", ["node_signals", "graph_signals"])
@pytest.mark.parametrize(("room", "working"), [(10**9, 10**9), (20_000, 10**9), (20_000, 50_000)])
def test_each_item_comes_once_an_epoch_in_whole_batches(request, file, room, working):
    signals = glaudio.open(request.getfixturevalue(file))
    settings = ModelSettings.of({"decoder": "mlp", "width": 8, "embedding": "none", "normalize": "none"})
    model, items = Model(settings, signals.times, signals.shape[2], 2.0, 1), signals.split("train")
    model.attach(None)
    feed, seen, batches = Feed(signals, items, model, room, working), [], [0]
    assert feed.is_resident == (room > 20_000)
    for piece in feed.pieces(25, np.random.default_rng(0)):
        np.testing.assert_array_equal(piece.signal, signals[piece.nodes])
        seen += piece.items.tolist()
        batches[-1] += len(piece.items)
        if piece.ends_batch:
            assert batches[-1] == piece.batch_size
            batches.append(0)
    assert seen != sorted(seen) == items.tolist()
    assert batches == [25] * (len(items) // 25) + [len(items) % 25, 0]


def test_streaming_a_file_sorted_by_label_scores_as_a_full_shuffle():
    labels = np.arange(12_000) // 3000
    graph = glaudio.Graph.from_scipy(sp.eye_array(12_000, k=1), noise(12_000, 24) + 0.5 * np.eye(4, 24)[labels], labels)
    signals = glaudio.encode(graph, "s.h5", **BARE)
    options = {"decoder": "window", "epochs": 3, "keep": "last", "batch_size": 128}
    held, streamed = (glaudio.train(signals, "run", memory=memory, **options)["test"] for memory in ("2GB", "3.5MB"))
    assert streamed > held - 0.02 > 0.5


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_loader_workers_give_each_node_once(node_signals, start):
    dataset, signals = SignalDataset(node_signals, split="train", memory="30kB"), glaudio.open(node_signals)
    dataset[0]  # The workers must not share what this opens.
    order = list(dataset.sampler())
    loader = DataLoader(dataset, 32, sampler=dataset.sampler(), num_workers=2, multiprocessing_context=start)
    heard, targets = map(torch.cat, zip(*loader, strict=True))
    assert order != sorted(order) == list(range(len(dataset)))
    np.testing.assert_array_equal(heard, signals[signals.split("train")[order]], strict=True)
    np.testing.assert_array_equal(targets, signals.targets[dataset.items[order], 0].astype(np.int64), strict=True)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_loader_workers_collate_graphs(graph_signals, start):
    dataset, signals = SignalDataset(graph_signals), glaudio.open(graph_signals)
    loader = DataLoader(dataset, 50, collate_fn=dataset.collate, num_workers=1, multiprocessing_context=start)
    heard, graphs, targets = zip(*loader, strict=True)
    np.testing.assert_array_equal(torch.cat(heard), signals[:])
    np.testing.assert_array_equal(torch.cat([graph.bincount() for graph in graphs]), np.diff(signals.offsets))
    np.testing.assert_array_equal(torch.cat(targets), signals.targets.astype(np.float32), strict=True)


def test_a_missing_class_is_minus_100_and_each_epoch_has_a_new_order():
    graph = glaudio.Graph.from_scipy(sp.eye_array(30, k=1), None, [0, -1, 1] * 10)
    dataset = SignalDataset(glaudio.encode(graph, "s.h5", layout="compact"))
    assert (dataset[1][0].shape, dataset[1][1].item()) == ((17, 1), -100)
    sampler = dataset.sampler()
    assert list(sampler) != list(sampler)
