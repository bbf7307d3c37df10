"""Many graphs, from a table of SMILES. Atoms are nodes and bonds are edges."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from rdkit import Chem, rdBase
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles
from tqdm import tqdm

from glaudio.errors import GLAudioError, listing
from glaudio.graph.features import one_hot
from glaudio.graph.graph import Graph, identifiers
from glaudio.graph.schema import Column, Schema
from glaudio.graph.splits import TEST, TRAIN, UNUSED, VAL
from glaudio.settings import DataSettings
from glaudio.sources.columns import category_codes
from glaudio.sources.table import Table, plain
from glaudio.sources.targets import read_split, read_targets

log = logging.getLogger(__name__)

LONGEST_SMILES = 20_000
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


def parse(smiles: str) -> Any:
    """The molecule, or ``None``. Text after a space is an error, where RDKit would take it for a name."""
    options = Chem.SmilesParserParams()
    options.parseName = False
    return Chem.MolFromSmiles(smiles, options) if 0 < len(smiles) <= LONGEST_SMILES and smiles.isascii() else None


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


def from_molecules(path: Path, settings: DataSettings, like: Schema | None) -> Graph:
    with rdBase.BlockLogs():
        table, smiles = _smiles_table(Table.read(path, settings), settings, like)
        remembered = table.find(like.id_column) if like and like.id_column else None
        id_column = table.require(settings.id_column, "identifier") if settings.id_column else remembered
        names = identifiers(len(table), None if id_column is None else table.identifiers(id_column).to_numpy())
        targets, fields = read_targets(table, settings, like)
        atoms, valid, canonical, scaffolds = Atoms(), np.zeros(len(table), bool), [], []
        for row, text in enumerate(tqdm(table.text(smiles).to_pylist(), "molecules", leave=False, disable=None)):
            if (molecule := parse(text.strip())) is not None and molecule.GetNumAtoms():
                valid[row] = True
                atoms.add(molecule)
                canonical.append(Chem.MolToSmiles(molecule))
                if settings.split == "scaffold":
                    scaffolds.append(MurckoScaffoldSmiles(mol=molecule))
    _report_invalid(table, smiles, valid, settings.skip_invalid)
    table, targets, names = table.take(np.flatnonzero(valid)), targets[valid], names[valid]

    columns, features = atoms.features(like)
    header = {"id_column": id_column, "smiles_column": smiles} if table.has_header else {}
    schema = Schema(level="graph", source="molecules", columns=columns, **header, **fields)
    splits = _scaffold_split(scaffolds, targets) if scaffolds else read_split(table, settings, targets, schema)
    _warn_of_leaks(table, canonical, splits[0])
    offsets, bonds = np.asarray(atoms.offsets), np.asarray(atoms.bonds).reshape(-1, 2)
    sizes = np.diff(offsets)
    positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)
    node_ids = np.repeat(names + ":", sizes) + positions.astype(names.dtype)
    return Graph(schema, offsets, targets, splits, bonds, np.ones(len(bonds)), features, node_ids, names)


def _smiles_table(table: Table, settings: DataSettings, like: Schema | None) -> tuple[Table, str]:
    """The table under its header, and the name of its SMILES column."""
    wanted = {name.casefold() for name in (*settings.target, settings.smiles_column) if name and not name.isdigit()}

    def is_known(names: list[str]) -> bool:
        is_named = any(
            name.casefold() in wanted or (plain(name).endswith("smiles") and len(name.split()) < 3) for name in names
        )
        return is_named and (len(names) > 1 or plain(names[0]).endswith("smiles") or names[0].casefold() in wanted)

    def has_header(table: Table) -> bool:
        return table.has_text_over_numbers(table.names) or not any(map(parse, table.row(0)))

    table = table.headed(None, is_known, has_header)
    if not len(table):
        raise GLAudioError(f"{table.path} has a header and no molecules. Check that it is the right file.")
    if settings.smiles_column:
        return table, table.require(settings.smiles_column, "SMILES")
    if name := table.find((like and like.smiles_column) or "smiles") or table.find("smiles"):
        return table, name
    choices = [name for name in table.names if "smiles" in plain(name)] or [
        name for name in table.names if np.mean([bool(parse(text)) for text in table.text(name)[:50].to_pylist()]) > 0.5
    ]
    if len(choices) != 1:
        found = f"several columns of SMILES ({listing(choices)})" if choices else "no column that looks like SMILES"
        raise GLAudioError(f"{table.path} has {found}. Name one with --smiles-column.")
    return table, choices[0]


def _report_invalid(table: Table, smiles: str, valid: np.ndarray, skips: bool) -> None:
    if valid.all():
        return
    (bad,) = np.nonzero(~valid)
    report = (
        f"{len(bad):,} SMILES in column {smiles!r} of {table.path} do not parse "
        f"(or pass {LONGEST_SMILES:,} characters), such as {table.cell(smiles, bad[0])[:40]!r}: "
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


def _warn_of_leaks(table: Table, canonical: list[str], codes: np.ndarray) -> None:
    copies = defaultdict(list)
    for row in np.flatnonzero(codes != UNUSED):
        copies[canonical[row]].append(row)
    leaks = ["=".join(map(str, table.rows[rows][:4])) for rows in copies.values() if len(set(codes[rows])) > 1]
    if leaks:
        log.warning(
            f"{len(leaks):,} molecules have duplicates across splits, which flatters the scores: "
            f"rows {listing(leaks, 3)}."
        )
