"""What the peers on tables read: all that `fit` may, but for the labels of other nodes."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from benchmarks.contest.cases import Case
from glaudio.encoding.in_memory import signal_of
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import upper_triangle
from glaudio.settings import WIDE, SignalSettings


def node_inputs(case: Case) -> tuple[Graph, np.ndarray, sp.csr_array]:
    """The graph, its scaled features with the degree, and the adjacency matrix.

    Words are narrowed to 128 singular vectors. Where edges have columns, those are folded in, apart by direction.
    """
    has_edge_columns = pd.read_csv(case.roles["edges"], nrows=1).shape[1] > 2
    graph = case.graph(**{"edge_feature": "all", "directed": True} if has_edge_columns else {})
    channels = WIDE if graph.schema.own_width > WIDE else None
    settings = SignalSettings.of({"method": "hops", "steps": 1, "scale": "quantile", "structure": "degree"})
    features = signal_of(graph, settings.but(channels=channels), memory=4 << 30)[:, 0].copy()
    upper = upper_triangle(graph, np.ones(len(graph.edges), np.float32))
    return graph, features, upper + upper.T


def row_means(adjacency: sp.csr_array) -> sp.csr_array:
    return sp.csr_array(sp.diags_array(1 / np.maximum(adjacency.sum(axis=1), 1)) @ adjacency, dtype=np.float32)
