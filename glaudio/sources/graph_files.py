"""Files that hold a whole graph with its attributes, and the edge lists that NetworkX and Cytoscape write."""

import ast
import logging
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing
from glaudio.sources.links import ENDS, IDENTIFIER, Links
from glaudio.tables import formats
from glaudio.tables.formats import Input
from glaudio.tables.table import Table, is_numeric
from glaudio.tables.text import numbered_lines
from glaudio.tables.typed import from_records

log = logging.getLogger(__name__)

NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()]*)\)")
LONGEST_ATTRIBUTES = 10**6


def read_graph_file(source: Input, keep: set[str]) -> Links:
    """GraphML, GML or GEXF. ``keep`` are the node attributes that the user has named, in lower case."""
    try:
        graph = _networkx_graph(source)
    except GLAudioError:
        raise
    except Exception as error:  # The readers raise whatever a malformed file happens to cause.
        raise GLAudioError(
            f"Cannot read {source.origin} as {source.format.name} ({error!s:.200}). Save it again, or as CSV."
        ) from None
    names = _names(graph, source)
    node_default, edge_default = graph.graph.get("node_default", {}), graph.graph.get("edge_default", {})
    attributes = [_flat(node_default | values) for _, values in graph.nodes(data=True)]
    nodes = from_records(attributes, source.origin, **{IDENTIFIER: list(names.values())})
    links = [(names[u], names[v], _flat(edge_default | values)) for u, v, values in graph.edges(data=True)]
    if source.format is formats.GEXF:  # NetworkX keeps each edge's own identifier among its attributes.
        links = [
            (u, v, {key: values[key] for key in values if key not in ("id", "networkx_key")}) for u, v, values in links
        ]
    return Links(_edge_table(links, source.origin), ENDS, _without_captions(nodes, keep), graph.is_directed())


def _networkx_graph(source: Input) -> Any:
    import networkx as nx

    with source.contents.open("rb") as stream:
        if source.format is formats.GEXF:
            return nx.read_gexf(stream)
        if source.format is formats.GML:
            return nx.parse_gml(stream.read().decode("utf-8-sig"), label=None)
        graphs = list(nx.readwrite.graphml.GraphMLReader()(path=stream))
    if len(graphs) != 1:
        raise GLAudioError(f"{source.origin} holds {len(graphs)} GraphML graphs. Save one to a file of its own.")
    return graphs[0]


def _names(graph: Any, source: Input) -> dict[Any, str]:
    """GML numbers its nodes, and keeps their names as labels."""
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    if source.format is formats.GML and len(set(labels.values())) == len(graph):
        return labels
    return {node: str(node) for node in graph}


def _flat(values: dict[Any, Any]) -> dict[Any, Any]:
    """Without what is nested, such as how to draw it."""
    return {key: value for key, value in values.items() if not isinstance(value, dict)}


def _without_captions(nodes: Table, keep: set[str]) -> Table:
    """Text that differs for every node is its caption, and says nothing to a model."""
    captions = [
        name
        for name, column in list(nodes.columns.items())[1:]
        if name.casefold() in ("label", "name", "id (attribute)", "shared name") and name.casefold() not in keep
        if not is_numeric(column.type) and pc.count_distinct(column).as_py() == len(nodes)
    ]
    if captions:
        log.info(f"Left out the nodes' captions: {listing(captions)}.")
    return nodes.without(*captions)


def _edge_table(links: list[tuple[str, str, dict[Any, Any]]], origin: str) -> Table:
    """An edge without a weight, among others that have one, has the weight 1."""
    default = {"weight": 1} if any("weight" in values for _, _, values in links) else {}
    ends = {end: [link[side] for link in links] for side, end in enumerate(ENDS)}
    return from_records([default | values for _, _, values in links], origin, **ends)


def has_dictionaries(source: Input, encoding: str) -> bool:
    """Whether it is NetworkX's default edge list, with a Python dictionary after each edge."""
    lines = [line for _, line in islice(numbered_lines(source.contents, source.origin, encoding), 20)]
    lines = [line for line in lines if not line.startswith("#")] or lines
    return bool(lines) and all(re.search(r"[ \t,;|]\{('|\}$)", line) and line.endswith("}") for line in lines)


def read_dictionaries(source: Input, encoding: str) -> Links:
    links, rows = [], []
    for row, line in numbered_lines(source.contents, source.origin, encoding):
        if line.startswith("#") and not line.endswith("}"):
            continue
        try:
            links.append(_edge_with_dictionary(line))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise GLAudioError(
                f"Row {row} of {source.origin} is not two nodes and a dictionary of plain values: {line[:60]!r}. "
                "If names hold spaces, write the file with another delimiter, or as GraphML."
            ) from None
        rows.append(row)
    return Links(replace(_edge_table(links, source.origin), rows=np.array(rows)), ENDS)


def _edge_with_dictionary(line: str) -> tuple[str, str, dict[Any, Any]]:
    opening = re.search(r"([ \t,;|])\{(?='|\}$)", line)
    if opening is None or len(line) > LONGEST_ATTRIBUTES:
        raise ValueError
    separator, ends = opening[1], line[: opening.start()]
    tuples = re.fullmatch(rf"(\([^()]*\)){re.escape(separator)}(\([^()]*\))", ends)
    first, second = tuples.groups() if tuples else ends.split(separator)
    return first, second, dict(ast.literal_eval(NUMPY_SCALAR.sub(r"\1", line[opening.end(1) :])))


def read_sif(source: Input, encoding: str) -> Links:
    """Each line is a node alone, or a node, a relation and one or more others. Tabs separate, if it has any."""
    lines = list(numbered_lines(source.contents, source.origin, encoding))
    separator = "\t" if any("\t" in line for _, line in lines) else None
    links, rows, names = [], [], []
    for row, line in lines:
        node, *rest = (cell.strip() for cell in line.split(separator) if cell.strip())
        if len(rest) == 1:
            raise GLAudioError(f"Row {row} of {source.origin} has a relation and no other node. Complete it.")
        links += [(node, other, {"relation": rest[0]}) for other in rest[1:]]
        rows += [row] * len(rest[1:])
        names += [node, *rest[1:]]
    nodes = from_records([], source.origin, **{IDENTIFIER: list(dict.fromkeys(names))})
    return Links(replace(_edge_table(links, source.origin), rows=np.array(rows)), ENDS, nodes)
