"""Molecules as they are parsed, boiled down to arrays."""

from array import array
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from rdkit import Chem

from glaudio.graph.columns import codes_and_unseen
from glaudio.graph.features import Features, one_hot
from glaudio.graph.folding import with_folded_edges
from glaudio.graph.schema import Column, Schema
from glaudio.settings import DataSettings
from glaudio.sources.bonds import CHIRALITY, Bonds
from glaudio.sources.descriptors import Describer
from glaudio.sources.scaffolds import SCAFFOLD_SPLITS
from glaudio.sources.smiles import canonical, largest_fragment, parse, scaffold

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
    """Atoms with equal attributes share a kind."""

    def __init__(self) -> None:
        self.kinds: dict[tuple[object, ...], int] = {}
        self.kind_of, self.bonds, self.offsets = array("q"), array("q"), array("q", [0])
        self.unseen: dict[str, Counter[str]] = {}
        """For each attribute, the values that `features` found no channel for."""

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
            codes, self.unseen[name] = codes_and_unseen(texts, column.categories)
            blocks.append(one_hot(codes, column.width))
        return tuple(columns), sp.hstack(blocks, format="csr")


class Molecules:
    """All that is kept of each valid molecule, in order."""

    def __init__(self, settings: DataSettings, like: Schema | None) -> None:
        self.atoms = Atoms()
        self.bonds = Bonds() if settings.bonds or (like and like.edge_columns) else None
        known = like.descriptors if like else ()
        self.describe = Describer(known) if settings.descriptors or known else None
        self._split = settings.split
        self.spellings: list[str] = []
        self.scaffolds: list[str] = []
        self.described: list[np.ndarray] = []

    def add(self, smiles: str) -> bool:
        """Whether it was valid."""
        if (molecule := parse(smiles)) is None:
            return False
        self.atoms.add(molecule)
        self.spellings.append(canonical(molecule))
        if self.bonds:
            self.bonds.add(molecule)
        if self._split in SCAFFOLD_SPLITS:
            self.scaffolds.append(scaffold(molecule if self._split == "scaffold" else largest_fragment(molecule)))
        if self.describe:
            self.described.append(self.describe(molecule))
        return True

    def features(self, like: Schema | None) -> tuple[tuple[Column, ...], tuple[Column, ...], Features]:
        """The atoms' columns, the bonds' columns, and the channels of both."""
        columns, features = self.atoms.features(like)
        if self.bonds is None:
            return columns, (), features
        own, (pairs, carried) = sp.hstack([features, self.bonds.chirality()], format="csr"), self.bonds.carried()
        folded = with_folded_edges(own, pairs, carried, directed=False, counts_repeats=True)
        return (*columns, CHIRALITY), tuple(carried.columns), folded
