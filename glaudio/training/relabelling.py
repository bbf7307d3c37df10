"""``--labels-from``: new targets or splits for a signal that is already encoded."""

import numpy as np

from glaudio.errors import GLAudioError, listing
from glaudio.graph.graph import Graph
from glaudio.graph.labels import Labels
from glaudio.outputs import AnyPath
from glaudio.store.reader import Signals

REMEDY = "Encode a new signal."


def with_labels_from(signals: Signals, source: Graph | AnyPath) -> Signals:
    """Items are matched by their identifiers. One that the graph lacks has no label."""
    graph, old = source if isinstance(source, Graph) else Graph.open(source), signals.schema
    new = graph.schema
    if new.task == "none":
        raise GLAudioError("The graph of --labels-from has no targets. Prepare it with --target.")
    if new.level != old.level:
        raise GLAudioError(
            f"The signal's items are {old.level}s, and those of --labels-from are {new.level}s. {REMEDY}"
        )
    heard = {name.casefold() for column in (*old.columns, *old.extras) for name in (column.name, *column.channels)}
    leaks = [name for name in new.targets if name.casefold() in heard]
    if leaks and (old.source == "tables" or old.extras):
        raise GLAudioError(
            f"The target {leaks[0]!r} is one of the signal's features. Prepare with --ignore {leaks[0]!r}, and encode."
        )

    places = _places(signals, graph)
    targets = np.full((signals.labels.items, len(new.targets)), np.nan)
    splits = np.zeros((len(graph.splits), signals.labels.items), np.int8)
    targets[places], splits[:, places] = graph.targets, graph.splits
    schema = old.model_copy(update={"task": new.task, "targets": new.targets, "classes": new.classes})
    labels, fold = Labels(schema, signals.offsets, targets, splits), signals.played_fold
    if fold is not None and (
        schema != old or fold >= len(splits) or labels.played_hash(fold) != signals.labels.played_hash(fold)
    ):
        raise GLAudioError(f"{signals.path} plays other training labels than those of --labels-from. {REMEDY}")
    return signals.relabelled(labels)


def _places(signals: Signals, graph: Graph) -> np.ndarray:
    """Where each of the graph's items is in the signal."""
    is_node = graph.schema.level == "node"
    known, given = (signals.node_ids, graph.node_ids[:]) if is_node else (signals.graph_ids, graph.graph_ids[:])
    index = {name: place for place, name in enumerate(known.tolist())}
    places = np.array([index.get(name, -1) for name in given.tolist()])
    if (places < 0).any():
        raise GLAudioError(f"{signals.path} lacks the items {listing(given[places < 0])} of --labels-from. {REMEDY}")
    if not is_node and (differs := np.diff(signals.offsets)[places] != np.diff(graph.offsets)).any():
        raise GLAudioError(
            f"The graph {given[differs.argmax()]!r} of --labels-from has another size in {signals.path}. "
            "Prepare both from the same rows, or with --id-column."
        )
    return places
