"""A table of molecules as a trained model reads it: some rows at a time, and with a reason for each bad SMILES."""

from collections import Counter, defaultdict

import numpy as np
from rdkit import rdBase
from tqdm import tqdm

from glaudio.graph.columns import textual_columns, warn_of_unseen
from glaudio.graph.features import dense
from glaudio.graph.graph import identifiers
from glaudio.graph.labels import Labels
from glaudio.graph.schema import Schema
from glaudio.graph.targets import repeated_targets
from glaudio.settings import DataSettings
from glaudio.sources.features import column_features
from glaudio.sources.labelling import read_split, split_columns
from glaudio.sources.molecules import molecule_graph, parse_column
from glaudio.sources.reading import Reading
from glaudio.sources.smiles import parse, why_invalid
from glaudio.tables.table import Table


class NewMolecules:
    """Only the molecules are read in batches. The other columns are read whole and at once, because one row can show
    how all are written: whether 1.234 is over a thousand, or 02/09/2026 in February.
    """

    def __init__(self, table: Table, smiles: str, settings: DataSettings, like: Schema, reads_targets: bool) -> None:
        self._table, self._smiles, self._settings, self._like = table, smiles, settings, like
        self._unseen: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._has_split = bool(split_columns(table.without(*table.found(*like.targets))))
        with rdBase.BlockLogs():
            texts = tqdm(table.text(smiles).to_pylist(), "checking", leave=False, disable=None, delay=1)
            self._valid = np.array([parse(text.strip()) is not None for text in texts])
        self._places = np.cumsum(self._valid) - 1
        if self._valid.any():
            self._read_cells(table.take(np.flatnonzero(self._valid)), reads_targets)

    def _read_cells(self, table: Table, reads_targets: bool) -> None:
        """``table`` has the valid rows. Nothing else is read from the others."""
        like, settings = self._like, self._settings
        textual = textual_columns(table, settings, like.extras)
        table = table.with_text([self._smiles, *table.found(like.id_column), *textual])
        unknown = np.broadcast_to(np.nan, (len(table), len(like.targets)))
        self._targets = repeated_targets(table, like)[0] if reads_targets else unknown
        unused = np.zeros((1, len(table)), np.int8)
        self._splits = read_split(table, settings, self._targets, like) if self._has_split else unused
        _, self._extras, _ = column_features(table, table.names, settings, like.extras)

    def read(self, rows: np.ndarray) -> Reading:
        table, valid, like = self._table.take(rows), self._valid[rows], self._like
        reasons = ["" if ok else why_invalid(table.cell(self._smiles, row).strip()) for row, ok in enumerate(valid)]
        graph = None
        if valid.any():
            (kept,), places = np.nonzero(valid), self._places[rows[valid]]
            molecules, _ = parse_column(table, self._smiles, self._settings, like)
            _, _, features = molecules.features(like)
            for name, counts in molecules.atoms.unseen.items():
                self._unseen[name] += counts
            labels = Labels(like, np.asarray(molecules.atoms.offsets), self._targets[places], self._splits[:, places])
            ids = [table.text(name).to_numpy()[kept] for name in table.found(like.id_column)]
            names, extras = identifiers(len(kept), *ids or [kept]), dense(self._extras[places]).astype(np.float64)
            graph = molecule_graph(molecules, labels, features, names, extras)
        return Reading(graph, table, np.where(valid, np.cumsum(valid) - 1, -1), self._has_split, reasons)

    def warn_of_unseen_atoms(self) -> None:
        """Once, for all that was read."""
        for name, counts in self._unseen.items():
            warn_of_unseen(name, counts, "atom")
