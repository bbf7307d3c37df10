"""Writing a signal file so that it can be resumed, and so that write order leaves no trace.

HDF5 lays out the whole file first, with a place reserved for every chunk, and is then closed.
Chunks go to their places by plain writes. A crash therefore cannot damage HDF5's own records, and
the bytes are the same in whatever order the workers finish.
"""

import glob
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import h5py
import numpy as np
import xxhash

from glaudio import __version__
from glaudio.errors import GLAudioError
from glaudio.graph import entries, hdf5
from glaudio.graph.file import stored_size, write_graph
from glaudio.graph.graph import Graph
from glaudio.outputs import beside
from glaudio.spill import reserve
from glaudio.store.grid import DATASETS, STORED, Grid, checksum
from glaudio.store.reader import Signals
from glaudio.store.spec import SignalSpec, VoiceEntry, write_spec, write_voices


class Slots(NamedTuple):
    """The places of some chunks. Any process that sees the file can fill them."""

    path: Path
    places: np.ndarray
    grid: Grid

    def fill(self, chunks: Iterable[np.ndarray]) -> list[int]:
        """Write the zero-padded chunks, and return their checksums."""
        sums = []
        with self.path.open("r+b") as stream:  # With a position of its own, a thread need not wait for the others.
            for place, chunk in zip(self.places.tolist(), chunks, strict=True):
                if chunk.shape != self.grid.chunk or chunk.dtype != STORED:
                    raise AssertionError(f"a {chunk.dtype} chunk of shape {chunk.shape} does not fit the file")
                sums.append(checksum(chunk))
                stream.seek(place)
                stream.write(chunk.data)
        return sums


class Writer:
    """Puts whole chunks in their places. Threads may share it."""

    def __init__(self, path: Path, name: str, grid: Grid) -> None:
        self._path, self._grid, self._lock = path, grid, Lock()
        self._places = np.zeros(grid.blocks, np.int64)
        with hdf5.opened(path) as file:
            self._checksums = file["checksums"][()]
            self._checksums_place = file["checksums"].id.get_offset()
            file[name].id.chunk_iter(self._note_place)

    def _note_place(self, chunk: h5py.h5d.StoreInfo) -> None:
        node, _, channel = chunk.chunk_offset
        self._places[node // self._grid.chunk[0], channel // self._grid.chunk[2]] = chunk.byte_offset

    def slots(self, blocks: range, column: int) -> Slots:
        """Those of some node blocks of one channel block."""
        return Slots(self._path, self._places[blocks.start : blocks.stop, column].copy(), self._grid)

    def write(self, blocks: range, column: int, chunks: Iterable[np.ndarray]) -> None:
        self.record(blocks, column, self.slots(blocks, column).fill(chunks))

    def record(self, blocks: range, column: int, sums: list[int]) -> None:
        """Write the checksums of chunks that are in their `slots`."""
        with self._lock, self._path.open("r+b") as stream:
            table = self._checksums[blocks.start : blocks.stop]
            table[:, column] = sums
            stream.seek(self._checksums_place + blocks.start * table.strides[0])
            stream.write(table.data)

    @property
    def is_blank(self) -> bool:
        return not self._checksums.any()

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


def unfinished_path(path: Path, graph: Graph, spec: SignalSpec, voices: Sequence[VoiceEntry], grid: Grid) -> Path:
    """It is hidden and named for its job, so the same job finds and continues it. Those of other jobs are removed.

    The caller must have claimed ``path``.
    """
    job = xxhash.xxh3_64(repr((__version__, graph.fingerprint, spec, voices, grid)).encode())
    job.update((entries.checksum_of(graph.targets) + entries.checksum_of(graph.splits)).encode())
    partial = beside(path, f"{job.hexdigest()}.partial")
    for other in path.parent.glob(glob.escape(f".{path.name}.") + "[0-9a-f]" * 16 + ".partial"):
        if other != partial or not _opens(other):
            other.unlink()
    return partial


def _opens(path: Path) -> bool:
    with suppress(GLAudioError), Signals(path) as signals:
        return not signals.unchecked()
    return False


def file_bytes(graph: Graph, grid: Grid) -> int:
    return grid.nbytes + stored_size(graph, graph.topology)


def lay_out(
    path: Path,
    partial: Path,
    graph: Graph,
    spec: SignalSpec,
    voices: Sequence[VoiceEntry],
    grid: Grid,
    basis: np.ndarray | None,
    notes: Mapping[str, float | str],
) -> None:
    """Make the unfinished file ``partial`` for ``path``, with all but its chunks."""
    draft = beside(path, "partial")
    try:
        with hdf5.new_file(draft) as file:
            attributes = {"format": hdf5.SIGNALS, "fingerprint": graph.fingerprint, **spec.attributes, **notes}
            entries.write_attributes(file, attributes)
            write_graph(file, graph, graph.topology)
            write_spec(file, spec)
            write_voices(file, voices)
            _reserve(file, DATASETS[spec.settings.layout], grid, basis)
        with draft.open("r+b") as stream:  # Scattered writes are a third faster once the disk is reserved.
            reserve(stream, draft.stat().st_size)
        draft.replace(partial)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def filling(partial: Path, path: Path, layout: str, grid: Grid) -> Iterator[Writer]:
    """A writer for the file from `lay_out`, which becomes ``path`` when the block succeeds.

    Otherwise the unfinished file stays, if any of its chunks are done.
    """
    writer = Writer(partial, DATASETS[layout], grid)
    try:
        yield writer
    except Exception:
        if writer.is_blank:
            partial.unlink()
        raise
    partial.replace(path)


def _reserve(file: h5py.File, name: str, grid: Grid, basis: np.ndarray | None) -> None:
    if basis is not None:
        entries.write(file, "basis", basis.astype(STORED))
    file["checksums"] = np.zeros(grid.blocks, "<u8")
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    file.create_dataset(name, grid.shape, STORED, chunks=grid.chunk, dcpl=properties, fill_time="never")
