"""From a SMILES to an RDKit molecule, within limits."""

import re
from typing import Any

from rdkit import Chem, rdBase
from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

LONGEST = 20_000
MOST_RINGS = 1000
MOST_FUSED_RINGS, MOST_FUSED_ATOMS = 200, 3000
"""RDKit's search for rings takes a time that grows steeply with the size of a system of them."""
LIMITS = "the limits on length or on fused rings"
LARGE = 1000
"""Atoms. Ordering them takes RDKit a time that grows with their square, and finding a scaffold with their cube."""
ONE_SMILES = re.compile(r"[!-~]+( \|[ -~]*\|)?")
"""Printable ASCII, with a space only before a CXSMILES block. RDKit would stop at any other, or at a line's end."""
TOKENS = re.compile(r"(\[[^\[\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*\d%()=#$:/\\.@+-])+( \|.*\|)?")


def parse(smiles: str) -> Any:
    """The molecule, or ``None`` if it is invalid, empty or past the limits."""
    if len(smiles) > LONGEST or not ONE_SMILES.fullmatch(smiles):
        return None
    options = Chem.SmilesParserParams()
    options.parseName = False
    if len(smiles) > 2 * MOST_FUSED_RINGS:  # A ring takes two digits, so a shorter one cannot have too many.
        options.sanitize = options.removeHs = False
        if not is_within_limits(Chem.MolFromSmiles(smiles, options)):
            return None
        options.sanitize = options.removeHs = True
    molecule = Chem.MolFromSmiles(smiles, options)
    return molecule if molecule is not None and molecule.GetNumAtoms() else None


def why_invalid(smiles: str) -> str:
    """Why `parse` gives no molecule."""
    if not smiles:
        return "The SMILES is empty."
    if len(smiles) > LONGEST:
        return f"The SMILES is longer than {LONGEST:,} characters."
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles, sanitize=False) if ONE_SMILES.fullmatch(smiles) else None
        if molecule is not None and not is_within_limits(molecule):
            return f"The molecule passes {LIMITS}."
        problems = () if molecule is None else Chem.DetectChemistryProblems(molecule)
    return f"Invalid molecule: {' '.join(problems[0].Message().split())}" if problems else "The SMILES does not parse."


def looks_like_smiles(text: str) -> bool:
    """Whether it is spelled as one, valid or not. Few words are."""
    return len(text) > LONGEST or bool(TOKENS.fullmatch(text) and re.search("[A-Za-z]", text))


def is_within_limits(molecule: Any) -> bool:
    """For a molecule that has not been sanitised, and whose rings RDKit has not looked for."""
    if molecule is None or molecule.GetNumAtoms() > LONGEST:
        return False
    atoms = molecule.GetNumAtoms()
    rings = molecule.GetNumBonds() - atoms + len(Chem.GetMolFrags(molecule))
    if rings > MOST_RINGS:
        return False
    if rings <= MOST_FUSED_RINGS and atoms <= MOST_FUSED_ATOMS:
        return True
    import networkx as nx

    bonds = nx.Graph((a.GetIdx(), b.GetIdx()) for a in molecule.GetAtoms() for b in a.GetNeighbors())
    systems = map(nx.Graph, nx.biconnected_component_edges(bonds))
    return all(len(s) <= MOST_FUSED_ATOMS and s.number_of_edges() - len(s) < MOST_FUSED_RINGS for s in systems)


def canonical(molecule: Any) -> str:
    """A text that equal molecules share. Past `LARGE`, only those that were written alike do."""
    return str(Chem.MolToSmiles(molecule, canonical=molecule.GetNumAtoms() <= LARGE))


def scaffold(molecule: Any) -> str:
    """The Bemis-Murcko scaffold. A molecule past `LARGE` is its own."""
    return canonical(molecule) if molecule.GetNumAtoms() > LARGE else str(MurckoScaffoldSmiles(mol=molecule))


def largest_fragment(molecule: Any) -> Any:
    """A salt or a solvent would otherwise be part of the scaffold."""
    fragments = Chem.GetMolFrags(molecule, asMols=True) if molecule.GetNumAtoms() <= LARGE else [molecule]
    return max(fragments, key=lambda fragment: (fragment.GetNumAtoms(), canonical(fragment)))
