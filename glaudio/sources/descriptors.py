"""RDKit's descriptors and Morgan counts of a whole molecule, for ``--descriptors``."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from rdkit.Chem import Descriptors, rdFingerprintGenerator

from glaudio.graph.features import LARGEST
from glaudio.sources.smiles import LARGE

BITS, RADIUS = 1024, 2
MORGAN = tuple(f"morgan{bit}" for bit in range(BITS))
SLOW = ("qed",)
"""It takes a fifth of the time, and is a function of others."""


class Describer:
    def __init__(self, like: Sequence[str]) -> None:
        """A run's own names are kept, since RDKit's list changes between its releases."""
        functions = dict(Descriptors.descList)
        self.names = tuple(like) or (*(name for name in functions if name not in SLOW), *MORGAN)
        self._functions = [functions.get(name) for name in self.names[:-BITS]]
        self._morgan = rdFingerprintGenerator.GetMorganGenerator(radius=RADIUS, fpSize=BITS)

    def __call__(self, molecule: Any) -> np.ndarray:
        """A descriptor that fails or overflows is NaN, as all are for a molecule on which some would take minutes."""
        values = np.full(len(self._functions), np.nan)
        for i, function in enumerate(self._functions if molecule.GetNumAtoms() <= LARGE else ()):
            with suppress(ArithmeticError, ValueError, RuntimeError), np.errstate(all="ignore"):
                values[i] = function(molecule) if function else np.nan
        values[~(np.abs(values) <= LARGEST)] = np.nan
        return np.concatenate([values, self._morgan.GetCountFingerprintAsNumPy(molecule)], dtype=np.float32)
