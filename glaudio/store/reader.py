"""Reading a signal file, with every chunk checked against its checksum."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
import xxhash

from glaudio.arithmetic import ceil_div
from glaudio.errors import GLAudioError, listing
from glaudio.graph import entries, hdf5
from glaudio.graph.file import check_edges, read_extras, read_labels, read_topology
from glaudio.graph.graph import Graph
from glaudio.graph.labels import Labels
from glaudio.graph.schema import Schema
from glaudio.graph.splits import members
from glaudio.outputs import AnyPath, resolved
from glaudio.store.grid import DATASETS, STORED, Grid, checksum
from glaudio.store.spec import read_spec, read_voices

EXPANSION_BYTES = 1 << 22


class Signals:
    """A signal file, indexed by node like a float32 array of shape ``(nodes, samples, channels)``.

    It can be pickled and forked: each process opens the file for itself.
    """

    is_relabelled = False
    muted_channels = np.zeros(0, np.int64)

    def __init__(self, path: AnyPath) -> None:
        self.path = Path(path)
        self._absolute = resolved(path)
        self._closed = False
        file = hdf5.open_file(path, hdf5.SIGNALS)
        try:
            with hdf5.as_damage_to(path):
                self._read_header(file)
        except GLAudioError:
            file.close()
            raise
        self._handle: tuple[int, h5py.Dataset] | None = os.getpid(), file[self._name]

    def _read_header(self, file: h5py.File) -> None:
        self.labels = read_labels(file)
        self.spec = read_spec(file, self.labels.schema)
        self.voices = read_voices(file, self.spec)
        self.edge_count = check_edges(file, self.labels.offsets)
        self.fingerprint = str(file.attrs["fingerprint"])
        self.lost = float(file.attrs["lost"]) if "lost" in file.attrs else None
        self.played_fold = self.spec.settings.fold
        """The fold whose training labels are in the signal, if any are."""
        if self.played_fold is not None and file.attrs["played"] != self.labels.played_hash(self.played_fold):
            raise ValueError("its targets or splits are not those whose labels were played")
        self._name = DATASETS[self.spec.settings.layout]
        nodes, samples, channels = self.shape
        self.basis: np.ndarray | None = None
        if self.spec.settings.layout == "compact":
            self.basis = entries.read_array(file, "basis", np.float32, samples, None)
            if not np.allclose(self.basis.T @ self.basis, np.eye(min(self.basis.shape)), atol=1e-4):
                raise ValueError("/basis is not orthonormal")
        rows = samples if self.basis is None else self.basis.shape[1]
        data = entries.dataset(file, self._name, "f", (nodes, rows, channels))
        self.checksums = entries.read_array(file, "checksums", np.uint64, None, None)
        # A tool that repacks the file may choose other chunks. Those that the checksums were made for are known.
        own = Grid.of(data.shape, ceil_div(channels, max(1, self.checksums.shape[1])))
        stored = Grid(data.shape, data.chunks or data.shape)
        is_as_made = stored.chunk[1] == rows and stored.blocks == self.checksums.shape and not entries.is_filtered(data)
        self.grid, self._is_packed = stored if is_as_made else own, not (is_as_made and data.chunks)
        if data.dtype != STORED or self.grid.blocks != self.checksums.shape:
            raise ValueError(f"/{self._name} is not float32, or does not match /checksums")
        if not self._is_packed and self.grid.nbytes > file.id.get_filesize():
            raise ValueError(f"/{self._name} claims chunks that are larger than the file")

    @property
    def _data(self) -> h5py.Dataset:
        if self._closed:
            raise GLAudioError(f"{self.path} has been closed. Read from it inside the `with` block.")
        if self._handle is None or self._handle[0] != os.getpid():
            self._handle = os.getpid(), hdf5.open_file(self._absolute, hdf5.SIGNALS)[self._name]
        return self._handle[1]

    def close(self) -> None:
        if self._handle is not None:
            self._handle[1].file.close()
        self._handle, self._closed = None, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_item_names"} | {"_handle": None}

    def __repr__(self) -> str:
        return f"Signals({str(self.path)!r}, shape={self.shape}, method={self.spec.settings.method!r})"

    def __len__(self) -> int:
        return self.labels.nodes

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self), self.spec.settings.steps + 1, len(self.spec.channels)

    @property
    def times(self) -> np.ndarray:
        return self.spec.times

    @property
    def channels(self) -> list[str]:
        return list(self.spec.channels)

    @property
    def schema(self) -> Schema:
        return self.labels.schema

    @property
    def targets(self) -> np.ndarray:
        """``(items, targets)``. A class is its index, and NaN is missing."""
        return self.labels.targets

    @property
    def offsets(self) -> np.ndarray:
        return self.labels.offsets

    def split(self, name: str, fold: int = 0) -> np.ndarray:
        """The indices of the items in ``"train"``, ``"val"``, ``"test"`` or ``"all"``."""
        return members(self.labels.splits, name, fold)

    @cached_property
    def node_ids(self) -> np.ndarray:
        return self._read_ids("node_ids")

    @cached_property
    def graph_ids(self) -> np.ndarray:
        return self._read_ids("graph_ids")

    @cached_property
    def extras(self) -> np.ndarray | None:
        """``(graphs, values)`` that belong to whole graphs, as ``schema.extra_channels`` names them."""
        file = self._data.file
        with hdf5.as_damage_to(self.path):
            return read_extras(file, self.labels)

    def outline(self) -> str:
        """A hash of the identifiers and the edges. Unlike the fingerprint, it stays the same if the features change."""
        digest, file = xxhash.xxh3_128(self.offsets.data), self._data.file
        with hdf5.as_damage_to(self.path):
            for name in (f"graph/{self.schema.level}_ids", "graph/edges"):
                stored = file[name].attrs.get(entries.CHECKSUM)
                digest.update(stored or entries.checksum_of(file[name]).encode())
        return digest.hexdigest()

    def relabelled(self, labels: Labels) -> Self:
        """The same signal with other targets or splits. It shares this one's file."""
        return self._view(labels=labels, spec=replace(self.spec, schema=labels.schema), is_relabelled=True)

    def muted(self, channels: np.ndarray) -> Self:
        """The same signal, in which these channels read as zero."""
        return self._view(muted_channels=channels)

    def _view(self, **changes: Any) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), **changes)
        return other

    def item_ids(self, items: np.ndarray) -> np.ndarray:
        """The identifiers of some sorted nodes or graphs. The others are not held."""
        names, found = self._item_names, [np.zeros(0, entries.TEXT)]
        with hdf5.as_damage_to(self.path):
            for near in np.split(items, np.flatnonzero(np.diff(items // entries.BLOCK)) + 1) if len(items) else ():
                found.append(names[near[0] : near[-1] + 1][near - near[0]])
        return np.concatenate(found)

    @cached_property
    def _item_names(self) -> Any:
        file = self._data.file
        with hdf5.as_damage_to(self.path):
            return entries.read_text(file, f"graph/{self.schema.level}_ids", None, is_mapped=True)

    def _read_ids(self, name: str) -> np.ndarray:
        file = self._data.file
        with hdf5.as_damage_to(self.path):
            return entries.read_text(file, f"graph/{name}", None)

    def index_of(self, node_id: str) -> int:
        """The position of the node with this identifier."""
        if (matches := self.node_ids == str(node_id)).any():
            return int(matches.argmax())
        raise GLAudioError(
            f"{self.path} has no node {node_id!r}. Its identifiers are {listing(self.node_ids)}. Choose one of them."
        )

    def graph(self) -> Graph:
        """The graph that the signal was heard on, without its features."""
        file, labels = self._data.file, self.labels
        bare = labels.schema.model_copy(update={"columns": (), "edge_columns": (), "directed": False})
        with hdf5.as_damage_to(self.path):
            features = np.zeros((len(self), 0), np.float32)
            topology = read_topology(file, labels)._asdict()
            return Graph(bare, labels.offsets, labels.targets, labels.splits, features=features, **topology)

    def __getitem__(self, index: Any) -> np.ndarray:
        """Nodes by position, slice, list or mask. Further indices select samples and channels."""
        first, *rest = index if isinstance(index, tuple) else (index,)
        if first is Ellipsis:
            first, rest = slice(None), [..., *rest]
        nodes = self._positions(first)
        flat = nodes.ravel()
        if self.basis is None:
            signal = self.stored(flat)
        else:
            signal = np.empty((len(flat), *self.shape[1:]), np.float32)
            order = np.argsort(flat, kind="stable")
            for part in np.array_split(order, signal.nbytes // EXPANSION_BYTES + 1):
                signal[part] = self.basis @ self.stored(flat[part])
        return signal.reshape(*nodes.shape, *self.shape[1:])[(slice(None),) * nodes.ndim + tuple(rest)]

    def _positions(self, index: Any) -> np.ndarray:
        if isinstance(index, slice):
            return np.arange(*index.indices(len(self)))
        nodes = np.asarray(index)
        if nodes.dtype == bool and nodes.shape == (len(self),):
            return np.flatnonzero(nodes)
        if nodes.size and nodes.dtype.kind not in "iu":
            raise IndexError("Index nodes by position, or by a mask over all of them. `index_of` finds an identifier.")
        if nodes.size and not -len(self) <= int(nodes.min()) <= int(nodes.max()) < len(self):
            raise IndexError(f"A node index is out of range for {len(self)} nodes.")
        return np.asarray(nodes.astype(np.int64) % len(self))

    def stored(self, nodes: np.ndarray, columns: range | None = None) -> np.ndarray:
        """``(len(nodes), rows, channels)`` as stored: samples or coefficients. Each chunk is read once.

        ``columns`` restricts it to some channel blocks.
        """
        height, rows, width = self.grid.chunk
        columns = range(self.grid.blocks[1]) if columns is None else columns
        channels = self.grid.channels(columns[-1]).stop - columns[0] * width
        values = np.empty((len(nodes), rows, channels), np.float32)
        if not len(nodes):
            return values
        chunk = np.empty(self.grid.chunk, STORED)
        order = np.argsort(nodes, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(nodes[order] // height)) + 1):
            block, within = int(nodes[places[0]] // height), _as_slice(nodes[places] % height)
            target = _as_slice(places)
            for start, column in zip(range(0, channels, width), columns, strict=True):
                if not self._read_chunk(block, column, chunk):
                    raise GLAudioError(self.damage_report([block]))
                values[target, :, start : start + width] = chunk[within, :, : channels - start]
        values[:, :, self.muted_channels] = 0
        return values

    def _read_chunk(self, block: int, column: int, chunk: np.ndarray) -> bool:
        """Fill ``chunk``, and say whether it is intact."""
        data, start = self._data, (block * self.grid.chunk[0], 0, column * self.grid.chunk[2])
        try:
            if self._is_packed:
                values, chunk[:] = data[self.grid.nodes(block), :, self.grid.channels(column)], 0
                chunk[: len(values), :, : values.shape[2]] = values
            else:
                data.id.read_direct_chunk(start, out=chunk.reshape(-1).view(np.uint8))
        except (OSError, RuntimeError, ValueError):
            return False
        return bool(checksum(chunk) == self.checksums[block, column])

    def unchecked(self) -> list[str]:
        """Check all but the chunks, and name the entries that have no checksum."""
        file = self._data.file
        with hdf5.as_damage_to(self.path):
            return [name for name in entries.unchecked(file) if name not in (f"/{self._name}", "/checksums")]

    def damaged_blocks(self) -> Iterator[int]:
        """The node blocks in which a chunk fails its checksum."""
        chunk = np.empty(self.grid.chunk, STORED)
        for block in range(self.grid.blocks[0]):
            if not all(self._read_chunk(block, column, chunk) for column in range(self.grid.blocks[1])):
                yield block

    def damage_report(self, blocks: list[int]) -> str:
        spans = [(nodes.start, nodes.stop - 1) for nodes in map(self.grid.nodes, blocks)]
        with hdf5.as_damage_to(self.path):
            names = self._data.file["graph/node_ids"].asstr()
            named = [f"{a} to {b} (identifiers {names[a]!r} to {names[b]!r})" for a, b in spans[:5]] + spans[5:]
        return f"{self.path} is damaged: the checksum fails for nodes {listing(named)}. Copy or encode it again."


def _as_slice(indices: np.ndarray) -> np.ndarray | slice:
    """Consecutive indices as a slice, which saves a copy."""
    return slice(indices[0], indices[-1] + 1) if (indices[1:] - indices[:-1] == 1).all() else indices


def open(path: AnyPath) -> Signals:
    """Open a signal file of either layout.

    >>> with glaudio.open("signals.h5") as signals:
    ...     batch = signals[[5, 2, 2]]  # (3, samples, channels)
    """
    return Signals(path)
