import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
import xxhash

import glaudio
from glaudio import GLAudioError, Graph
from tests.oracles import SHAPES, noise


@pytest.fixture(scope="module", params=["samples", "compact"])
def path(request, tmp_path_factory):
    graph = Graph.from_scipy(SHAPES["star"], noise(301, 100), node_ids=[f"n{i}" for i in range(301)])
    return glaudio.encode(graph, tmp_path_factory.mktemp("store") / "s.h5", layout=request.param)


def stored(file):
    return file["signal" if "signal" in file else "coefficients"]


@pytest.mark.parametrize(
    "index",
    [5, -1, [5, 2, 2], [300, 0, 64], [], slice(60, 200, 7), (3, 0), (slice(None), -1, 2), np.arange(301) % 3 == 0],
)
def test_indexing_matches_plain_h5py(path, index):
    with h5py.File(path) as file:
        whole = file["basis"][()] @ stored(file)[()] if "basis" in file else stored(file)[()]
        with glaudio.open(path) as signals:  # HDF5 refuses a second opening with other flags.
            np.testing.assert_allclose(signals[index], whole[index], atol=1e-5, strict=True)


def test_a_one_element_tensor_keeps_the_batch_axis_and_a_bad_index_is_refused(path):
    signals = pickle.loads(pickle.dumps(glaudio.open(path)))
    assert signals[torch.tensor([4])].shape == (1, 17, 101)
    with pytest.raises(IndexError):
        signals[[301]]


def test_the_checksums_are_those_of_the_zero_padded_chunks(path):
    with h5py.File(path) as file:
        data = stored(file)
        height, _, width = data.chunks
        for (i, j), checksum in np.ndenumerate(file["checksums"][()]):
            part = data[i * height : (i + 1) * height, :, j * width : (j + 1) * width]
            padded = np.pad(part, [(0, full - have) for full, have in zip(data.chunks, part.shape, strict=True)])
            assert xxhash.xxh3_64_intdigest(padded.tobytes()) == checksum


def test_a_flipped_bit_names_its_nodes(path, cli):
    with h5py.File(path) as file:
        place = stored(file).id.get_chunk_info_by_coord((128, 0, 0)).byte_offset
    content = bytearray(path.read_bytes())
    content[place + 99] ^= 1
    Path("s.h5").write_bytes(content)
    with glaudio.open("s.h5") as signals:
        assert signals[:128].any()
        with pytest.raises(GLAudioError, match=r"nodes 128 to 191 \(identifiers 'n128' to 'n191'\)"):
            signals[130]
    assert "128 to 191" in cli.refusal("info s.h5 --verify")
    assert "match their checksums" in cli("info --verify", path)


def test_unknown_entries_are_ignored_and_a_newer_version_is_named(path):
    with h5py.File(shutil.copy(path, "s.h5"), "r+") as file:
        file["novelty"] = file.attrs["novelty"] = 1
    with glaudio.open("s.h5") as signals:
        assert signals.shape == (301, 17, 101)
    with h5py.File("s.h5", "r+") as file:
        file.attrs["version"] = 3
    with pytest.raises(GLAudioError, match="version 3"):
        glaudio.open("s.h5")


@pytest.mark.parametrize("name", ["times", "channels", "checksums", "graph/edges", "graph/targets", "graph/node_ids"])
def test_an_entry_of_the_wrong_shape_is_refused(path, name):
    with h5py.File(shutil.copy(path, "s.h5"), "r+") as file:
        shorter = file[name][:-1]
        del file[name]
        file[name] = shorter
    with pytest.raises(GLAudioError, match=r"s\.h5 is damaged"):
        glaudio.open("s.h5")


def test_a_truncated_file_is_refused(path):
    Path("s.h5").write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(GLAudioError, match="truncated"):
        glaudio.open("s.h5")
