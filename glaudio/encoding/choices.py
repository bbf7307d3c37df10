"""Deciding the settings that were left at ``auto``, from the features and the edges and never the labels."""

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.graph.components import component_sizes
from glaudio.graph.entries import parts
from glaudio.graph.graph import Graph
from glaudio.settings import WIDE, SignalSettings

AUTO_ECHO = 512
"""``auto`` adds the echo to collections of graphs whose components have at most this many nodes."""


def with_choices(graph: Graph, settings: SignalSettings) -> SignalSettings:
    scale = _scale(graph, settings) if settings.scale == "auto" else settings.scale
    structure = _structure(graph, settings) if settings.structure == "auto" else settings.structure
    if structure == "none" and not graph.schema.width and not settings.play_labels:
        raise GLAudioError("The graph has no features, so there is nothing to propagate. Use --structure degree.")
    return settings.but(scale=scale, structure=structure, fold=(settings.fold or 0) if settings.play_labels else None)


def _scale(graph: Graph, settings: SignalSettings) -> str:
    if graph.schema.edge_channels or (settings.channels and len(graph.schema.columns) > 1):
        return "standard"  # Counts and components would swamp whatever shared a row with them.
    channels = graph.schema.width
    values = graph.features if isinstance(graph.features, np.ndarray) else graph.features.data
    filled = np.count_nonzero(values)
    ones = sum(np.count_nonzero(some == 1) for _, some in parts(values))
    is_sparse = 2 * filled < graph.nodes * channels
    is_indicator = channels > 0 and ones == filled
    # A few measurements beside many one-hot categories are sparse too, but differ in their units.
    numbers = sum(column.width for column in graph.schema.columns if column.kind != "category")
    if is_sparse and (channels if is_indicator else numbers) > WIDE:
        return "rows"
    return "none" if is_indicator else "standard"


def _structure(graph: Graph, settings: SignalSettings) -> str:
    if graph.graphs > 1 and component_sizes(graph).max() <= AUTO_ECHO:
        return "echo"
    return "degree" if (settings.channels or graph.schema.width) <= WIDE else "none"
