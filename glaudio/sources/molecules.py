"""Many graphs, from a table of SMILES. Atoms are nodes and bonds are edges."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from rdkit import Chem, rdBase
from tqdm import tqdm

from glaudio.errors import GLAudioError, listing
from glaudio.graph.columns import category_codes
from glaudio.graph.features import one_hot
from glaudio.graph.graph import Graph, identifiers
from glaudio.graph.schema import Column, Schema
from glaudio.graph.splits import TEST, TRAIN, UNUSED, VAL
from glaudio.settings import DataSettings
from glaudio.sources.labelling import announce_roles, read_split, read_targets, split_columns
from glaudio.sources.molecule_table import molecule_table
from glaudio.sources.smiles import LIMITS, canonical, parse, scaffold
from glaudio.tables.table import Table

log = logging.getLogger(__name__)

ATTRIBUTES: dict[str, Callable[[Any], object]] = {
    "element": Chem.Atom.GetSymbol,
    "degree": Chem.Atom.GetDegree,
    "hydrogens": Chem.Atom.GetTotalNumHs,
    "charge": Chem.Atom.GetFormalCharge,
    "aromatic": Chem.Atom.GetIsAromatic,
    "hybridisation": Chem.Atom.GetHybridization,
    "ring": Chem.Atom.IsInRing,
}
FLAGS = ("aromatic", "ring")


class Atoms:
    """Molecules as they are read, boiled down to arrays. Atoms with equal attributes share a kind."""

    def __init__(self) -> None:
        self.kinds: dict[tuple[object, ...], int] = {}
        self.kind_of, self.bonds, self.offsets = array("q"), array("q"), array("q", [0])

    def add(self, molecule: Any) -> None:
        start, readers = self.offsets[-1], ATTRIBUTES.values()
        for index in range(molecule.GetNumAtoms()):
            atom = molecule.GetAtomWithIdx(index)
            self.kind_of.append(self.kinds.setdefault(tuple([read(atom) for read in readers]), len(self.kinds)))
            for other in sorted(map(Chem.Atom.GetIdx, atom.GetNeighbors())):
                if other > index:
                    self.bonds.extend((start + index, start + other))
        self.offsets.append(start + molecule.GetNumAtoms())

    def features(self, like: Schema | None) -> tuple[tuple[Column, ...], sp.csr_array]:
        columns, blocks, kind_of = [], [], np.asarray(self.kind_of)
        for i, (name, values) in enumerate(zip(ATTRIBUTES, zip(*self.kinds, strict=True), strict=True)):
            if name in FLAGS:
                columns.append(Column(name=name))
                blocks.append(one_hot(np.array(values, int)[kind_of] - 1, 1))
                continue
            found = Column(name=name, kind="category", categories=tuple(sorted(set(map(str, values)))))
            columns.append(column := like.columns[i] if like else found)
            texts = pa.array(map(str, values), pa.string()).take(kind_of)
            blocks.append(one_hot(category_codes(texts, column.categories, name), column.width))
        return tuple(columns), sp.hstack(blocks, format="csr")


def from_molecules(settings: DataSettings, like: Schema | None) -> Graph:
    with rdBase.BlockLogs():
        table, smiles = molecule_table(settings, like)
        remembered = table.find(like.id_column) if like and like.id_column else None
        id_column = table.require(settings.id_column, "identifier") if settings.id_column else remembered
        _require_effect(table, settings, like)
        atoms, valid, spellings, scaffolds = Atoms(), np.zeros(len(table), bool), [], []
        for row, text in enumerate(tqdm(table.text(smiles).to_pylist(), "molecules", leave=False, disable=None)):
            if (molecule := parse(text.strip())) is not None:
                valid[row] = True
                atoms.add(molecule)
                spellings.append(canonical(molecule))
                if settings.split == "scaffold":
                    scaffolds.append(scaffold(molecule))
    _report_invalid(table, smiles, valid, settings.skip_invalid)
    (kept,) = np.nonzero(valid)  # Nothing else is read from the rows that are left out.
    table = table.take(kept).with_text([smiles, id_column, *map(table.find, settings.categorical)])
    names = identifiers(len(table), kept if id_column is None else table.identifiers(id_column).to_numpy())
    targets, fields = read_targets(table, settings, like)
    target_names = [name for target in fields.get("targets", ()) if (name := table.find(target))]

    columns, features = atoms.features(like)
    header = {"id_column": id_column, "smiles_column": smiles} if table.has_header else {}
    schema = Schema(level="graph", source="molecules", columns=columns, **header, **fields)
    rest = table.without(*target_names)
    splits = _scaffold_split(scaffolds, targets) if scaffolds else read_split(rest, settings, targets, schema)
    roles = {"molecules": [smiles], "identifier": [id_column] if id_column else [], "target": target_names}
    announce_roles(table, roles | {"split": [] if settings.split else split_columns(rest)})
    _warn_of_leaks(table, spellings, splits[0])
    offsets, bonds = np.asarray(atoms.offsets), np.asarray(atoms.bonds).reshape(-1, 2)
    sizes = np.diff(offsets)
    positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)
    node_ids = np.repeat(names + ":", sizes) + positions.astype(names.dtype)
    return Graph(schema, offsets, targets, splits, bonds, np.ones(len(bonds)), features, node_ids, names)


def _require_effect(table: Table, settings: DataSettings, like: Schema | None) -> None:
    """Also finds a misspelled target before the molecules are parsed."""
    targets = [table.find(name) for name in like.targets] if like else table.require_all(settings.target, "target")
    if others := [name for name in table.require_all(settings.categorical, "--categorical") if name not in targets]:
        raise GLAudioError(f"--categorical does not apply to {others[0]!r}, which is not a target. Leave it out.")
    if settings.split == "scaffold":
        settings.forbid(["split_seed"], "to a scaffold split, which is not random")


def _report_invalid(table: Table, smiles: str, valid: np.ndarray, skips: bool) -> None:
    if valid.all():
        return
    (bad,) = np.nonzero(~valid)
    report = (
        f"{len(bad):,} SMILES in column {smiles!r} of {table.origin} do not parse "
        f"(or pass {LIMITS}), such as {table.cell(smiles, bad[0])[:40]!r}: "
        f"row {listing(table.rows[bad].tolist(), 10)}."
    )
    if not skips or not valid.any():
        raise GLAudioError(f"{report} Correct them{', or pass --skip-invalid' if valid.any() else ''}.")
    log.warning(f"{report} They are left out.")


def _scaffold_split(scaffolds: list[str], targets: np.ndarray) -> np.ndarray:
    """80/10/10 by Bemis-Murcko scaffold. The commonest scaffolds train, so the rarest are tested."""
    labelled = np.flatnonzero(~np.isnan(targets).all(axis=1))
    groups = defaultdict(list)
    for row in labelled:
        groups[scaffolds[row]].append(row)
    splits, room = (
        np.zeros((1, len(targets)), np.int8),
        {TRAIN: 0.8 * len(labelled), VAL: 0.1 * len(labelled), TEST: np.inf},
    )
    for rank, rows in enumerate(sorted(groups.values(), key=len, reverse=True)):
        code = next(code for code in room if len(rows) <= room[code] or not rank)
        splits[0, rows] = code
        room[code] -= len(rows)
    log.info(f"Made a scaffold split from {len(groups):,} scaffolds.")
    return splits


def _warn_of_leaks(table: Table, spellings: list[str], codes: np.ndarray) -> None:
    copies = defaultdict(list)
    for row in np.flatnonzero(codes != UNUSED):
        copies[spellings[row]].append(row)
    leaks = ["=".join(map(str, table.rows[rows][:4])) for rows in copies.values() if len(set(codes[rows])) > 1]
    if leaks:
        log.warning(
            f"{len(leaks):,} molecules have duplicates across splits, which flatters the scores: "
            f"rows {listing(leaks, 3)}."
        )
