"""What any file of edges is read into."""

from typing import NamedTuple

from glaudio.tables.table import Table

ENDS = ("source", "target")
IDENTIFIER = "id"


class Links(NamedTuple):
    edges: Table
    ends: tuple[str, str]
    nodes: Table | None = None
    """If the file lists its nodes: `IDENTIFIER`, and their attributes."""
    has_direction: bool = True
    """False if the file says that its edges have none."""
