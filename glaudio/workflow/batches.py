"""From whatever a user has to what a trained model reads: signals, beside the rows that they stand for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glaudio.errors import GLAudioError, listing
from glaudio.graph import hdf5
from glaudio.graph.graph import Graph
from glaudio.graph.splits import CODES, TRAIN, UNUSED, VAL, labelled, members
from glaudio.outputs import AnyPath
from glaudio.settings import FOR_READING, DataSettings
from glaudio.store.held import HeldSignals
from glaudio.store.reader import Signals
from glaudio.store.run import Run
from glaudio.training.data import require_played_fold
from glaudio.training.feed import cuts
from glaudio.workflow.matching import require_match
from glaudio.workflow.quiet import quietly

if TYPE_CHECKING:  # A signal file is read without Arrow, RDKit or dask.
    from glaudio.sources.reading import Reading
    from glaudio.tables.table import Table

log = logging.getLogger(__name__)

HELD_BYTES = 1 << 26
"""A larger signal goes through a temporary file."""


class Batch(NamedTuple):
    signals: Signals | None
    """``None`` if no row could be read."""
    items: np.ndarray
    """For each row that is to be predicted, its item in the signals, or -1."""
    table: "Table | None" = None
    """The rows, if they came from a table."""
    reasons: list[str] | None = None
    """For molecules: why each row has no item, or nothing."""


@dataclass(frozen=True)
class Listener:
    """Hears new data as a run heard its own."""

    run: Run
    held_out: dict[str, np.ndarray]
    memory: int
    split: str = "all"
    fold: int | None = None
    is_scoring: bool = False
    """Whether the predictions are to be held against labels."""

    def batches(self, source: Graph | AnyPath | None, settings: DataSettings) -> Iterator[Batch]:
        """``source`` is a signal file, a graph or a data set's name. Without it, ``settings`` name the files."""
        if source is None:
            yield from self._from_files(settings)
        elif isinstance(source, Graph) or hdf5.format_of(source) == hdf5.GRAPH:
            settings.forbid(FOR_READING, "to a graph that is already prepared")
            yield from self._from_graph(source if isinstance(source, Graph) else Graph.open(source, self.memory))
        elif _is_data_set(source):
            yield from self._from_files(settings.but(dataset=source))
        else:
            settings.forbid(FOR_READING, "to a signal file")
            with Signals(source) as signals:
                require_match(self.run.spec, signals.spec)
                yield self._batch(signals)

    def _from_files(self, settings: DataSettings) -> Iterator[Batch]:
        from glaudio.sources.prepare import read_graph, source_of
        from glaudio.sources.tabular import from_tables

        schema, plays_labels = self.run.spec.schema, self.run.spec.settings.play_labels
        kind = source_of(settings, schema)
        if kind == "dataset":
            yield from self._from_graph(read_graph(settings, schema, plays_labels))
            return
        if kind == "edges":
            with quietly():
                reading = from_tables(settings, schema, plays_labels, reads_targets=plays_labels or self.is_scoring)
            yield from self._from_reading(reading)
        else:
            for reading in self._molecules(settings):
                yield from self._from_reading(reading)

    def _molecules(self, settings: DataSettings) -> Iterator["Reading"]:
        """Some at a time. A table that may be the run's own is read whole, if its split is needed."""
        from glaudio.sources.molecule_table import molecule_table
        from glaudio.sources.new_molecules import NewMolecules

        spec = self.run.spec
        table, smiles = molecule_table(settings, spec.schema)
        own = self.held_out["splits"].shape[1] if "splits" in self.held_out else 0
        most_atoms = np.array([len(text) for text in table.text(smiles).to_pylist()])
        costs = 4 * len(spec.times) * len(spec.channels) * most_atoms + 32 * len(spec.schema.extra_channels) + 1
        is_whole = (self.is_scoring or self.split != "all") and own <= len(table) <= 2 * own
        room = self._held_bytes // 2  # One batch is still held while the next is made.
        with quietly():
            molecules = NewMolecules(table, smiles, settings, spec.schema, self.is_scoring)
        for rows in np.split(np.arange(len(table)), [] if is_whole else cuts(costs, room)):
            yield molecules.read(rows)
        molecules.warn_of_unseen_atoms()

    def _from_graph(self, graph: Graph) -> Iterator[Batch]:
        with self._heard(graph) as signals:
            require_match(self.run.spec, signals.spec)
            yield self._batch(signals)

    def _from_reading(self, reading: "Reading") -> Iterator[Batch]:
        graph, table, items = reading.graph, reading.table, reading.items
        if self.is_scoring:
            table.require_all(self.run.spec.schema.targets, "target")
            if (items < 0).any():
                log.warning(f"The bad SMILES in row {listing(table.rows[items < 0])} of {table.origin} are not scored.")
        if graph is None:
            if self.split == "all":
                yield Batch(None, items, table, reading.reasons)
            return
        is_own, has_split = self._is_own(graph), reading.has_split
        if is_own and not has_split:
            graph, has_split = self._with_own_split(graph), True
        if self.split != "all" and not has_split:
            raise GLAudioError(f"{table.origin} has no split column, and is not the run's own data. Pass --split all.")
        if is_own and "played" in self.held_out:
            known = np.where(np.isnan(graph.targets), self.held_out["played"], graph.targets)
            graph = replace(graph, targets=known)
        with self._heard(graph) as signals:
            batch = self._batch(signals, has_split)
            if len(batch.items) < graph.items or self.split != "all":
                (rows,) = np.nonzero(np.isin(items, batch.items))
                yield Batch(signals, items[rows], table.take(rows), reading.reasons and [""] * len(rows))
            else:
                yield Batch(signals, items, table, reading.reasons)

    def _is_own(self, data: Graph | Signals) -> bool:
        return "splits" in self.held_out and data.fingerprint == self.run.fingerprint

    def _with_own_split(self, graph: Graph) -> Graph:
        """Labels that have come since the run was trained are played, unless they are there to be scored."""
        splits = self.held_out["splits"].copy()
        if self.run.spec.settings.play_labels and not self.is_scoring:
            new = np.intersect1d(labelled(graph.targets), np.flatnonzero((splits == UNUSED).all(axis=0)))
            splits[:, new] = TRAIN
        return replace(graph, splits=splits)

    @property
    def _held_bytes(self) -> int:
        return min(HELD_BYTES, self.memory // 8)

    @contextmanager
    def _heard(self, graph: Graph) -> Iterator[Signals]:
        from glaudio.encoding.encode import encode, require_same_features
        from glaudio.encoding.in_memory import signal_of

        spec = self.run.spec
        require_same_features(graph, spec)
        played = self._fold_of(len(graph.splits)) if spec.settings.play_labels else None
        if played is not None and np.isnan(graph.playable(played)).all():
            log.warning("The model listens to known labels nearby, and this data has none, so it will do worse.")
        if played is None and 4 * graph.nodes * len(spec.times) * len(spec.channels) <= self._held_bytes:
            values = signal_of(graph, spec.settings, self.memory, spec.scaling)
            own = replace(spec, settings=spec.settings.but(layout="samples"), schema=graph.schema)
            yield HeldSignals(own, graph, values, extras=graph.extras)
            return
        with TemporaryDirectory(prefix="glaudio-") as folder:
            with quietly():
                path = encode(graph, Path(folder, "signals.h5"), like=spec, fold=played, memory=self.memory)
            with Signals(path) as signals:
                yield signals

    def _fold_of(self, folds: int) -> int:
        if self.fold is not None:
            return self.fold
        return self.run.fold if self.run.fold < folds else 0

    def _batch(self, signals: Signals, has_split: bool = True) -> Batch:
        """The items of the split that was asked for."""
        splits, played = signals.labels.splits, signals.played_fold
        if self.run.is_relabelled and self._is_own(signals):
            splits = self.held_out["splits"]
        fold = played if played is not None and self.fold is None else self._fold_of(len(splits))
        require_played_fold(signals, fold)
        items = members(splits, self.split, fold)
        if self.is_scoring:
            items = items[~np.isnan(signals.targets[items]).all(axis=1)]
            if played is not None and has_split and self.split == "all":
                items = items[splits[fold, items] != TRAIN]
        if signals.fingerprint == self.run.fingerprint:
            self._mind_seen_items(self.held_out.get("splits", splits), items, fold)
        return Batch(signals, items)

    def _mind_seen_items(self, own_splits: np.ndarray, items: np.ndarray, fold: int) -> None:
        """On the run's own data, items that it learned from must not pass for held-out ones."""
        if self.run.fold >= len(own_splits) or self.split in ("train", "training"):
            return
        counts = np.bincount(own_splits[self.run.fold, items], minlength=len(CODES) + 1)
        if counts[TRAIN] and fold != self.run.fold and self.split != "all":
            raise GLAudioError(
                f"The run's weights are those of fold {self.run.fold}, and were trained on {counts[TRAIN]:,} of fold "
                f"{fold}'s {self.split} items. Leave out --fold, or train a run with --fold {fold}."
            )
        if counts[TRAIN] and (self.is_scoring or self.split != "all"):
            seen = listing([f"{counts[TRAIN]:,} for training", f"{counts[VAL]:,} for validation"])
            log.warning(
                f"The run has used some of these items ({seen}), which flatters it. Its own test split is fair."
            )


def _is_data_set(source: AnyPath) -> bool:
    return isinstance(source, str) and not Path(source).exists() and not {".", "/", "\\"} & set(source)
