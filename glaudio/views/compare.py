"""How far one signal is from another, or one run from another."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError, listing, require_memory
from glaudio.outputs import AnyPath, resolved
from glaudio.recipes import Request, keywords
from glaudio.settings import Budget
from glaudio.store.reader import Signals
from glaudio.store.run import read_held_out, read_metrics, read_run
from glaudio.views.offset import OffsetFit

WORST = 10
PIECE_BYTES = 1 << 25
BYTES_PER_VALUE = 48


def compare(
    a: AnyPath, b: AnyPath, output: AnyPath | None = None, *, memory: int | str | None = None, **options: Any
) -> dict[str, Any]:
    """Compare the signal file ``a`` with the reference ``b``, or compare two runs.

    ``output`` is a self-contained HTML report to write as well. Two runs need the same items and edges.
    Their features may differ.
    """
    budget = Request(None, keywords(locals(), Budget), Budget)[Budget]
    if resolved(a).is_dir() or resolved(b).is_dir():
        result = _compare_runs(a, b)
    else:
        with Signals(a) as first, Signals(b) as second:
            result = _compare_signals(first, second, budget.memory)
    result = {"a": str(a), "b": str(b)} | result
    if output is not None:
        from glaudio.views.report import write_html

        write_html(result, output)
    return result


def _compare_signals(a: Signals, b: Signals, memory: int) -> dict[str, Any]:
    _require_same_input(a, b)
    own, other = _common_samples(a, b)
    fit = OffsetFit(a.times[own], b.times, len(a) * a.shape[2], memory // 4)
    # Row 0 holds squared errors, and row 1 the reference's squared values.
    by_node, by_cell = np.zeros((2, len(a))), np.zeros((2, len(own), a.shape[2]))
    largest = np.zeros(2)
    for nodes in _pieces(a, b, memory):
        whole = b[nodes]
        reference = whole[:, other].astype(np.float64)
        error = a[nodes][:, own] - reference
        fit.add(error, whole)
        for row, values in enumerate((error, reference)):
            largest[row] = max(largest[row], values.max(), -values.min())
            by_node[row, nodes] = np.square(values, out=values).sum(axis=(1, 2))
            by_cell[row] += values.sum(axis=0)
    worst = np.argsort(-by_node[0], kind="stable")[:WORST]
    offset, explained = fit.best()
    return {
        "kind": "signals",
        "relative_error": _relative(*by_node.sum(axis=1)),
        "max_error": float(largest[0]),
        "max_value": float(largest[1]),
        "time_offset": offset,
        "explained_by_offset": explained,
        "samples_compared": len(own),
        "settings": _differences(a.spec.settings, b.spec.settings),
        "over_time": [
            {"time": t} | _errors(cell) for t, cell in zip(a.times[own].tolist(), by_cell.sum(2).T, strict=True)
        ],
        "by_channel": [{"channel": c} | _errors(cell) for c, cell in zip(a.channels, by_cell.sum(1).T, strict=True)],
        "worst_nodes": [{"node": str(a.node_ids[node])} | _errors(by_node[:, node]) for node in worst],
    }


def _relative(error: float, reference: float) -> float | None:
    """``None`` if only the reference is zero, since JSON has no infinity."""
    return float(np.sqrt(error / reference)) if reference else None if error else 0.0


def _errors(squares: np.ndarray) -> dict[str, Any]:
    return {"error": float(np.sqrt(squares[0])), "relative_error": _relative(*squares)}


def _differences(first: Any, second: Any) -> dict[str, list[Any]]:
    return {name: [value, getattr(second, name)] for name, value in first if value != getattr(second, name)}


def _pieces(a: Signals, b: Signals, memory: int) -> Iterator[slice]:
    node_bytes = BYTES_PER_VALUE * max(a.shape[1], b.shape[1]) * a.shape[2]
    held = 96 * len(a) + 2 * a.labels.targets.nbytes + a.grid.chunk_bytes + b.grid.chunk_bytes
    require_memory(4 / 3 * (held + node_bytes), memory, "Comparing these files")
    height, fits = max(a.grid.chunk[0], b.grid.chunk[0]), max(1, (memory * 3 // 4 - held) // node_bytes)
    step = min(fits, max(1, min(fits, PIECE_BYTES // node_bytes) // height) * height)
    return (slice(start, start + step) for start in range(0, len(a), step))


def _common_samples(a: Signals, b: Signals) -> tuple[np.ndarray, np.ndarray]:
    nearest = np.rint(a.times / b.times[1]).clip(max=len(b.times) - 1).astype(int)
    (own,) = np.nonzero(np.isclose(a.times, b.times[nearest], rtol=1e-7, atol=0))
    if len(own) < 2:
        raise GLAudioError(
            f"The time grids, with steps of {a.times[1]:.9g} and {b.times[1]:.9g}, coincide only at the start. "
            "Encode one with a --step-size that is a multiple of the other's."
        )
    return own, nearest[own]


def _require_same_input(a: Signals, b: Signals) -> None:
    if a.fingerprint != b.fingerprint:
        if (len(a), a.edge_count) != (len(b), b.edge_count):
            what = f"size: {len(a):,} nodes and {a.edge_count:,} edges against {len(b):,} and {b.edge_count:,}"
        else:
            graphs = a.graph(), b.graph()
            parts = {
                "node_ids": "node identifiers",
                "graph_ids": "graph identifiers",
                "edges": "edges",
                "weights": "weights",
            }
            differing = (
                label for name, label in parts.items() if not np.array_equal(*(getattr(g, name) for g in graphs))
            )
            what = next(differing, "features")
        raise GLAudioError(
            f"{a.path} and {b.path} come from different graphs, which differ in {what}. Encode one graph twice."
        )
    if a.channels != b.channels:
        only = listing(sorted(set(a.channels) ^ set(b.channels)), 4) or "their order"
        raise GLAudioError(
            f"The channels of {a.path} and {b.path} differ in {only}. Encode both with the same --structure."
        )


def _compare_runs(a: AnyPath, b: AnyPath) -> dict[str, Any]:
    runs, metrics = (read_run(a), read_run(b)), (read_metrics(a), read_metrics(b))
    schema, other = (run.spec.schema for run in runs)
    same_features = runs[0].fingerprint == runs[1].fingerprint
    if not same_features and (runs[0].outline is None or runs[0].outline != runs[1].outline):
        raise GLAudioError(
            f"{a} and {b} were trained on different graphs. Compare runs on the same items, in one order, and edges."
        )
    if (schema.task, schema.targets, schema.classes) != (other.task, other.targets, other.classes):
        raise GLAudioError(f"{a} and {b} predict different targets. Compare runs on one task.")
    held = read_held_out(a), read_held_out(b)
    _, rows, other_rows = np.intersect1d(held[0]["items"], held[1]["items"], return_indices=True)
    first, second = held[0]["predictions"][rows], held[1]["predictions"][other_rows]
    agreement = None
    if len(rows) and schema.task != "regression":
        same = first.argmax(1) == second.argmax(1) if schema.has_one_class else (first > 0.5) == (second > 0.5)
        agreement = float(same.mean())
    settings = _differences(runs[0].spec.settings, runs[1].spec.settings)
    if not same_features:
        own, others = ([*each.channels, *each.extra_channels] for each in (schema, other))
        settings["features"] = [_only_in(own, others), _only_in(others, own)]
    names = [each["metric"] for each in metrics]
    return {
        "kind": "runs",
        "metric": " and ".join(dict.fromkeys(names)),
        **{name: [each[name] for each in metrics] for name in ("val", "test", "parameters")},
        "items_compared": len(rows),
        "agreement": agreement,
        "mean_difference": float(np.abs(first - second).mean()) if len(rows) else None,
        "settings": settings
        | _differences(runs[0].model, runs[1].model)
        | _differences(runs[0].training, runs[1].training),
    }


def _only_in(channels: list[str], others: list[str]) -> str:
    shared = set(others)
    own = [name for name in channels if name not in shared]
    return f"{len(channels):,} channels" + (f", with {listing(own, 4)}" if own else "")
