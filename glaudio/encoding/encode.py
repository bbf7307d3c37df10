"""The offline stage: from a graph to a signal file."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from glaudio.encoding.plan import Heard, Plan, Tile, require_room_for_graph
from glaudio.encoding.threads import one_blas_thread, run_on_threads
from glaudio.errors import GLAudioError, size
from glaudio.graph import hdf5
from glaudio.graph.file import read_counts
from glaudio.graph.graph import Graph
from glaudio.outputs import AnyPath, claimed
from glaudio.settings import Cluster, Request, SignalSettings, flag
from glaudio.store.run import spec_of
from glaudio.store.spec import SignalSpec
from glaudio.store.writer import writing

log = logging.getLogger(__name__)


def encode(
    graph: Graph | AnyPath,
    output: AnyPath,
    *,
    recipe: AnyPath | None = None,
    like: AnyPath | None = None,
    **options: Any,
) -> Path:
    """Compute what every node hears, and write it to ``output``.

    ``options`` are the flags of ``glaudio encode``, such as ``method="spectral", steps=32``.
    ``like`` is a run or a signal file whose wave and scaling are repeated on this graph.
    """
    request = Request(recipe, options, SignalSettings, Cluster)
    cluster, model = request[Cluster], None if like is None else spec_of(like)
    settings = request[SignalSettings] if model is None else _repeated(model, request.given(SignalSettings))
    hdf5.refuse_to_replace_other(output, hdf5.SIGNALS)
    with ExitStack() as stack:
        path = stack.enter_context(claimed(output))
        if cluster.scheduler:
            from glaudio.encoding.cluster import connected, run_on_cluster

            client = stack.enter_context(connected(cluster.scheduler))
        graph = graph if isinstance(graph, Graph) else _loaded(graph, cluster.memory)
        if model is not None:
            _require_same_features(graph, model)
        stack.enter_context(one_blas_thread())
        plan = Plan.of(graph, settings, model.scaling if model else None, cluster.memory)
        notes = {"lost": plan.lost()} if settings.remainder == "drop" else {}
        _announce(plan, notes)

        writer = stack.enter_context(writing(path, graph, plan.spec, plan.grid, plan.route.basis, notes))
        tiles = [tile for tile in plan.tiles if not writer.has(tile.blocks, tile.column)]
        total, done = len(plan.tiles), len(plan.tiles) - len(tiles)
        if done:
            log.info("Resuming: %d of %d blocks are already finished.", done, total)
        bar = stack.enter_context(tqdm(desc="encode", total=total, initial=done, unit="block", disable=None))

        def deliver(tile: Tile, heard: Heard) -> None:
            writer.write(tile.blocks, tile.column, plan.chunks(heard))
            bar.update()

        if cluster.scheduler:
            run_on_cluster(client, plan, tiles, deliver, cluster.workers)
        else:
            run_on_threads(plan, tiles, deliver, cluster.workers)
    log.info("Wrote %s (%s).", output, size(path.stat().st_size))
    return Path(output)


def _loaded(path: AnyPath, memory: int) -> Graph:
    with hdf5.open_file(path, hdf5.GRAPH) as file, hdf5.blaming(path):
        sizes = file.id.get_filesize(), *read_counts(file)
    require_room_for_graph(*sizes, memory)
    return Graph.load(path)


def _repeated(model: SignalSpec, given: dict[str, Any]) -> SignalSettings:
    """The model's settings. Only those that leave the signal's meaning alone may differ."""
    settings = model.settings.but(**{name: value for name, value in given.items() if value != "auto"})
    for name, value in model.settings:
        if name not in ("layout", "tolerance") and getattr(settings, name) != value:
            raise GLAudioError(f"--like repeats {flag(name)} {value}, so it cannot be {given[name]}. Leave one out.")
    return settings


def _require_same_features(graph: Graph, model: SignalSpec) -> None:
    if graph.schema.channels != model.schema.channels:
        raise GLAudioError(
            f"The graph's {graph.schema.width} feature channels are not the {model.schema.width} that --like "
            "was made from. Pass the same --like to `glaudio prepare`."
        )


def _announce(plan: Plan, notes: dict[str, float]) -> None:
    settings, (nodes, rows, channels) = plan.spec.settings, plan.grid.shape
    log.info(
        f"Encoding {nodes:,} nodes and {channels:,} channels by {settings.method}: "
        f"{settings.steps} steps of {settings.step_size:.4g} on the {settings.laplacian} Laplacian, "
        f"scale {settings.scale}, structure {settings.structure}."
    )
    layout = f"compact layout of rank {rows}" if settings.layout == "compact" else "samples layout"
    log.info(f"The signal takes {size(plan.grid.nbytes)} in the {layout}. The memory budget is {size(plan.memory)}.")
    if notes:
        log.info(f"Dropping the remainder lost {notes['lost']:.1%} of the input, by norm.")
