"""Every command, against outputs that it must not replace, flipped bytes, and writes that fail."""

import builtins
import errno
import fcntl
import io
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import glaudio
from glaudio.cli import main
from glaudio.graph import hdf5
from glaudio.store.writer import Writer

DATA = Path(__file__).parents[1] / "examples" / "data"
WRITERS = {
    "prepare": ("prepare --edges edges.csv --nodes nodes.csv --target topic", "new.h5"),
    "spill": ("prepare --edges edges.csv --nodes nodes.csv --target topic --memory 100MB", "new.h5"),
    "encode": ("encode g.h5 --steps 2", "new.h5"),
    "train": ("train s.h5 --decoder mlp --epochs 2 --width 4", "new"),
    "tune": ("tune s.h5 --trials 2 --decoder mlp --epochs 1", "new.yaml"),
    "fit": (
        "fit g.h5 --decoder trees --epochs 2 --steps 1 --no-play-labels --laplacian normalized --layout samples",
        "new",
    ),
    "predict": ("predict run s.h5", "new.csv"),
    "from tables": ("predict run --edges edges.csv --nodes nodes.csv", "new.csv"),
    "plot": ("plot training run", "new.svg"),
    "listen": ("listen s.h5 --node p1 --seconds 0.1", "new.wav"),
    "compare": ("compare s.h5 s.h5", "new.html"),
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for name in ("edges.csv", "nodes.csv"):
        shutil.copy(DATA / name, folder)
    graph = glaudio.prepare(output=folder / "g.h5", edges=DATA / "edges.csv", nodes=DATA / "nodes.csv", target="topic")
    options = {"steps": 3, "layout": "compact", "scale": "quantile", "channels": 2, "play_labels": True}
    glaudio.train(glaudio.encode(graph, folder / "s.h5", **options), folder / "run", decoder="mlp", epochs=2, width=4)
    return folder


@pytest.fixture(autouse=True)
def here(made, in_own_folder):
    shutil.copytree(made, ".", dirs_exist_ok=True)


def contents():
    paths = (path for path in Path().rglob("*") if not any(part.startswith(".") for part in path.parts))
    return {str(path): path.read_bytes() for path in paths if path.is_file()}


def outcome(line):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    return result.exit_code, result.output


@pytest.mark.parametrize("name", WRITERS)
def test_no_spelling_of_a_path_lets_an_output_replace_something_else(cli, name, monkeypatch):
    (line, output), suffix = WRITERS[name], Path(WRITERS[name][1]).suffix
    monkeypatch.setenv("HOME", str(Path.cwd()))
    os.mkfifo(f"pipe{suffix}")
    targets = ["nodes.csv", "run/run.json", "run/history.csv", "s.h5" if line.startswith("prepare") else "g.h5"]
    for number, target in enumerate(targets):
        Path(f"link{number}{suffix}").symlink_to(target)
    before = contents()
    spellings = [f"{way}link{number}{suffix}" for number in range(len(targets)) for way in ("", "~/", "a/b/../../")]
    for spelling in (f"pipe{suffix}", *spellings):
        assert "left alone" in cli.refusal(line, "-o", spelling), spelling
    assert (contents(), Path(f"pipe{suffix}").is_fifo(), Path(output).exists()) == (before, True, False)


def test_a_table_with_the_targets_name_is_no_table_of_predictions(cli, graph_signals):
    cli("train -o sizes --decoder mlp --epochs 1", graph_signals)
    Path("source.csv").write_text("smiles,y\nC,1\n")
    assert "left alone" in cli.refusal("predict sizes -o source.csv", graph_signals)
    for _ in range(2):
        cli("predict sizes -o p.csv", graph_signals)


def test_a_link_into_a_read_only_cache_is_replaced_and_the_cache_is_spared(cli):
    cached = Path(shutil.copy("s.h5", "cached"))
    cached.chmod(0o444)
    Path("new.h5").symlink_to(cached)
    cli("encode g.h5 -o new.h5 --steps 1")
    assert (cached.read_bytes(), Path("new.h5").is_symlink()) == (Path("s.h5").read_bytes(), False)


def stored_arrays(path):
    """Where the bytes of each array lie. Text lies apart, so some of its strings are searched for."""
    if path.suffix != ".h5":
        return [(path.name, 0, path.stat().st_size)] * 4
    found = [(text, path.read_bytes().index(text.encode()), len(text)) for text in ("p17", "conference")]

    def note(name, entry):
        if isinstance(entry, h5py.Dataset) and entry.size and (entry.chunks or entry.dtype.kind != "O"):
            start = entry.id.get_chunk_info(0).byte_offset if entry.chunks else entry.id.get_offset()
            found.append((name, start, entry.id.get_storage_size()))

    with h5py.File(path) as file:
        file.visititems(note)
        return [*found, ("fingerprint", path.read_bytes().index(file.attrs["fingerprint"].encode()), 32)]


RUN_READERS = [
    "predict run s.h5 -o out.csv",
    "evaluate run s.h5",
    "compare run run",
    "encode g.h5 --like run -o out.h5",
]
READERS = {
    "g.h5": ["encode g.h5 -o out.h5 --steps 1", "predict run g.h5 -o out.csv"],
    "s.h5": [
        "train s.h5 -o out --decoder mlp --epochs 1 --width 4",
        "predict run s.h5 -o out.csv",
        "compare s.h5 s.h5",
    ],
    **{
        f"run/{name}": RUN_READERS
        for name in ("run.json", "weights.safetensors", "held_out.safetensors", "metrics.json")
    },
    "run/history.csv": ["compare run run"],
}


@pytest.mark.parametrize("name", READERS)
def test_a_flipped_byte_changes_no_result_or_is_named(name):
    def result(line):
        code, output = outcome(line)
        written = {path: own for path, own in contents().items() if path.startswith("out")}
        for path in written:
            Path(path).unlink()
        return code, output if code or not written else written

    path, random = Path(name), np.random.default_rng(0)
    whole, wanted = path.read_bytes(), {line: result(line) for line in READERS[name]}
    assert not any(code for code, _ in wanted.values())
    for entry, start, size in stored_arrays(path):
        damaged = bytearray(whole)
        damaged[start + random.integers(size)] ^= 1 << random.integers(7)
        path.write_bytes(damaged)
        code, output = outcome(f"info {path.parts[0]} --verify")
        assert (code, "damaged" in output) == (1, True), entry
        for line in READERS[name]:
            code, output = result(line)
            assert (code, output) == wanted[line] or (code == 1 and "damaged" in output), (entry, line)
        path.write_bytes(whole)


def test_a_version_1_file_says_what_it_cannot_check_and_a_flipped_edge_is_still_found(cli):
    old = Path(__file__).parent / "fixtures" / "v1"
    for name, words in (("graph.h5", "/graph/splits"), ("samples.h5", "/scaling/mean"), ("run", "held_out")):
        assert words in cli("info --verify", old / name).split("could not check")[1]
    with h5py.File(shutil.copyfile(old / "graph.h5", "old.h5"), "r+") as file:
        file["graph/weights"][0] += 1
    assert "damaged" in cli.refusal("encode old.h5 -o out.h5")


@pytest.mark.parametrize("name", ["g.h5", "s.h5"])
def test_a_file_that_was_repacked_with_gzip_reads_the_same(cli, name):
    def copy(key, entry):
        if isinstance(entry, h5py.Dataset):
            packing = (
                {"compression": "gzip", "chunks": (3,) + (1,) * (entry.ndim - 1)}
                if entry.size > 3 and len(entry) > 2
                else {}
            )
            packed.create_dataset(key, data=entry[()], dtype=entry.dtype, **packing)
        else:
            packed.require_group(key)
        packed[key].attrs.update(entry.attrs)

    with h5py.File(name) as file, h5py.File("packed.h5", "w") as packed:
        packed.attrs.update(file.attrs)
        file.visititems(copy)
    cli("predict run packed.h5 -o packed.csv")
    cli(f"predict run {name} -o plain.csv")
    assert Path("packed.csv").read_text() == Path("plain.csv").read_text()
    assert "could not check" not in cli("info packed.h5 --verify")


def test_a_locked_file_is_called_locked(cli):
    code = "import h5py; file = h5py.File('s.h5', 'r+'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert "is locked" in cli.refusal("info s.h5")
        holder.communicate(b"\n")


class Faults:
    """Counts the writes and renames in this folder. The chosen one fails, and a write is then left half done."""

    def __init__(self, patch, failing):
        self.numbers, self.failing, self.folder = count(), failing, str(Path.cwd())
        opener, rename, deferred, faults = io.open, os.replace, hdf5._Deferring.write, self

        class Raw(io.FileIO):
            def write(self, data):
                if faults.is_due(self.name):
                    super().write(memoryview(data).cast("B")[: len(data) // 2])
                    raise OSError(errno.ENOSPC, "No space left on device")
                return super().write(data)

        def faulty_open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, *more, **options):
            if (mode[0] == "r" and "+" not in mode) or isinstance(file, int) or more or options:
                return opener(file, mode, buffering, encoding, errors, newline, *more, **options)
            stream = (io.BufferedRandom if "+" in mode else io.BufferedWriter)(Raw(file, mode.replace("b", "")))
            return stream if "b" in mode else io.TextIOWrapper(stream, encoding, errors, newline)

        def faulty_rename(source, target):
            if self.is_due(target):
                raise OSError(errno.ENOSPC, "No space left on device")
            rename(source, target)

        def faulty_hdf5(stream, data):
            if self.is_due(stream.name):
                stream.failure = OSError(errno.ENOSPC, "No space left on device")
            return deferred(stream, data)

        for owner, name, faulty in (
            (io, "open", faulty_open),
            (builtins, "open", faulty_open),
            (os, "replace", faulty_rename),
            (hdf5._Deferring, "write", faulty_hdf5),
        ):
            patch.setattr(owner, name, faulty)

    def is_due(self, path):
        return str(Path(path).absolute()).startswith(self.folder) and next(self.numbers) == self.failing


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_harms_nothing_and_the_same_command_then_succeeds(cli, name):
    line, output = WRITERS[name]
    line += f" -o {output}"
    cli(line)
    Path(f"{output}.trials").unlink(missing_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        faults = Faults(patch, None)
        cli(line)
    writes = next(faults.numbers)
    for failing in {0, writes - 1, max(writes - 3, 0), *np.random.default_rng(0).integers(writes, size=3).tolist()}:
        Path(f"{output}.trials").unlink(missing_ok=True)
        before = contents()
        with pytest.MonkeyPatch.context() as patch:
            Faults(patch, failing)
            assert "ran out of space" in cli.refusal(line), failing
        assert before.items() <= contents().items()
        cli(line)
        assert not list(Path().glob(".*"))


def test_an_error_keeps_the_blocks_that_are_done(cli, monkeypatch):
    glaudio.Graph.from_scipy(np.eye(9, k=1), np.ones((9, 200))).save("wide.h5")
    write, turns = Writer.write, count()
    with monkeypatch.context() as patch:
        patch.setattr(Writer, "write", lambda *given: write(*given) if next(turns) < 2 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            glaudio.encode("wide.h5", "new.h5", workers=1)
    assert "Resuming: 2 of 4" in cli("encode wide.h5 -o new.h5")


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.filterwarnings("ignore:flock")
def test_a_file_system_without_locks_or_reservations_works(cli, monkeypatch, code):
    def unsupported(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", unsupported)
    monkeypatch.setattr(os, "posix_fallocate", unsupported)
    for name in ("spill", "train"):
        cli(WRITERS[name][0], "-o", WRITERS[name][1])
    cli("encode new.h5 -o again.h5")
    assert not list(Path().glob(".*"))


def test_a_lock_that_cannot_be_removed_while_it_is_open_is_removed_afterwards(cli, monkeypatch):
    """As on Windows."""
    unlink = Path.unlink

    def unless_open(path, missing_ok=False):
        if str(path) in {file.path for file in psutil.Process().open_files()}:
            raise PermissionError(errno.EACCES, "in use")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unless_open)
    cli("predict run s.h5 -o p.csv")
    assert not list(Path().glob(".*"))
