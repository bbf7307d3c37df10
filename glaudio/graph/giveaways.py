"""Features that all but equal a target, and so were probably made from it."""

import logging

import numpy as np
import scipy.sparse as sp

from glaudio.errors import listing
from glaudio.graph.features import dense
from glaudio.graph.graph import Graph
from glaudio.graph.splits import TRAIN

log = logging.getLogger(__name__)

NEARLY = 0.99
LEAST_ROWS, MOST_ROWS, MOST_CLASSES = 20, 5000, 100


def warn_of_giveaways(graph: Graph) -> None:
    """By their correlation with a target or with one of its classes, on some training items."""
    schema = graph.schema
    values, names = (
        (graph.features, schema.channels) if schema.level == "node" else (graph.extras, schema.extra_channels)
    )
    if values is None or not names:
        return
    for i, target in enumerate(schema.targets):
        (rows,) = np.nonzero((graph.splits[0] == TRAIN) & ~np.isnan(graph.targets[:, i]))
        rows = rows[:: len(rows) // MOST_ROWS + 1]
        if len(rows) < LEAST_ROWS:
            continue
        wanted = graph.targets[rows, i : i + 1]
        if schema.task == "multiclass":  # A class of a few items may well have a rare feature to itself.
            members = wanted == np.arange(min(len(schema.classes[0]), MOST_CLASSES))
            wanted = np.hstack([wanted, members[:, members.sum(axis=0) >= LEAST_ROWS / 4]])
        (found,) = np.nonzero(_correlations(values[rows], wanted).max(axis=1) > NEARLY)
        if len(found):
            log.warning(
                f"The feature {listing([repr(names[index]) for index in found], 3)} nearly equals the target "
                f"{target!r}. If it will not be known when you predict, leave it out."
            )


def _correlations(values: np.ndarray | sp.csr_array, wanted: np.ndarray) -> np.ndarray:
    """``(channels, wanted)``, without their signs, and 0 for a constant or unknown channel."""
    values = values.astype(np.float64)
    if isinstance(values, np.ndarray):
        values = values - values.mean(axis=0)
    wanted = wanted - wanted.mean(axis=0)
    spread = np.sqrt(np.maximum((values * values).sum(axis=0) - values.sum(axis=0) ** 2 / len(wanted), 0))
    scale = np.outer(spread, np.linalg.norm(wanted, axis=0))
    return np.divide(np.abs(dense(values.T @ wanted)), scale, out=np.zeros_like(scale), where=scale > 1e-9)
