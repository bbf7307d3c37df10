"""The first stage: from a named data set or a user's files to a graph file."""

import logging
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError, require_extra
from glaudio.graph import hdf5
from glaudio.graph.components import component_sizes
from glaudio.graph.giveaways import warn_of_giveaways
from glaudio.graph.graph import Graph
from glaudio.graph.schema import Schema
from glaudio.graph.summary import facts
from glaudio.outputs import AnyPath
from glaudio.settings import DataSettings, Request, flag
from glaudio.store.run import spec_of

log = logging.getLogger(__name__)

_FOR_FILES = ("separator", "sheet", "decimal", "encoding")
_FOR_COLUMNS = ("target", "task", "id_column", "categorical", "text", "date", "extra", "fill_missing")
_FOR_ANY_TABLE = (*_FOR_FILES, *_FOR_COLUMNS, "split", "split_seed")
_FOR_EDGES = ("from_column", "to_column", "weight_column", "repeated", "exact_ids", "edge_header")
_FOR_NODES = ("nodes", "features", "ignore", "node_header", "node_sheet")
APPLICABLE = {
    "dataset": ("bonds",),
    "edges": (*_FOR_ANY_TABLE, *_FOR_EDGES, *_FOR_NODES, "edge_feature", "directed", "graph_column", "graphs"),
    "molecules": (*_FOR_ANY_TABLE, "smiles_column", "skip_invalid", "molecule_header", "bonds", "descriptors"),
}
"""The settings that each kind of input takes."""


def prepare(
    dataset: str | None = None,
    output: AnyPath | None = None,
    *,
    recipe: AnyPath | None = None,
    like: AnyPath | None = None,
    **options: Any,
) -> Graph:
    """Read a graph, save it to ``output`` if that is given, and return it.

    ``options`` are the flags of ``glaudio prepare``, such as ``edges="edges.csv", target="label"``.
    A table may be a pandas DataFrame in place of a path, and ``features`` an array.
    ``like`` is a run or a signal file whose columns and categories are repeated.
    """
    options |= {"dataset": dataset}
    given = Request(recipe, options, DataSettings).given(DataSettings)
    if named := [source for source in APPLICABLE if options.get(source) is not None]:
        # It replaces the recipe's input, of whatever kind.
        given = {name: value for name, value in given.items() if name not in APPLICABLE or name in named}
    settings = DataSettings.of(given)
    if output is not None:
        hdf5.refuse_to_replace_other(output, hdf5.GRAPH)
    model = None if like is None else spec_of(like)
    graph = _read(settings, model.schema if model else None, plays_labels=bool(model and model.settings.play_labels))
    if settings.dataset is None:
        warn_of_giveaways(graph)
    sizes = component_sizes(graph)
    for name, value in facts(graph, len(graph.edges)).items():
        log.info(f"{name}: {value}")
    isolated = f", of which {np.sum(sizes == 1):,} are isolated nodes" if (sizes == 1).any() else ""
    log.info(f"components: {len(sizes):,}{isolated}")
    if output is not None:
        graph.save(output)
        log.info("Wrote %s.", output)
    return graph


def _read(settings: DataSettings, like: Schema | None, plays_labels: bool) -> Graph:
    sources = [source for source in APPLICABLE if getattr(settings, source) is not None]
    if len(sources) != 1:
        raise GLAudioError("Give exactly one input: the name of a data set, --edges FILE or --molecules FILE.")
    (source,) = sources
    others = [name for name, _ in settings if name not in (source, "data_dir", *APPLICABLE[source])]
    settings.forbid(others, "to a named data set" if source == "dataset" else f"to {flag(source)}")
    if like and source != "dataset" and (like.source == "molecules") != (source == "molecules"):
        raise GLAudioError(
            f"--like was made from {like.source}, so it cannot read {flag(source)}. Give the same kind of input."
        )
    if like:
        _require_nothing_new(settings, like)
    if source == "molecules":
        require_extra("rdkit", "molecules")
        from glaudio.sources.molecules import from_molecules

        return from_molecules(settings, like)
    if source == "edges":
        from glaudio.sources.tabular import from_tables

        return from_tables(settings, like, plays_labels)
    from glaudio.sources.named import named

    graph = named(str(settings.dataset), settings.data_dir, settings.bonds or bool(like and like.edge_columns))
    if like and graph.schema.channels != like.channels:
        raise GLAudioError(
            f"{settings.dataset} does not have the channels that --like was made from. Leave --like out."
        )
    return graph


def _require_nothing_new(settings: DataSettings, like: Schema) -> None:
    kinds = {column.kind for column in (*like.columns, *like.edge_columns, *like.extras)}
    had = {
        "bonds": like.edge_columns,
        "edge_feature": like.edge_columns,
        "directed": like.directed,
        "descriptors": like.descriptors,
        "extra": like.extras,
        "text": "text" in kinds,
        "date": "date" in kinds,
    }
    settings.forbid([name for name, was_used in had.items() if not was_used], "where --like was made without it")
