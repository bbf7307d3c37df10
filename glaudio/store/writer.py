"""Writing a signal file so that it can be resumed, and so that write order leaves no trace.

HDF5 lays out the whole file first, with a place reserved for every chunk, and is then closed.
Chunks go to their places by plain writes. A crash therefore cannot damage HDF5's own records, and
the bytes are the same in whatever order the workers finish.
"""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import h5py
import numpy as np
import xxhash

from glaudio import __version__
from glaudio.graph import hdf5
from glaudio.graph.file import stored_size, write_graph
from glaudio.graph.graph import Graph
from glaudio.outputs import beside, require_space
from glaudio.store.grid import DATASETS, STORED, Grid, checksum
from glaudio.store.spec import SignalSpec, VoiceEntry, write_spec, write_voices


class Writer:
    """Puts whole chunks in their places. Threads may share it."""

    def __init__(self, path: Path, name: str, grid: Grid) -> None:
        self._path, self._grid, self._lock = path, grid, Lock()
        self._places = np.zeros(grid.blocks, np.int64)
        with h5py.File(path) as file:
            self._checksums = file["checksums"][()]
            self._checksums_place = file["checksums"].id.get_offset()
            file[name].id.chunk_iter(self._note_place)

    def _note_place(self, chunk: h5py.h5d.StoreInfo) -> None:
        node, _, channel = chunk.chunk_offset
        self._places[node // self._grid.chunk[0], channel // self._grid.chunk[2]] = chunk.byte_offset

    def write(self, blocks: range, column: int, chunks: Iterable[np.ndarray]) -> None:
        """Write the zero-padded chunks of some node blocks of one channel block, then their checksums."""
        sums = []
        with self._path.open("r+b") as stream:  # With a position of its own, a thread need not wait for the others.
            for block, chunk in zip(blocks, chunks, strict=True):
                if chunk.shape != self._grid.chunk or chunk.dtype != STORED:
                    raise AssertionError(f"a {chunk.dtype} chunk of shape {chunk.shape} does not fit the file")
                sums.append(checksum(chunk))
                stream.seek(self._places[block, column])
                stream.write(chunk.data)
            with self._lock:
                table = self._checksums[blocks.start : blocks.stop]
                table[:, column] = sums
                stream.seek(self._checksums_place + blocks.start * table.strides[0])
                stream.write(table.data)
                stream.flush()

    def has(self, blocks: range, column: int) -> bool:
        """Whether an earlier attempt left these chunks intact."""
        if not self._checksums[blocks.start : blocks.stop, column].all():
            return False
        with self._path.open("rb") as stream:
            for block in blocks:
                stream.seek(self._places[block, column])
                chunk = np.frombuffer(stream.read(self._grid.chunk_bytes), np.uint8)
                if checksum(chunk) != self._checksums[block, column]:
                    return False
        return True


def lay_out(
    path: Path,
    graph: Graph,
    spec: SignalSpec,
    voices: Sequence[VoiceEntry],
    grid: Grid,
    basis: np.ndarray | None,
    notes: Mapping[str, float | str],
) -> Path:
    """The unfinished file for ``path``, with all but its chunks. The caller must have claimed ``path``.

    It is hidden and named for its job, so the same job finds and continues it. Those of other jobs are removed.
    """
    job = xxhash.xxh3_64(repr((__version__, graph.fingerprint, spec, voices, grid)).encode())
    job.update(graph.targets.tobytes() + graph.splits.tobytes())
    partial, draft = beside(path, f"{job.hexdigest()}.partial"), beside(path, "partial")
    for other in path.parent.glob(glob.escape(f".{path.name}.") + "[0-9a-f]" * 16 + ".partial"):
        if other != partial:
            other.unlink()
    try:
        if not partial.exists():
            smaller = "Fewer --steps make it smaller." if basis is not None else "--layout compact may be smaller."
            require_space(path, grid.nbytes + stored_size(graph, graph.topology), smaller)
            with hdf5.new_file(draft) as file:
                write_graph(file, hdf5.SIGNALS, graph, graph.topology, graph.fingerprint, spec.version)
                write_spec(file, spec)
                write_voices(file, voices)
                file.attrs.update(notes)
                _reserve(file, DATASETS[spec.settings.layout], grid, basis)
            draft.replace(partial)
    finally:
        draft.unlink(missing_ok=True)
    return partial


@contextmanager
def filling(partial: Path, path: Path, layout: str, grid: Grid) -> Iterator[Writer]:
    """A writer for the file from `lay_out`, which becomes ``path`` when the block succeeds.

    After an interruption the unfinished file stays. After an error it is removed.
    """
    try:
        if hasattr(os, "posix_fallocate"):  # Scattered writes are a third faster once the disk is reserved.
            with partial.open("r+b") as stream:
                os.posix_fallocate(stream.fileno(), 0, partial.stat().st_size)
        yield Writer(partial, DATASETS[layout], grid)
        partial.replace(path)
    except Exception:
        partial.unlink(missing_ok=True)
        raise


def _reserve(file: h5py.File, name: str, grid: Grid, basis: np.ndarray | None) -> None:
    if basis is not None:
        file["basis"] = basis.astype(STORED)
    file["checksums"] = np.zeros(grid.blocks, "<u8")
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    file.create_dataset(name, grid.shape, STORED, chunks=grid.chunk, dcpl=properties, fill_time="never")
