"""The first stage: from a named data set or a user's files to a graph file."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError, require_extra
from glaudio.graph import hdf5
from glaudio.graph.components import component_sizes
from glaudio.graph.giveaways import warn_of_giveaways
from glaudio.graph.graph import Graph
from glaudio.graph.schema import Schema
from glaudio.graph.splits import random_split
from glaudio.graph.summary import facts
from glaudio.graph.weak_splits import warn_of_weak_splits
from glaudio.outputs import AnyPath, scratch
from glaudio.recipes import Request, keywords
from glaudio.settings import Budget, DataSettings, Fill, Source, SplitKind, TaskRequest, flag
from glaudio.spill import MEMORY, Disk, Space, pages_within
from glaudio.store.run import spec_of

log = logging.getLogger(__name__)

EDGE_BYTES = 100
"""To count the components."""
_FOR_FILES = ("separator", "sheet", "decimal", "encoding")
_FOR_COLUMNS = ("target", "task", "id_column", "categorical", "text", "date", "extra", "fill_missing", "guess_columns")
_FOR_ANY_TABLE = (*_FOR_FILES, *_FOR_COLUMNS, "split", "split_seed", "time_column", "folds")
_FOR_EDGES = ("from_column", "to_column", "weight_column", "repeated", "exact_ids", "edge_header")
_FOR_NODES = ("nodes", "features", "ignore", "node_header", "node_sheet")
APPLICABLE = {
    "dataset": ("bonds", "folds", "split_seed"),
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
    edges: "Source | None" = None,
    nodes: "Source | None" = None,
    features: "Source | None" = None,
    graphs: "Source | None" = None,
    molecules: "Source | Sequence[str] | None" = None,
    target: str | Sequence[str] | None = None,
    task: TaskRequest | None = None,
    id_column: str | None = None,
    smiles_column: str | None = None,
    ignore: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    text: str | Sequence[str] | None = None,
    edge_feature: str | Sequence[str] | None = None,
    directed: bool | None = None,
    bonds: bool | None = None,
    descriptors: bool | None = None,
    fill_missing: Fill | None = None,
    split: SplitKind | None = None,
    folds: int | None = None,
    memory: int | str | None = None,
    **options: Any,
) -> Graph:
    """Read a graph, save it to ``output`` if that is given, and return it.

    The keywords and ``options`` are the flags of ``glaudio prepare``. A table may be a pandas DataFrame in place of a
    path, ``molecules`` a list of SMILES, and ``features`` an array. ``like`` is a run or a signal file whose columns
    and categories are repeated. With ``memory``, tables of edges and nodes go through files beside the ``output``.
    """
    options = keywords(locals(), DataSettings)
    settings = DataSettings.of(asked_data(Request(recipe, options, DataSettings), options))
    if output is not None:
        hdf5.refuse_to_replace_other(output, hdf5.GRAPH)
    model = None if like is None else spec_of(like)
    with _space_for(settings, memory, output) as space:
        graph = read_graph(settings, model.schema if model else None, bool(model and model.settings.play_labels), space)
        if settings.dataset is None:
            warn_of_giveaways(graph)
            if model is None:
                warn_of_weak_splits(graph, settings.new_split)
        _announce(graph, counts_components=EDGE_BYTES * len(graph.edges) <= space.memory)
        if output is not None:
            graph.save(output)
            log.info("Wrote %s.", output)
    return graph


@contextmanager
def _space_for(settings: DataSettings, memory: int | str | None, output: AnyPath | None) -> Iterator[Space]:
    if memory is None:
        yield MEMORY
        return
    if settings.edges is None:
        raise GLAudioError("--memory applies to --edges and --nodes. Other inputs are held whole, so leave it out.")
    budget = Budget.of({"memory": memory}).memory
    with scratch(output, "spill") as folder, pages_within(budget):
        yield Disk(folder, budget)


def _announce(graph: Graph, counts_components: bool) -> None:
    for name, value in facts(graph, len(graph.edges)).items():
        log.info(f"{name}: {value}")
    if counts_components:
        sizes = component_sizes(graph)
        isolated = f", of which {np.sum(sizes == 1):,} are isolated nodes" if (sizes == 1).any() else ""
        log.info(f"components: {len(sizes):,}{isolated}")


def asked_data(request: Request, options: Mapping[str, Any]) -> dict[str, Any]:
    """The data settings that were given. An input among the ``options`` replaces the recipe's, of whatever kind."""
    named = [source for source in APPLICABLE if options.get(source) is not None]
    given = request.given(DataSettings)
    return {name: value for name, value in given.items() if not named or name not in APPLICABLE or name in named}


def source_of(settings: DataSettings, like: Schema | None = None) -> str:
    """The kind of input, once it is clear that it can be read with these settings."""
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
    return source


def read_graph(settings: DataSettings, like: Schema | None, plays_labels: bool, space: Space = MEMORY) -> Graph:
    source = source_of(settings, like)
    if source == "molecules":
        from glaudio.sources.molecules import from_molecules

        return from_molecules(settings, like)
    if source == "edges":
        from glaudio.sources.tabular import from_tables

        return from_tables(settings, like, plays_labels, space=space).whole_graph
    from glaudio.sources.named import named

    graph = named(str(settings.dataset), settings.data_dir, settings.bonds or bool(like and like.edge_columns))
    if like and graph.schema.channels != like.channels:
        raise GLAudioError(
            f"{settings.dataset} does not have the channels that --like was made from. Leave --like out."
        )
    if settings.folds:
        return with_random_folds(graph, settings.folds, settings.split_seed)
    settings.forbid(["split_seed"], "to a named data set without --folds")
    return graph


def with_random_folds(graph: Graph, folds: int, seed: int) -> Graph:
    schema = graph.schema
    return replace(graph, splits=random_split(graph.targets, schema.level, schema.has_one_class, seed, folds))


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
