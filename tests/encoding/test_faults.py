"""Faults for real: processes are killed, and writes fail."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import glaudio
from glaudio import GLAudioError, Graph
from tests.oracles import SHAPES, noise

# The command, but pausing after its third block, so that a fault arrives at a known point.
PAUSING = """
import itertools, signal, sys
from glaudio.cli import main
from glaudio.store.writer import Writer

write, count = Writer.write, itertools.count(1)

def pausing(*arguments):
    write(*arguments)
    if next(count) == 3:
        print("paused", flush=True)
        sys.stdin.readline()

Writer.write = pausing
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell passes on an ignored Ctrl-C.
main("encode graph.h5 -o out/s.h5 --workers 1".split())
"""


@pytest.fixture
def wanted():
    Graph.from_scipy(SHAPES["star"], noise(301, 640)).save("graph.h5")
    return glaudio.encode("graph.h5", "reference.h5").read_bytes()


@pytest.fixture
def earlier(wanted):
    return glaudio.encode("graph.h5", "out/s.h5", steps=2).read_bytes()


@pytest.fixture
def paused(earlier):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PAUSING], text=True, **pipes) as process:
        assert "paused\n" in iter(process.stdout.readline, "")
        yield process
        process.kill()


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_job_harms_nothing_and_continues(cli, paused, earlier, wanted, fault):
    paused.send_signal(fault)
    assert "Traceback" not in paused.communicate("\n")[1]
    assert paused.returncode != 0
    assert Path("out/s.h5").read_bytes() == earlier
    assert "Resuming" in cli("encode graph.h5 -o out/s.h5")
    assert (os.listdir("out"), Path("out/s.h5").read_bytes()) == (["s.h5"], wanted)


def test_a_different_job_clears_the_leftovers(cli, paused, earlier):
    paused.kill()
    paused.wait()
    assert "Resuming" not in cli("encode graph.h5 -o out/s.h5 --steps 2")
    assert (os.listdir("out"), Path("out/s.h5").read_bytes()) == (["s.h5"], earlier)


def test_a_block_torn_by_the_crash_is_computed_again(cli, paused, wanted):
    paused.kill()
    paused.wait()
    (partial,) = Path("out").glob(".*.partial")
    with glaudio.open(partial) as unfinished:
        column = int(unfinished.checksums[0].nonzero()[0][0])
        place = unfinished._data.id.get_chunk_info_by_coord((0, 0, 64 * column)).byte_offset
    with partial.open("r+b") as stream:
        stream.seek(place)
        stream.write(b"torn")
    assert "Resuming: 2 of 10" in cli("encode graph.h5 -o out/s.h5")
    assert Path("out/s.h5").read_bytes() == wanted


def test_a_second_encoder_is_refused_and_the_first_finishes(cli, paused, wanted):
    assert "Another process" in cli.refusal("encode graph.h5 -o out/s.h5 --steps 3")
    paused.communicate("\n")
    assert (os.listdir("out"), Path("out/s.h5").read_bytes()) == (["s.h5"], wanted)


@pytest.mark.parametrize("room", [10_000, 2_000_000])
def test_a_write_that_runs_out_of_room_leaves_the_earlier_output(earlier, room):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    command = [sys.executable, "-Bc", f"{limit}; import glaudio.__main__", "encode", "graph.h5", "-o", "out/s.h5"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "ran out of space" in result.stderr
    assert (os.listdir("out"), Path("out/s.h5").read_bytes()) == (["s.h5"], earlier)


def test_an_unreachable_scheduler_is_a_clear_error(wanted, monkeypatch):
    monkeypatch.setattr("glaudio.encoding.executors.guest.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(GLAudioError, match="Cannot reach a dask scheduler"):
            glaudio.encode("graph.h5", "s.h5", scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    assert not Path("s.h5").exists()
