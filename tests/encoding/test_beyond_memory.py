"""Whatever goes to disk, or to whichever worker, the bytes are those of one process with ample memory."""

import os
import re
import signal
import subprocess
import sys
import tracemalloc
from collections import namedtuple
from pathlib import Path

import numpy as np
import psutil
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster

import glaudio
from glaudio import GLAudioError, Graph, spill
from glaudio.encoding.delivery import Delivery
from glaudio.encoding.executors import by_node, guest
from glaudio.waves import kernel
from tests.oracles import noise

NODES = 9000
WAYS = {
    "series": {"steps": 6},
    "labels": {"steps": 3, "play_labels": True, "laplacian": "random-walk", "scale": "quantile"},
    "folded": {"steps": 3, "step_size": 14, "layout": "compact"},
    "stepping": {"steps": 3, "method": "leapfrog", "laplacian": "combinatorial"},
    "hops": {"steps": 4, "method": "hops"},
}


@pytest.fixture(scope="module")
def hubs(tmp_path_factory):
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("hubs") / "graph.h5"
    ends = random.integers(NODES - 5, size=8 * NODES), ((NODES - 5) * random.random(8 * NODES) ** 4).astype(int)
    weights = sp.triu(sp.coo_array((random.random(8 * NODES), np.sort(ends, axis=0)), (NODES, NODES)).tocsr(), 1)
    Graph.from_scipy(weights, noise(NODES, 20), np.arange(NODES) % 2).save(path)
    return path


@pytest.fixture(params=["compiled", "scipy"])
def each_kernel(request, monkeypatch):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", 0 if request.param == "compiled" else np.inf)


def least(cli, line, *more):
    return re.search(r"--memory (\S+) or more", cli.refusal(line + " --memory 1kB", *more))[1]


@pytest.mark.parametrize("way", WAYS)
def test_the_least_budget_gives_the_same_bytes_and_leaves_nothing(cli, hubs, each_kernel, way, caplog):
    wanted, budget = glaudio.encode(hubs, "ample.h5", **WAYS[way]).read_bytes(), least(cli, "encode -o s.h5", hubs)
    caplog.set_level("INFO", "glaudio")
    assert glaudio.encode(hubs, "s.h5", memory=budget, **WAYS[way]).read_bytes() == wanted
    assert "A step holds" in caplog.text
    assert sorted(os.listdir()) == ["ample.h5", "s.h5"]


def test_a_collection_with_sparse_features_spills_its_operator(cli, monkeypatch):
    monkeypatch.setattr("glaudio.encoding.plan.TILE_BYTES", 1 << 18)
    cliques = sp.block_diag([sp.csr_array(np.tri(40, k=-1))] * 200)
    features = sp.random_array((8000, 2), density=0.1, rng=0)
    Graph.from_scipy(cliques, features, np.arange(200) / 7, offsets=40 * np.arange(201)).save("g.h5")
    wanted = glaudio.encode("g.h5", "ample.h5", steps=2).read_bytes()
    assert "goes to spill files" in cli("encode g.h5 -o s.h5 --steps 2 --memory 12MB")
    assert Path("s.h5").read_bytes() == wanted


def test_no_command_loads_the_graph(cli, monkeypatch):
    """Its file has 20 MB."""
    Graph.from_scipy(np.tri(1000, k=-1), noise(1000, 2000), np.arange(1000) % 2).save("g.h5")
    for line in ("info g.h5 --verify", "encode g.h5 -o s.h5 --steps 1 --memory 10MB", "info s.h5 --verify"):
        cli(line)  # What is imported or compiled on first use does not count.
        tracemalloc.start()
        cli(line)
        peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
        assert peak < 10e6, line


def test_mapped_pages_are_handed_back(tmp_path):
    with spill.pages_within(1 << 40):
        array = spill.Disk(tmp_path, 1 << 20).zeros([1 << 26], np.uint8)
        array += 1
        touched = psutil.Process().memory_info().rss
    assert psutil.Process().memory_info().rss < touched - (1 << 25)
    assert (array.min(), os.listdir()) == (1, [])


def test_a_dry_run_tells_the_size_and_writes_nothing(cli, hubs):
    output = cli("encode -o s.h5 --dry-run --memory 8MB", hubs)
    assert os.listdir() == []
    assert all(word in output for word in ("Cut: ", "Memory: ", "Products: 15 "))
    told = 1e6 * float(re.search(r"File: about ([\d.]+)MB", output)[1])
    assert glaudio.encode(hubs, "s.h5").stat().st_size == pytest.approx(told, rel=0.03)


