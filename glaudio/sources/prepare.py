"""The first stage: from a named data set or a user's files to a graph file."""

import logging
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError, require_extra
from glaudio.graph import hdf5
from glaudio.graph.components import component_sizes
from glaudio.graph.graph import Graph
from glaudio.graph.schema import Schema
from glaudio.graph.summary import facts
from glaudio.outputs import AnyPath
from glaudio.settings import DataSettings, Request, flag
from glaudio.store.run import spec_of

log = logging.getLogger(__name__)

_FOR_ANY_TABLE = (
    "target", "task", "id_column", "categorical", "split", "split_seed", "separator", "sheet", "decimal", "encoding",
)  # fmt: skip
_FOR_EDGES = ("from_column", "to_column", "weight_column", "repeated", "exact_ids", "edge_header")
_FOR_NODES = ("nodes", "features", "ignore", "fill_missing", "node_header", "node_sheet")
APPLICABLE = {
    "dataset": (),
    "edges": (*_FOR_ANY_TABLE, *_FOR_EDGES, *_FOR_NODES),
    "molecules": (*_FOR_ANY_TABLE, "smiles_column", "skip_invalid", "molecule_header"),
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
    graph = _read(settings, None if like is None else spec_of(like).schema)
    sizes = component_sizes(graph)
    for name, value in facts(graph, len(graph.edges)).items():
        log.info(f"{name}: {value}")
    isolated = f", of which {np.sum(sizes == 1):,} are isolated nodes" if (sizes == 1).any() else ""
    log.info(f"components: {len(sizes):,}{isolated}")
    if output is not None:
        graph.save(output)
        log.info("Wrote %s.", output)
    return graph


def _read(settings: DataSettings, like: Schema | None) -> Graph:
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
    if source == "molecules":
        require_extra("rdkit", "molecules")
        from glaudio.sources.molecules import from_molecules

        return from_molecules(settings, like)
    if source == "edges":
        from glaudio.sources.network import from_tables

        return from_tables(settings, like)
    from glaudio.sources.named import named

    graph = named(str(settings.dataset), settings.data_dir)
    if like and graph.schema.channels != like.channels:
        raise GLAudioError(
            f"{settings.dataset} does not have the channels that --like was made from. Leave --like out."
        )
    return graph
