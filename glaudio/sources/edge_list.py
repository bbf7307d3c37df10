"""From a file of edges, of any format, to `Links`."""

import re
from collections.abc import Callable
from dataclasses import replace

from glaudio.errors import GLAudioError
from glaudio.settings import DataSettings
from glaudio.sources import graph_files, matrices
from glaudio.sources.edge_header import EdgeEvidence
from glaudio.sources.ends import ends_of
from glaudio.sources.links import Links
from glaudio.tables import formats
from glaudio.tables.formats import Input, read_table
from glaudio.tables.header import headed
from glaudio.tables.table import UNNAMED, Table

BIPARTITE = re.compile(r"(?i)[%#]\s*bip(artite)?\b")
"""KONECT's mark, in a first comment."""


def read_edges(source: Input, settings: DataSettings) -> Links | Table:
    """`Links`, if the format says which columns are the ends. Otherwise a table for `links_of`."""
    kind = source.format
    if kind is formats.MATRIX_MARKET:
        links = matrices.read_matrix_market(source)
    elif kind is formats.NPZ:
        links = matrices.read_npz(source)
    elif kind in (formats.GRAPHML, formats.GML, formats.GEXF):
        named = {
            name.casefold() for name in (*settings.target, *settings.categorical, *settings.text, *settings.ignore)
        }
        links = graph_files.read_graph_file(source, named)
    elif kind is formats.SIF:
        links = graph_files.read_sif(source, settings.encoding)
    elif kind is formats.TEXT and graph_files.has_dictionaries(source, settings.encoding):
        links = graph_files.read_dictionaries(source, settings.encoding)
    else:
        return read_table(source, "edges", settings)
    settings.forbid(["from_column", "to_column", "edge_header"], f"to {source.origin}, whose format names the ends")
    return links._replace(edges=replace(links.edges, decimal=settings.decimal))


def links_of(table: Table, settings: DataSettings, is_node: Callable[[str], bool] | None) -> Links:
    if table.has_header:
        settings.forbid(["edge_header"], f"to {table.origin}, whose columns have names")
    has_named_ends = bool(settings.from_column or settings.to_column)
    if not has_named_ends and (links := matrices.as_matrix(table)):
        return links
    table = headed(EdgeEvidence(table, settings, is_node), settings.edge_header)
    if not len(table) and is_node is None:
        raise GLAudioError(f"{table.origin} has a header and no rows. Check that it is the right file.")
    if len(table) and not has_named_ends:
        matrices.refuse_other_matrix(table.head())
    if table.names[0] in UNNAMED and table.names[0] not in (settings.from_column, settings.to_column):
        table = table.without(table.names[0])
    ends = ends_of(table.head().without(*table.found(settings.graph_column)), settings, is_node)
    if any(map(BIPARTITE.match, table.margin.comments[:1])):
        sides = {end: matrices.on_side(table.columns[end], side) for side, end in enumerate(ends)}
        table = replace(table, columns=table.columns | sides)
    return Links(table.with_text(ends), ends)