def test_spill_files_count_in_the_check_for_space(cli, hubs, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(20e6))
    assert "is spill files" in cli.refusal("encode -o s.h5 --memory 8MB", hubs)
    cli("encode -o s.h5", hubs)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
    with (
        LocalCluster(local_directory=tmp_path_factory.mktemp("dask"), **options) as own,
        Client(own, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.xdist_group("cluster")
class TestOnACluster:
    @pytest.fixture
    def encode(self, cluster, hubs, caplog, monkeypatch):
        monkeypatch.setattr("glaudio.encoding.executors.cluster.Distributed._block_bytes", lambda *_: 400_000)
        monkeypatch.setattr(by_node, "STRIP_BLOCKS", 20)
        caplog.set_level("INFO", "glaudio")

        def encode(cut, shared_disk, **wave):
            cluster.wait_for_workers(2)
            wanted, memory = (
                glaudio.encode(hubs, "alone.h5", **wave).read_bytes(),
                {"node": "7MB", "channel": "1GB"}[cut],
            )
            glaudio.encode(
                hubs, "s.h5", scheduler=cluster.scheduler.address, memory=memory, shared_disk=shared_disk, **wave
            )
            assert f"by {cut}" in caplog.text
            assert Path("s.h5").read_bytes() == wanted
            assert sorted(os.listdir()) == ["alone.h5", "s.h5"]

        return encode

    @pytest.mark.parametrize("way", WAYS)
    def test_the_cut_by_node(self, encode, way, monkeypatch):
        monkeypatch.setattr(kernel, "WORTH_COMPILING", 0)
        encode("node", way in ("series", "labels"), **WAYS[way])

    def test_the_cut_by_node_of_a_job_too_small_to_compile(self, encode):
        encode("node", False, steps=4, method="hops")

    @pytest.mark.parametrize(("cut", "shared_disk"), [("node", True), ("node", False), ("channel", True)])
    def test_a_worker_dies(self, encode, cluster, monkeypatch, cut, shared_disk):
        victims, (owner, name) = [1], (by_node, "_settled") if cut == "node" else (Delivery, "record")
        monkeypatch.setattr("glaudio.encoding.plan.WIDEST", 8 if cut == "channel" else 64)
        original = getattr(owner, name)

        def sabotaged(*arguments):
            result = original(*arguments)
            if victims and victims.pop():
                os.kill(next(iter(cluster.run(os.getpid).values())), signal.SIGKILL)
            return result

        monkeypatch.setattr(owner, name, sabotaged)
        encode(cut, shared_disk, steps=2)
        assert not victims

    def test_a_job_goes_in_small_messages(self, encode, monkeypatch):
        sizes, scatter = [], Client.scatter
        monkeypatch.setattr(guest, "MESSAGE_BYTES", 500_000)
        monkeypatch.setattr(
            Client, "scatter", lambda own, data, *a, **k: sizes.append(data.nbytes) or scatter(own, data, *a, **k)
        )
        encode("channel", False, steps=2)
        assert (len(sizes) > 2, max(sizes)) == (True, 500_000)

    def test_a_killed_client_leaves_nothing(self, cluster, hubs):
        code = "import os, sys, glaudio.encoding.delivery as d; d.Delivery.__call__ = lambda *_: os._exit(9); "
        code += "import glaudio; glaudio.encode(sys.argv[1], 's.h5', scheduler=sys.argv[2], steps=2)"
        assert subprocess.run([sys.executable, "-c", code, hubs, cluster.scheduler.address]).returncode == 9
        counts = (cluster.run(lambda dask_worker: len(dask_worker.data)).values() for _ in range(5000))
        assert any(not any(each) for each in counts)
        assert not [name for name in cluster.cluster.scheduler.worker_plugins if "glaudio" in name]

    def test_a_worker_with_another_version_or_disk_is_named_before_any_work(self, cluster, hubs):
        address = min(cluster.nthreads())
        with pytest.raises(GLAudioError, match="cannot see"), pytest.MonkeyPatch.context() as patch:
            patch.setattr(Path, "touch", lambda _: None)  # So the workers find no such file.
            glaudio.encode(hubs, "s.h5", scheduler=cluster.scheduler.address, shared_disk=True)
        cluster.run(exec, "import glaudio; glaudio.__version__ = '0.0.1'", {}, workers=[address])
        try:
            with pytest.raises(GLAudioError, match=f"{address} has GLAudio 0.0.1"):
                glaudio.encode(hubs, "s.h5", scheduler=cluster.scheduler.address)
        finally:
            cluster.run(exec, f"import glaudio; glaudio.__version__ = {glaudio.__version__!r}", {}, workers=[address])
        assert os.listdir() == []
