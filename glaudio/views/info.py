"""What a graph file, a signal file or a run holds."""

from pathlib import Path
from typing import Any

from glaudio.errors import GLAudioError, listing, size
from glaudio.graph import hdf5
from glaudio.graph.graph import Graph
from glaudio.graph.summary import facts
from glaudio.outputs import AnyPath
from glaudio.store.reader import Signals
from glaudio.store.run import read_metrics, read_run, read_weights


def describe(path: AnyPath, verify: bool = False) -> dict[str, Any]:
    if Path(path).is_dir():
        return _run(path)
    if hdf5.format_of(path) != hdf5.GRAPH:
        return _signals(path, verify)
    graph = Graph.load(path)
    if verify:
        with hdf5.open_file(path, hdf5.GRAPH) as file, hdf5.blaming(path):
            if file.attrs["fingerprint"] != graph.fingerprint:
                raise ValueError("its identifiers, edges or features do not match its fingerprint")
    described = {"format": hdf5.GRAPH, **facts(graph, len(graph.edges)), "fingerprint": graph.fingerprint}
    return described | ({"verified": "the contents match the fingerprint"} if verify else {})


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
            "size": size(signals.path.stat().st_size),
            "fingerprint": signals.fingerprint,
        }
        if verify:
            if damaged := list(signals.damaged_blocks()):
                raise GLAudioError(signals.damage_report(damaged))
            signals.graph()
            described["verified"] = f"all {signals.checksums.size:,} chunks match their checksums"
    return described


def _run(path: AnyPath) -> dict[str, Any]:
    run, metrics = read_run(path), read_metrics(path)
    read_weights(path, run)
    sections = (run.spec.settings, run.model, run.training)
    return {
        "format": "glaudio-run",
        **{name: value for name, value in metrics.items() if name not in ("runs", "report")},
        "targets": listing(run.spec.schema.targets),
        **{name: value for section in sections for name, value in section.model_dump(exclude_none=True).items()},
    }
