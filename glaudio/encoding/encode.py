"""The offline stage: from a graph to a signal file."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tqdm import tqdm

from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.budget import require_room_for_graph
from glaudio.encoding.delivery import Delivery
from glaudio.encoding.executors import Executor
from glaudio.encoding.executors.threads import Threads
from glaudio.encoding.job import Job
from glaudio.errors import GLAudioError, counted, size
from glaudio.graph import hdf5
from glaudio.graph.file import read_sizes
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import entry_count
from glaudio.outputs import AnyPath, claimed, files_among, require_space
from glaudio.recipes import Request, keywords
from glaudio.settings import Cluster, Laplacian, Layout, Method, Scale, SignalSettings, flag
from glaudio.spill import pages_within
from glaudio.store.run import spec_of
from glaudio.store.spec import SignalSpec
from glaudio.store.writer import Writer, file_bytes, filling, lay_out, unfinished_path

log = logging.getLogger(__name__)


def encode(
    graph: Graph | AnyPath,
    output: AnyPath,
    *,
    recipe: AnyPath | None = None,
    like: AnyPath | SignalSpec | None = None,
    method: Method | None = None,
    steps: int | None = None,
    step_size: float | None = None,
    laplacian: Laplacian | None = None,
    scale: Scale | None = None,
    channels: int | None = None,
    play_labels: bool | None = None,
    fold: int | None = None,
    modes: int | None = None,
    layout: Layout | None = None,
    memory: int | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    shared_disk: bool | None = None,
    dry_run: bool = False,
    **options: Any,
) -> Path:
    """Compute what every node hears, and write it to ``output``.

    The keywords and ``options`` are the flags of ``glaudio encode``.
    ``like`` is a run or a signal file whose wave and scaling are repeated on this graph.
    A ``dry_run`` logs what would be done, and writes nothing.
    """
    request = Request(recipe, keywords(locals(), SignalSettings, Cluster), SignalSettings, Cluster)
    cluster, model = request[Cluster], None if like is None else spec_of(like)
    settings = request[SignalSettings] if model is None else _repeated(model, request.given(SignalSettings))
    hdf5.refuse_to_replace_other(output, hdf5.SIGNALS, graph, *files_among(like))
    with ExitStack() as stack:
        path = stack.enter_context(claimed(output))
        executor = _executor(cluster, path, stack)
        stack.enter_context(pages_within(cluster.memory))
        graph = graph if isinstance(graph, Graph) else _opened(graph, cluster.memory)
        if model is not None:
            require_same_features(graph, model)
            if "fold" not in request.given(SignalSettings) and (settings.fold or 0) >= len(graph.splits):
                settings = settings.but(fold=0)
        stack.enter_context(one_blas_thread())
        job = Job(graph, settings, model.scaling if model else None, cluster.memory, path.parent)
        _announce(job, graph, executor.cut(job), dry_run)
        if dry_run:
            return Path(output)
        partial = _bound_and_laid_out(job, graph, path)
        del graph  # The tiles take the memory of its edges and identifiers.
        with filling(partial, path, settings.layout, job.plan.grid) as writer:
            _write_missing(job, executor, writer)
    log.info("Wrote %s (%s).", output, size(path.stat().st_size))
    return Path(output)


def _executor(cluster: Cluster, output: Path, stack: ExitStack) -> Executor:
    if not cluster.scheduler:
        return Threads(cluster.workers)
    from glaudio.encoding.executors.cluster import Distributed

    return stack.enter_context(Distributed(cluster, output))


def _bound_and_laid_out(job: Job, graph: Graph, path: Path) -> Path:
    """The unfinished file, which an earlier attempt may have left."""
    spec, grid = job.spec, job.plan.grid
    partial = unfinished_path(path, graph, spec, job.voices, grid)
    smaller = "Fewer --steps make it smaller." if job.solver.basis is not None else "--layout compact may be smaller."
    spill = f" Of that, {size(job.room.spilled)} is spill files, which a larger --memory avoids." * bool(
        job.room.spilled
    )
    require_space(path, job.room.spilled + (0 if partial.exists() else file_bytes(graph, grid)), smaller + spill)
    job.bind(graph)
    notes: dict[str, Any] = {}
    if spec.settings.remainder == "drop":
        notes["lost"] = job.lost()
        log.info(f"Dropping the remainder lost {notes['lost']:.1%} of the input, by norm.")
    if spec.settings.fold is not None:
        notes["played"] = graph.played_hash(spec.settings.fold)
    if not partial.exists():
        lay_out(path, partial, graph, spec, job.voices, grid, job.solver.basis, notes)
    return partial


def _write_missing(job: Job, executor: Executor, writer: Writer) -> None:
    """Compute and write the tiles that no earlier attempt has finished."""
    grid, total = job.plan.grid, len(job.plan.tiles)
    tiles = [tile for tile in job.plan.tiles if not writer.has(tile.blocks, tile.column)]
    if len(tiles) < total:
        log.info("Resuming: %d of %d blocks are already finished.", total - len(tiles), total)
    with tqdm(desc="encode", total=sum(len(tile.blocks) for tile in tiles), unit="chunk", disable=None) as bar:
        executor.run(job, tiles, Delivery(writer, grid, bar))


def _opened(path: AnyPath, memory: int) -> Graph:
    with hdf5.open_file(path, hdf5.GRAPH) as file, hdf5.as_damage_to(path):
        nodes, edges, labels = read_sizes(file)
    require_room_for_graph(labels, labels, nodes, edges, memory, can_spill=True)
    return Graph.open(path, memory)


def _repeated(model: SignalSpec, given: dict[str, Any]) -> SignalSettings:
    """The model's settings. Only those that leave the signal's meaning alone may differ."""
    settings = model.settings.but(**{name: value for name, value in given.items() if value != "auto"})
    for name, value in model.settings:
        if name not in ("layout", "tolerance", "fold") and getattr(settings, name) != value:
            raise GLAudioError(f"--like repeats {flag(name)} {value}, so it cannot be {given[name]}. Leave one out.")
    return settings


def require_same_features(graph: Graph, model: SignalSpec) -> None:
    if graph.schema.channels != model.schema.channels:
        raise GLAudioError(
            f"The graph's {graph.schema.width} feature channels are not the {model.schema.width} that --like "
            "was made from. Pass the same --like to `glaudio prepare`."
        )


def _announce(job: Job, graph: Graph, cut: str, in_full: bool) -> None:
    settings, room, grid = job.spec.settings, job.room, job.plan.grid
    nodes, rows, channels = grid.shape
    log.info(
        f"Encoding {nodes:,} nodes and {channels:,} channels by {settings.method}: "
        f"{settings.steps} steps of {settings.step_size:.4g} on the {settings.laplacian} Laplacian, "
        f"scale {settings.scale}, structure {settings.structure}."
    )
    layout = f"compact layout of rank {rows}" if settings.layout == "compact" else "samples layout"
    log.info(f"The signal takes {size(grid.nbytes)} in the {layout}. The memory budget is {size(job.memory)}.")
    if settings.play_labels:
        log.info(f"It plays the training labels of fold {settings.fold}, so only that fold can be trained on it.")
    if not (in_full or room.spilled or "workers" in cut):
        return
    log.info(f"Cut: {counted(len(job.plan.tiles), 'block')} of up to {grid.chunk[2]} channels, {cut}.")
    memory = f"Memory: {size(room.held)} for the operator and the input, and {size(room.costs[0])} for a block."
    at_once = f" A step holds {room.storage.channels} of the channels at a time." if room.storage.channels else ""
    log.info(memory + (f" {size(room.spilled)} goes to spill files.{at_once}" if room.spilled else ""))
    log.info(f"Products: {job.solver.products} for each block, with an operator of {entry_count(graph):,} entries.")
    log.info(f"File: about {size(file_bytes(graph, grid))}.")
