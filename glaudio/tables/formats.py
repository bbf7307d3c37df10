"""What kind of file an input is, and the table in it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from glaudio.errors import GLAudioError
from glaudio.outputs import first_bytes
from glaudio.settings import DataSettings
from glaudio.spill import MEMORY, Space
from glaudio.tables import typed
from glaudio.tables.delimited import read_delimited
from glaudio.tables.folders import files_of, one_table
from glaudio.tables.packing import unpacked
from glaudio.tables.separator import MARKS
from glaudio.tables.sheets import read_sheet
from glaudio.tables.table import Table


class Format(NamedTuple):
    name: str
    signature: bytes | None = None
    """A pattern that the file's first bytes match."""
    suffixes: tuple[str, ...] = ()
    """For files that match no format's signature."""


_OPENING = rb"(?:\xef\xbb\xbf)?\s*"
_AFTER_COMMENTS = _OPENING + rb"(?:[#%/][^\n]*\n\s*)*"

FRAME = Format("a DataFrame")
FOLDER = Format("a folder of parts")
TEXT = Format("a text table")
PARQUET = Format("a Parquet file", rb"PAR1[\x00-\x1f]", (".parquet", ".pq"))
FEATHER = Format("an Arrow file", rb"ARROW1\0", (".feather", ".arrow"))
WORKBOOK = Format(
    "a workbook",
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(?:\[Content_Types\]|mimetype|_rels/|docProps/|xl/)",
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
MATRIX_MARKET = Format("a Matrix Market file", rb"(?i)%%?MatrixMarket", (".mtx",))
NPZ = Format("a SciPy matrix", rb"PK\x03\x04.{26}\w+\.npy", (".npz",))
GRAPHML = Format("a GraphML file", _OPENING + rb"(?:<[?!].*?)?<graphml\b", (".graphml",))
GEXF = Format("a GEXF file", _OPENING + rb"(?:<[?!].*?)?<gexf\b", (".gexf",))
GML = Format("a GML file", _AFTER_COMMENTS + rb"(?:(?:Creator|Version)\b[^\n]*\n\s*)*graph\s*\[\s", (".gml",))
SIF = Format("a SIF file", None, (".sif",))
SDF = Format("an SDF file", rb"(?:[^\n]*\n){3}[ \d]{6}[^\n]*V[23]000", (".sdf", ".sd", ".mol"))
SMI = Format("a SMILES file", None, (".smi", ".smiles", ".cxsmiles"))

READ = (PARQUET, FEATHER, WORKBOOK, MATRIX_MARKET, NPZ, GRAPHML, GEXF, GML, SIF, SDF, SMI)
UNREAD = (
    Format("an HDF5 file", rb"\x89HDF\r\n"),
    Format("a NumPy array", rb"\x93NUMPY"),
    Format("a pickle, which is never opened", rb"\x80[\x02-\x05]", (".pkl", ".pickle", ".gpickle")),
    Format("a torch file", None, (".pt", ".pth")),
    Format("a MATLAB file", rb"MATLAB \d"),
    Format("an R data file", rb"RDX\d\n|X\n\0\0", (".rds", ".rdata")),
    Format("an SQLite database", rb"SQLite format"),
    Format("an archive of several files", rb".{257}ustar|7z\xbc\xaf|Rar!\x1a"),
    Format("a PDF file", rb"%PDF-"),
    Format("a JSON file", _OPENING + rb'(?:\{\s*"[^"\n]*"\s*:|\[\s*[\[{])', (".json", ".jsonl", ".cyjs")),
    Format("an XML or HTML file", _OPENING + rb"(?i:<\?xml|<!doctype|<html)"),
    Format("a Pajek file", _AFTER_COMMENTS + rb"(?i:\*(?:network|vertices))\b"),
    Format("a Graphviz file", _AFTER_COMMENTS + rb"(?:strict\s+)?(?:di)?graph\b[^\n,;\t]*\s*\{\s", (".dot", ".gv")),
    Format("a DIMACS file", rb"(?:c\b[^\n]*\n)*p (?:edge|col|sp|max|min) +\d+ +\d+"),
    Format("a UCINET file", rb"(?i)dl[\s,]+n[rm]?\s*="),
    Format("a LEDA file", _AFTER_COMMENTS + rb"LEDA\.GRAPH"),
    Format("a GDF file", _OPENING + rb"nodedef>"),
    Format("an adjacency list", rb"#[^\n]*\n# GMT ", (".adjlist", ".metis")),
    Format("a graph6 file", rb">>(?:graph|sparse)6<<", (".g6", ".s6")),
    Format("an RDF file", _AFTER_COMMENTS + rb"@prefix ", (".ttl", ".nt", ".rdf")),
    Format("a Mol2 or PDB file", _AFTER_COMMENTS + rb"@<TRIPOS>", (".mol2", ".pdb")),
)


@dataclass(frozen=True)
class Input:
    origin: str
    """As messages name it."""
    format: Format
    contents: Any
    """The path of the unpacked file, or the DataFrame."""
    space: Space = MEMORY
    """Where its table is to lie."""


@contextmanager
def opened(source: Any, role: str, space: Space = MEMORY) -> Iterator[Input]:
    """``source`` is a path or a DataFrame, and ``role`` is edges, nodes or molecules."""
    if not isinstance(source, Path):
        if not (hasattr(source, "index") and hasattr(source, "columns")):
            raise GLAudioError(f"The {role} are a {type(source).__name__}. Pass a path or a pandas DataFrame.")
        yield Input(f"the DataFrame of {role}", FRAME, source, space)
        return
    if source.is_dir() and role != "features":
        yield Input(str(source), FOLDER, source, space)
        return
    if not source.is_file():
        raise GLAudioError(f"{source} does not exist, or is not a file. Check the name.")
    with unpacked(source) as (path, suffix):
        start, known = first_bytes(path), (*READ, *UNREAD)
        by_contents = (kind for kind in known if kind.signature and re.match(kind.signature, start, re.DOTALL))
        by_suffix = (kind for kind in known if suffix in kind.suffixes)
        yield Input(str(source), next(by_contents, None) or next(by_suffix, TEXT), path, space)


def read_table(source: Input, role: str, settings: DataSettings) -> Table:
    """The table in a file or DataFrame. That of a text file or a sheet has its header among the rows."""
    if source.format is FOLDER:
        table = one_table(_parts(source, role, settings), source.origin, source.space)
    else:
        table = _read_file(source, role, settings)
    if not len(table) or not table.columns:
        raise GLAudioError(f"{source.origin} has no rows. Check that it is the right file.")
    return replace(table, decimal=settings.decimal, space=source.space)


def _parts(folder: Input, role: str, settings: DataSettings) -> list[Table]:
    tables = []
    for path in files_of(folder.contents):
        with opened(path, role, folder.space) as part:
            tables.append(_read_file(part, role, settings))
    return [table for table in tables if len(table) and table.columns]


def _read_file(source: Input, role: str, settings: DataSettings) -> Table:
    if source.format is TEXT:
        return read_delimited(source.contents, source.origin, settings.encoding, settings.separator, source.space)
    if source.format is WORKBOOK:
        sheet = {"nodes": settings.node_sheet, "graphs": None}.get(role, settings.sheet)
        return read_sheet(source.contents, source.origin, sheet, role)
    if source.format is FRAME:
        return typed.from_frame(source.contents, source.origin)
    if source.format in (PARQUET, FEATHER):
        return typed.from_file(source.contents, source.origin, source.format is PARQUET, source.space)
    raise GLAudioError(
        f"{source.origin} is {source.format.name}, and --{role} does not read that format. Save it as CSV or Parquet."
    )


def require_effect(settings: DataSettings, sources: Mapping[str, Input], tables: Sequence[Table]) -> None:
    """Refuse the flags about files that none of these has a use for. ``sources`` are by role."""
    kinds = {role: source.format for role, source in sources.items()}
    if not {TEXT, FOLDER, SIF, SMI, SDF} & set(kinds.values()):
        settings.forbid(["encoding"], "where no input is a text file")
    if set(kinds.values()) <= {MATRIX_MARKET, NPZ, SIF}:
        settings.forbid(["decimal"], "where no input is a table")
    if settings.separator and MARKS[settings.separator] not in {table.separator for table in tables}:
        settings.forbid(["separator"], f"where no table has a {settings.separator} between its cells")
    if WORKBOOK not in (kinds.get("edges"), kinds.get("molecules")):
        settings.forbid(["sheet"], "unless --edges or --molecules is a workbook")
    if kinds.get("nodes") is not WORKBOOK:
        settings.forbid(["node_sheet"], "unless --nodes is a workbook")
