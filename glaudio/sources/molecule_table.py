"""A file of molecules as a table under its header, and the column that holds their SMILES."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from rdkit import Chem, rdBase

from glaudio.errors import GLAudioError, ambiguity
from glaudio.graph.schema import Schema
from glaudio.settings import DataSettings
from glaudio.sources.smiles import is_within_limits, looks_like_smiles, parse
from glaudio.tables import formats, numerals
from glaudio.tables.cells import Cells, table_of
from glaudio.tables.formats import Input, opened, read_table, require_effect
from glaudio.tables.header import Evidence, has_text_over_numbers, headed
from glaudio.tables.table import Margin, Table, plain
from glaudio.tables.text import numbered_lines, reading
from glaudio.tables.typed import from_records

SAMPLE_ROWS = 50
STRUCTURE = "structure"
"""The column that an SDF file's molecules are put in."""
HEADINGS = ("structure", "molecule", "mol", "compound", "drug", "ligand", "smi", "smile", "canonical")
SMI_LINE = re.compile(r"(\S+(?: \|[^|]*\|)?)(?:\s+(.*))?", re.DOTALL)


def molecule_table(settings: DataSettings, like: Schema | None) -> tuple[Table, str]:
    with rdBase.BlockLogs():
        return _molecule_table(settings, like)


def _molecule_table(settings: DataSettings, like: Schema | None) -> tuple[Table, str]:
    with opened(settings.molecules, "molecules") as source:
        if source.format is formats.SDF:
            settings.forbid(["smiles_column"], "to an SDF file")
            table = _read_sdf(source, settings)
        elif source.format is formats.SMI and not settings.separator:
            table = _read_smi(source, settings)
        else:
            table = read_table(source, "molecules", settings)
    require_effect(settings, {"molecules": source}, [table])
    if table.has_header:
        settings.forbid(["molecule_header"], f"to {table.origin}, whose columns have names")
    table = headed(MoleculeEvidence(table, settings, source.format is formats.SMI), settings.molecule_header)
    if not len(table):
        raise GLAudioError(f"{table.origin} has a header and no molecules. Check that it is the right file.")
    if source.format is formats.SDF or (
        source.format is formats.SMI and not (table.has_header or settings.smiles_column)
    ):
        return table, table.names[0]
    return table, _smiles_column(table, settings, like)


def _smiles_column(table: Table, settings: DataSettings, like: Schema | None) -> str:
    if settings.smiles_column:
        return table.require(settings.smiles_column, "SMILES")
    if name := table.find((like and like.smiles_column) or "smiles") or table.find("smiles"):
        return name
    choices = [name for name in table.names if "smiles" in plain(name)] or _with_molecules(table, 0)
    if len(choices) > 1:
        raise ambiguity(
            f"The molecules in {table.origin}", [f"the column {name!r}" for name in choices[:5]], "--smiles-column"
        )
    if not choices:
        raise GLAudioError(f"{table.origin} has no column that looks like SMILES. Name one with --smiles-column.")
    return choices[0]


def _with_molecules(table: Table, start: int) -> list[str]:
    """The columns in which half of the first cells parse, or more."""
    samples = {
        name: list(filter(None, table.text(name)[start : start + SAMPLE_ROWS].to_pylist())) for name in table.names
    }
    shares = {
        name: np.mean([parse(cell.strip()) is not None for cell in cells]) for name, cells in samples.items() if cells
    }
    return [name for name, share in shares.items() if share > 0.5] or [
        name for name, share in shares.items() if share == 0.5
    ]


class MoleculeEvidence(Evidence):
    item = "a molecule"

    def __init__(self, table: Table, settings: DataSettings, is_smi: bool) -> None:
        super().__init__(table)
        named = (*settings.target, settings.smiles_column, settings.id_column)
        self.wanted, self.is_smi = {name.casefold() for name in named if name and not name.isdigit()}, is_smi

    @cached_property
    def _columns(self) -> list[str]:
        return self.table.names[:1] if self.is_smi else _with_molecules(self.table, 1) or self.table.names

    def knows(self, names: list[str]) -> bool:
        if len(names) == 1:
            return plain(names[0]).endswith("smiles") or names[0].casefold() in self.wanted
        return any(
            name.casefold() in self.wanted or (plain(name).endswith("smiles") and len(name.split()) < 3)
            for name in names
        )

    def is_data(self, index: int) -> bool:
        return all(looks_like_smiles(self.table.cell(name, index)) for name in self._columns)

    def first_is_header(self) -> bool | None:
        table, row = self.table, self.table.row(0)
        if self.is_data(0) or (len(table) == 1 and any(map(parse, row))):
            return False
        if has_text_over_numbers(table, table.names) or not row[0] or any(plain(cell) in HEADINGS for cell in row):
            return True
        if any("smiles" in plain(cell) and len(cell.split()) > 2 for cell in row):
            return True
        return False if self.is_smi or any(map(numerals.is_number, row)) else None


def _read_smi(source: Input, settings: DataSettings) -> Table:
    """Each line is a SMILES and then a name, which may hold spaces, or else further columns."""
    lines = dict(numbered_lines(source.contents, source.origin, settings.encoding))
    if not lines or all(re.search("[,;]", line.split()[0]) for line in lines.values()):
        return read_table(replace(source, format=formats.TEXT), "molecules", settings)
    parts = [found.groups("") for line in lines.values() if (found := SMI_LINE.fullmatch(line))]
    if all("\t" in line or not rest for line, (_, rest) in zip(lines.values(), parts, strict=True)):
        rows = [[cell.strip() for cell in line.split("\t")] for line in lines.values()]
    else:
        is_even = len({len(rest.split()) for _, rest in parts}) == 1
        rows = [[smiles, *(rest.split() if is_even else [rest])] for smiles, rest in parts]
    width = max(map(len, rows))
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    return replace(table_of(Cells.of(rows, list(lines)), source.origin, Margin()), decimal=settings.decimal)


def _read_sdf(source: Input, settings: DataSettings) -> Table:
    """A row for each record: its molecule as a SMILES, its title as ``name``, and its fields."""
    with reading(source.contents, source.origin, settings.encoding) as stream:
        supplier = Chem.SDMolSupplier()
        supplier.SetData(stream.read(), sanitize=False, removeHs=False)
    smiles, records = [], []
    for molecule in supplier:
        fields = {} if molecule is None else {name: molecule.GetProp(name).strip() for name in molecule.GetPropNames()}
        if molecule is not None and "name" not in map(str.casefold, fields):
            fields = {"name": molecule.GetProp("_Name").strip()} | fields
        records.append(fields)
        smiles.append(_as_smiles(molecule))
    if not records:
        raise GLAudioError(f"{source.origin} has no molecules. Check that it is the right file.")
    table = from_records(records, source.origin, **{STRUCTURE: pa.array(smiles, pa.string())})
    return replace(table, decimal=settings.decimal)


def _as_smiles(molecule: Any) -> str:
    """Nothing, if it is invalid."""
    if not is_within_limits(molecule) or Chem.SanitizeMol(molecule, catchErrors=True):
        return ""
    return str(Chem.MolToSmiles(molecule, canonical=False))
