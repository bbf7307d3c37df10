"""A graph, or many, from a file of edges and the tables that go with it."""

import logging

import numpy as np
import pyarrow as pa

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError, listing
from glaudio.graph.columns import named_kinds, textual_columns
from glaudio.graph.entries import BLOCK, TEXT
from glaudio.graph.folding import EdgeValues, with_folded_edges
from glaudio.graph.graph import Graph
from glaudio.graph.schema import Schema
from glaudio.graph.splits import TRAIN, UNUSED
from glaudio.settings import DataSettings
from glaudio.sources.features import edge_features, extra_features, node_features, require_kinds_used
from glaudio.sources.labelling import announce_roles, read_split, read_targets, split_columns, with_all_targets
from glaudio.sources.links import Links
from glaudio.sources.mentions import Mentions
from glaudio.sources.network import Network
from glaudio.sources.reading import Reading
from glaudio.sources.scaffolds import SCAFFOLD_SPLITS
from glaudio.sources.weights import weight_column
from glaudio.spill import MEMORY, Space

log = logging.getLogger(__name__)


def from_tables(
    settings: DataSettings, like: Schema | None, plays_labels: bool, reads_targets: bool = True, space: Space = MEMORY
) -> Reading:
    """If the model ``plays_labels`` and the table has no split, every labelled node is one whose label is played."""
    if settings.split in SCAFFOLD_SPLITS:
        raise GLAudioError("A scaffold split needs --molecules. Pass --split random.")
    if like and like.graph_column and not settings.graph_column:
        settings = settings.but(graph_column=like.graph_column)
    network = Network(settings, like, space)
    nodes, links, id_column = network.nodes, network.links, network.id_column
    directed = like.directed if like else settings.directed
    if directed and not links.has_direction:
        raise GLAudioError(f"--directed does not apply to {links.edges.origin}, whose edges have no direction.")

    ignored = nodes.require_all(settings.ignore, "--ignore")
    nodes = nodes.with_text([id_column, *ignored, *textual_columns(nodes, settings, like.columns if like else ())])
    items = network.graphs or nodes  # The table with a row for each thing that is predicted.
    keys = [*([] if network.graphs else [id_column]), *items.found(settings.graph_column)]
    settings = settings if like else with_all_targets(items, settings, keys)
    targets, fields = read_targets(items if reads_targets else items.without(*items.names), settings, like)
    target_names = items.found(*fields.get("targets", ()))
    if clashes := [name for name in target_names if name in keys]:
        raise GLAudioError(f"The target {clashes[0]!r} is also the identifier. Name another --id-column.")
    splitting = split_columns(items.without(*target_names))
    ordering = items.found(settings.time_column) if settings.new_split else splitting
    roles = {"identifier": keys, "target": target_names, "split": ordering}

    taken = {id_column, *nodes.found(settings.graph_column), *ignored, *split_columns(nodes)}
    taken |= set(nodes.found(settings.time_column)) - set(named_kinds(nodes, settings))
    free = [name for name in nodes.names if name not in taken and (network.graphs or name not in target_names)]
    columns, features, used = node_features(nodes, id_column, free, network.array, settings, like)
    edges, weights, carried, from_edges = _edges(links, network.mentions, settings, like)
    features = with_folded_edges(features, network.mentions.pairs, carried, directed, settings.repeated != "refuse")
    extras, extra_values, from_graphs = extra_features(items, {*keys, *target_names, *splitting}, settings, like)
    if network.graphs:
        announce_roles(nodes, {"identifier": [id_column, *nodes.found(settings.graph_column)], "features": used})
    if len(items.columns) > 1:
        announce_roles(items, roles | ({"extra": from_graphs} if network.graphs else {"features": used}))
    require_kinds_used(settings, (nodes, used), (items, [*target_names, *from_graphs]), (links.edges, from_edges))

    schema = Schema(
        level="graph" if network.graphs else "node",
        source="tables",
        id_column=id_column if nodes.has_header else None,
        columns=columns,
        edge_columns=carried.columns,
        directed=directed,
        graph_column=settings.graph_column,
        extras=extras,
        **fields,
    )
    has_split = bool(splitting or settings.new_split)
    if plays_labels and not has_split:
        splits = np.where(np.isnan(targets).all(axis=1), UNUSED, TRAIN).astype(np.int8)[None]
        log.info(f"All {np.count_nonzero(splits):,} known labels will be played.")
    else:
        splits = read_split(items.without(*target_names), settings, targets, schema)
    node_ids, graph_ids = _as_text(network.names), _as_text(network.graph_names)
    topology = edges, weights, features, node_ids, graph_ids
    graph = Graph(schema, network.offsets, targets, splits, *topology, extra_values if extras else None)
    return Reading(graph, network.graphs or network.given, np.argsort(items.rows, kind="stable"), has_split)


def _edges(
    links: Links, mentions: Mentions, settings: DataSettings, like: Schema | None
) -> tuple[np.ndarray, np.ndarray, EdgeValues, list[str]]:
    """The canonical edges and weights, what each row carries, and the columns that that came from."""
    table = links.edges
    others = [name for name in table.names if name not in links.ends]
    weight = weight_column(table.head(), links.ends, settings)
    if weight is None and settings.repeated in ("mean", "max"):
        settings.forbid(["repeated"], f"to {table.origin} without a --weight-column, unless it is sum, which counts")
    if len(mentions.pairs) < len(table) and settings.edge_feature:  # They were only guessed.
        if left_out := [name for name in others if name != weight]:
            log.warning(f"Left out the edges' columns {listing(left_out)}, which need a larger --memory.")
        settings = settings.but(edge_feature=())
    carried, used = edge_features(table, others, weight, settings, like)
    announce_roles(table, {"ends": list(links.ends), "weight": [weight] if weight else [], "features": used})
    unused = [name for name in others if name != weight and name not in used and not table.is_empty(name)]
    if unused and not like and not settings.guess_columns:
        log.warning(f"Edge features are not used: {listing(unused)}. Pass --edge-feature or --weight-column for one.")
    return *mentions.edges(weight, settings.repeated), carried, used


def _as_text(names: pa.ChunkedArray) -> np.ndarray:
    """Some at a time, since each is a Python object on its way."""
    text = np.empty(len(names), TEXT)
    for part in slices(len(names), BLOCK):
        text[part] = names[part].to_numpy()
    return text
