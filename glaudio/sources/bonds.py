"""What a molecule's bonds and chiral atoms say, for ``--bonds``."""

from array import array
from typing import Any

import numpy as np
import scipy.sparse as sp
from rdkit import Chem

from glaudio.graph.features import one_hot
from glaudio.graph.folding import EdgeValues
from glaudio.graph.schema import Column

BOND_COLUMNS = (
    Column(name="order", kind="category", categories=("single", "double", "triple", "aromatic")),
    Column(name="conjugated", kind="category", categories=("yes",)),
    Column(name="ring", kind="category", categories=("yes",)),
    Column(name="stereo", kind="category", categories=("E", "Z")),
)
CHIRALITY = Column(name="chirality", kind="category", categories=("R", "S"))
ORDERS = {Chem.BondType.SINGLE: 0, Chem.BondType.DOUBLE: 1, Chem.BondType.TRIPLE: 2, Chem.BondType.AROMATIC: 3}
STEREO = {Chem.BondStereo.STEREOE: 0, Chem.BondStereo.STEREOZ: 1}
HANDS = {"R": 0, "S": 1}
"""By the CIP rules, which unlike a SMILES's own marks do not depend on how it is written."""


class Bonds:
    """Molecules as they are read, boiled down to each bond's and atom's codes. -1 is none of the categories."""

    def __init__(self) -> None:
        self.ends, self.codes, self.hands = array("q"), array("b"), array("b")

    def add(self, molecule: Any) -> None:
        start = len(self.hands)
        for index in range(molecule.GetNumAtoms()):
            atom = molecule.GetAtomWithIdx(index)
            self.hands.append(HANDS.get(atom.GetProp("_CIPCode"), -1) if atom.HasProp("_CIPCode") else -1)
            for bond in atom.GetBonds():
                if bond.GetBeginAtomIdx() == index:
                    self.ends.extend((start + index, start + bond.GetEndAtomIdx()))
                    order, stereo = ORDERS.get(bond.GetBondType(), -1), STEREO.get(bond.GetStereo(), -1)
                    self.codes.extend((order, bond.GetIsConjugated() - 1, bond.IsInRing() - 1, stereo))

    def chirality(self) -> sp.csr_array:
        return one_hot(np.asarray(self.hands), CHIRALITY.width)

    def carried(self) -> tuple[np.ndarray, EdgeValues]:
        codes = np.asarray(self.codes).reshape(-1, len(BOND_COLUMNS))
        blocks = [one_hot(codes[:, i], column.width) for i, column in enumerate(BOND_COLUMNS)]
        return np.asarray(self.ends).reshape(-1, 2), EdgeValues(BOND_COLUMNS, sp.hstack(blocks, format="csr"))
