"""Many graphs, from a table of SMILES. Atoms are nodes and bonds are edges."""

import logging
from collections import defaultdict

import numpy as np
from rdkit import rdBase
from tqdm import tqdm

from glaudio.errors import GLAudioError, listing
from glaudio.graph.columns import textual_columns, warn_of_unseen
from glaudio.graph.features import Features
from glaudio.graph.graph import Graph, identifiers
from glaudio.graph.labels import Labels
from glaudio.graph.schema import Schema
from glaudio.graph.splits import UNUSED
from glaudio.settings import DataSettings
from glaudio.sources.atoms import Molecules
from glaudio.sources.features import extra_features, require_kinds_used
from glaudio.sources.labelling import announce_roles, read_split, read_targets, split_columns, with_all_targets
from glaudio.sources.molecule_table import molecule_table
from glaudio.sources.scaffolds import scaffold_split
from glaudio.sources.smiles import LIMITS
from glaudio.tables.table import Table

log = logging.getLogger(__name__)


def from_molecules(settings: DataSettings, like: Schema | None) -> Graph:
    table, smiles = molecule_table(settings, like)
    remembered = table.find(like.id_column) if like and like.id_column else None
    id_column = table.require(settings.id_column, "identifier") if settings.id_column else remembered
    settings = settings if like else with_all_targets(table, settings, [smiles, id_column])
    _require_effect(table, settings, like)
    read, valid = parse_column(table, smiles, settings, like)
    _report_invalid(table, smiles, valid, settings.skip_invalid)
    (kept,) = np.nonzero(valid)  # Nothing else is read from the rows that are left out.
    textual = textual_columns(table, settings, like.extras if like else ())
    table = table.take(kept).with_text([smiles, id_column, *textual])
    names = identifiers(len(table), kept if id_column is None else table.identifiers(id_column).to_numpy())
    targets, fields = read_targets(table, settings, like)
    target_names = table.found(*fields.get("targets", ()))
    rest = table.without(*target_names)
    extras, values, used = extra_features(
        table, {smiles, id_column, *target_names, *split_columns(rest)}, settings, like
    )

    columns, edge_columns, features = read.features(like)
    for name, unseen in read.atoms.unseen.items():
        warn_of_unseen(name, unseen, "atom")
    fields |= {"id_column": id_column, "smiles_column": smiles} if table.has_header else {}
    fields |= {"columns": columns, "edge_columns": edge_columns, "extras": extras}
    schema = Schema(
        level="graph", source="molecules", descriptors=read.describe.names if read.describe else (), **fields
    )
    if read.scaffolds:
        splits = scaffold_split(read.scaffolds, targets, settings)
    else:
        splits = read_split(rest, settings, targets, schema)
    roles = {"molecules": [smiles], "identifier": table.found(id_column), "target": target_names, "extra": used}
    ordering = table.found(settings.time_column) if settings.new_split else split_columns(rest)
    announce_roles(table, roles | {"split": ordering})
    _warn_of_leaks(table, read.spellings, splits[0])
    labels = Labels(schema, np.asarray(read.atoms.offsets), targets, splits)
    return molecule_graph(read, labels, features, names, values)


def parse_column(
    table: Table, smiles: str, settings: DataSettings, like: Schema | None
) -> tuple[Molecules, np.ndarray]:
    """The valid molecules, and a mask of their rows."""
    read = Molecules(settings, like)
    with rdBase.BlockLogs():
        texts = tqdm(table.text(smiles).to_pylist(), "molecules", leave=False, disable=None, delay=1)
        return read, np.array([read.add(text.strip()) for text in texts])


def molecule_graph(read: Molecules, labels: Labels, features: Features, names: np.ndarray, extras: np.ndarray) -> Graph:
    offsets, bonds = labels.offsets, np.asarray(read.atoms.bonds).reshape(-1, 2)
    sizes = np.diff(offsets)
    positions = np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)
    node_ids = np.repeat(names + ":", sizes) + positions.astype(names.dtype)
    values = np.hstack([extras, read.described]) if read.describe else extras
    topology = bonds, np.ones(len(bonds)), features, node_ids, names
    return Graph(labels.schema, offsets, labels.targets, labels.splits, *topology, values if values.shape[1] else None)


def _require_effect(table: Table, settings: DataSettings, like: Schema | None) -> None:
    """Also finds a misspelled column before the molecules are parsed."""
    if like:
        read = table.found(*like.targets, *(column.name for column in like.extras))
    else:
        read = table.require_all(settings.target, "target") + table.require_all(settings.extra, "--extra")
    require_kinds_used(settings, (table, read))
    if not (settings.extra or (like and like.extras)):
        settings.forbid(["fill_missing"], "to molecules without an --extra")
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
