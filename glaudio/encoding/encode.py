"""The offline stage: from a graph to a signal file."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import Any

from tqdm import tqdm

from glaudio.arithmetic import slices
from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.budget import require_room_for_graph
from glaudio.encoding.executors import Executor
from glaudio.encoding.executors.threads import Threads
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.errors import GLAudioError, size
from glaudio.graph import hdf5
from glaudio.graph.file import read_counts
from glaudio.graph.graph import Graph
from glaudio.outputs import AnyPath, claimed
from glaudio.settings import Cluster, Laplacian, Layout, Method, Request, Scale, SignalSettings, flag, keywords
from glaudio.store.run import spec_of
from glaudio.store.spec import SignalSpec
from glaudio.store.writer import Writer, filling, lay_out
from glaudio.waves.crew import Crew

log = logging.getLogger(__name__)

WRITE_BYTES = 1 << 24
"""What a thread expands and writes at a time."""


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
    **options: Any,
) -> Path:
    """Compute what every node hears, and write it to ``output``.

    The keywords and ``options`` are the flags of ``glaudio encode``.
    ``like`` is a run or a signal file whose wave and scaling are repeated on this graph.
    """
    request = Request(recipe, keywords(locals(), SignalSettings, Cluster), SignalSettings, Cluster)
    cluster, model = request[Cluster], None if like is None else spec_of(like)
    settings = request[SignalSettings] if model is None else _repeated(model, request.given(SignalSettings))
    hdf5.refuse_to_replace_other(output, hdf5.SIGNALS)
    with ExitStack() as stack:
        path = stack.enter_context(claimed(output))
        executor = _executor(cluster, stack)
        graph = graph if isinstance(graph, Graph) else _loaded(graph, cluster.memory)
        if model is not None:
            require_same_features(graph, model)
            if "fold" not in request.given(SignalSettings) and (settings.fold or 0) >= len(graph.splits):
                settings = settings.but(fold=0)
        stack.enter_context(one_blas_thread())
        with ThreadPoolExecutor(1) as beside:  # Both are passes over the whole graph, and each uses one core.
            beside.submit(attrgetter("fingerprint"), graph)
            job = Job(graph, settings, model.scaling if model else None, cluster.memory)
        notes = {"lost": job.lost()} if settings.remainder == "drop" else {}
        _announce(job, cluster.memory, notes)
        fold = job.spec.settings.fold
        played = {} if fold is None else {"played": graph.played_hash(fold)}
        partial = lay_out(path, graph, job.spec, job.voices, job.plan.grid, job.solver.basis, {**notes, **played})
        del graph  # The tiles take the memory of its edges and identifiers.
        with filling(partial, path, settings.layout, job.plan.grid) as writer:
            _write_missing(job, executor, writer)
    log.info("Wrote %s (%s).", output, size(path.stat().st_size))
    return Path(output)


def _executor(cluster: Cluster, stack: ExitStack) -> Executor:
    if not cluster.scheduler:
        return Threads(cluster.workers)
    from glaudio.encoding.executors.cluster import Distributed

    return stack.enter_context(Distributed(cluster.scheduler, cluster.workers))


def _write_missing(job: Job, executor: Executor, writer: Writer) -> None:
    """Compute and write the tiles that no earlier attempt has finished."""
    grid, total = job.plan.grid, len(job.plan.tiles)
    tiles = [tile for tile in job.plan.tiles if not writer.has(tile.blocks, tile.column)]
    done = total - len(tiles)
    if done:
        log.info("Resuming: %d of %d blocks are already finished.", done, total)

    def deliver(tile: Tile, terms: Terms, crew: Crew) -> None:
        def write(blocks: slice) -> None:
            writer.write(tile.blocks[blocks], tile.column, terms.chunks(grid, blocks))

        crew.each(write, slices(len(tile.blocks), max(1, WRITE_BYTES // grid.chunk_bytes)))
        bar.update()

    with tqdm(desc="encode", total=total, initial=done, unit="block", disable=None) as bar:
        executor.run(job, tiles, deliver)


def _loaded(path: AnyPath, memory: int) -> Graph:
    with hdf5.open_file(path, hdf5.GRAPH) as file, hdf5.blaming(path):
        sizes = file.id.get_filesize(), *read_counts(file)
    require_room_for_graph(*sizes, memory)
    return Graph.load(path)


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


def _announce(job: Job, memory: int, notes: dict[str, float]) -> None:
    settings, (nodes, rows, channels) = job.spec.settings, job.plan.grid.shape
    log.info(
        f"Encoding {nodes:,} nodes and {channels:,} channels by {settings.method}: "
        f"{settings.steps} steps of {settings.step_size:.4g} on the {settings.laplacian} Laplacian, "
        f"scale {settings.scale}, structure {settings.structure}."
    )
    layout = f"compact layout of rank {rows}" if settings.layout == "compact" else "samples layout"
    log.info(f"The signal takes {size(job.plan.grid.nbytes)} in the {layout}. The memory budget is {size(memory)}.")
    if settings.play_labels:
        log.info(f"It plays the training labels of fold {settings.fold}, so only that fold can be trained on it.")
    if notes:
        log.info(f"Dropping the remainder lost {notes['lost']:.1%} of the input, by norm.")
