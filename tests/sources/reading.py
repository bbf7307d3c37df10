"""Writing a file, and saying what graph was read from it."""

from pathlib import Path

import scipy.sparse as sp

import glaudio


def written(name, text):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def read(edges, nodes=None, name="edges.csv", **options):
    return glaudio.prepare(edges=written(name, edges), nodes=nodes and written("nodes.csv", nodes), **options)


def links(graph):
    """Each edge's weight, by its ends' names in order."""
    return {
        tuple(sorted(graph.node_ids[pair].tolist())): weight
        for pair, weight in zip(graph.edges, graph.weights.tolist(), strict=True)
    }


def spelled(text):
    """`links` from a short form, such as ``a-b:2 b-c``."""
    entries = (entry.partition(":") for entry in text.split())
    return {tuple(sorted(ends.split("-"))): float(weight or 1) for ends, _, weight in entries}


def values(graph):
    return sp.csr_array(graph.features).toarray().tolist()
