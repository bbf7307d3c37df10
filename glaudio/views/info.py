"""What a graph file, a signal file or a run holds."""

from typing import Any

from glaudio.errors import GLAudioError, listing, size
from glaudio.graph import hdf5
from glaudio.graph.entries import unchecked
from glaudio.graph.file import Topology
from glaudio.graph.graph import Graph
from glaudio.graph.summary import facts
from glaudio.outputs import RUN_FILES, AnyPath, resolved
from glaudio.store.reader import Signals
from glaudio.store.run import (
    HISTORY,
    WEIGHTS,
    file_checksums,
    read_file,
    read_held_out,
    read_metrics,
    read_run,
    read_weights,
)

IN_FINGERPRINT = ("/features", *(f"/graph/{name}" for name in ("offsets", *Topology._fields)))


def describe(path: AnyPath, verify: bool = False) -> dict[str, Any]:
    if resolved(path).is_dir():
        return _run(path, verify)
    if hdf5.format_of(path) != hdf5.GRAPH:
        return _signals(path, verify)
    graph = Graph.open(path)
    described = {"format": hdf5.GRAPH, **facts(graph, len(graph.edges)), "fingerprint": graph.fingerprint}
    if not verify:
        return described
    with hdf5.open_file(path, hdf5.GRAPH) as file, hdf5.as_damage_to(path):
        bare = [name for name in unchecked(file, checks=False) if not name.startswith(IN_FINGERPRINT)]
    return described | _verdict("the contents match their checksums and the fingerprint", bare)


def _verdict(checked: str, bare: list[str]) -> dict[str, str]:
    if not bare:
        return {"verified": checked}
    return {"verified": checked, "could not check": f"{', '.join(bare)}: stored without checksums"}


def _signals(path: AnyPath, verify: bool) -> dict[str, Any]:
    with Signals(path) as signals:
        described = {
            "format": hdf5.SIGNALS,
            **facts(signals.labels, signals.edge_count),
            "shape": list(signals.shape),
            "channels": listing(signals.channels, 8),
            "voices": ", ".join(f"{voice.name} ({voice.channels:,})" for voice in signals.voices),
            **signals.spec.settings.model_dump(exclude_none=True, exclude={"channels"}),
            **({} if signals.basis is None else {"rank": signals.basis.shape[1]}),
            **({} if signals.lost is None else {"lost": signals.lost}),
            "chunk": list(signals.grid.chunk),
            "size": size(resolved(path).stat().st_size),
            "fingerprint": signals.fingerprint,
        }
        if verify:
            if damaged := list(signals.damaged_blocks()):
                raise GLAudioError(signals.damage_report(damaged))
            described |= _verdict(f"all {signals.checksums.size:,} chunks match their checksums", signals.unchecked())
    return described


def _run(path: AnyPath, verify: bool) -> dict[str, Any]:
    run, metrics = read_run(path), read_metrics(path)
    read_weights(path, run)
    verdict = {}
    if verify:
        read_held_out(path)
        read_file(path, HISTORY)
        bare = [name for name in RUN_FILES if name != WEIGHTS and not file_checksums(path)]
        verdict = _verdict("the weights match their checksum" if bare else "all files match their checksums", bare)
    sections = (run.spec.settings, run.model, run.training)
    return {
        "format": "glaudio-run",
        **{name: value for name, value in metrics.items() if name not in ("runs", "report")},
        "targets": listing(run.spec.schema.targets),
        **{name: value for section in sections for name, value in section.model_dump(exclude_none=True).items()},
        **verdict,
    }
