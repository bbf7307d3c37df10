"""The data sets, each with nothing but its columns' roles."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import glaudio
from glaudio.graph.graph import Graph

RAW = Path("data/raw")
SPLIT_NAMES = np.array(["unused", "train", "val", "test"])
TOX21 = [
    *("NR-AR", "NR-AR-LBD", "NR-AhR", "NR-Aromatase", "NR-ER", "NR-ER-LBD", "NR-PPAR-gamma"),
    *("SR-ARE", "SR-ATAD5", "SR-HSE", "SR-MMP", "SR-p53"),
]


@dataclass(frozen=True)
class Case:
    name: str
    roles: dict[str, Any] = field(hash=False)
    """Arguments of `glaudio.prepare`."""
    minutes: float | None = None
    """For `fit`, in place of its default."""

    def graph(self, **more: Any) -> Graph:
        """It holds the split that every entrant gets: the table's own or, failing that, a random one with seed 0."""
        return glaudio.prepare(**self.roles | more)

    def molecules(self, graph: Graph) -> pd.DataFrame:
        """The columns ``smiles`` and ``split``, and the targets, of the graph's molecules."""
        rows = pd.read_csv(self.roles["molecules"]).iloc[graph.graph_ids.astype(int)]
        table = pd.DataFrame(graph.targets, columns=graph.schema.targets)
        return table.assign(smiles=rows["smiles"].to_numpy(), split=SPLIT_NAMES[graph.splits[0]])


def _assay(name: str) -> Case:
    return Case(name, {"molecules": RAW / f"molecules/assays/{name}.csv", "target": "y"}, minutes=1)


def _table(name: str, suffix: str, **roles: Any) -> Case:
    return Case(name, {role: RAW / f"tables/{name}/{role}{suffix}" for role in ("edges", "nodes")} | roles)


MOLECULES = [
    *map(_assay, ("herg", "chembl2034", "caco2", "bbb", "ppbr", "hlm")),
    Case("tox21", {"molecules": RAW / "molecules/tox21.csv", "target": TOX21, "skip_invalid": True}, minutes=3),
]
TABLES = [
    _table("counties", ".csv", target="margin"),
    _table("twitch", ".csv.gz", target="mature"),
    _table("pasadena", ".csv.gz", target="decile"),
    _table("wordnet", ".csv.gz", target="field", text="words"),
]
FAMILIAR = [
    *(Case(name, {"dataset": name}) for name in ("cora", "wisconsin", "minesweeper")),
    Case(
        "delaney",
        {
            "molecules": RAW / "molecules/delaney-processed.csv",
            "target": "measured log solubility in mols per litre",
        },
    ),
]
CASES = {case.name: case for case in (*MOLECULES, *TABLES, *FAMILIAR)}
