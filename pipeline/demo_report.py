"""The demo's summary: how far the two signals are apart, and what a model learns from each."""

from pipeline.reporting import load, score, table, write


def main() -> None:
    comparison = load("comparison.json")
    runs = {method: load(f"runs/demo/{method}/metrics.json") for method in ("leapfrog", "spectral")}
    rows = [[method, run["decoder"], score(run, "val"), score(run)] for method, run in runs.items()]
    if alone := runs["spectral"].get("sample_0"):
        rows.append(["none: a node's own features", "mlp", f"{alone['val']:.3f}", f"{alone['test']:.3f}"])
    paragraphs = (
        "# Demo",
        f"Leapfrog is {comparison['relative_error']:.1%} away from the exact wave. "
        f"A time offset of {comparison['time_offset']:.3f} explains {comparison['explained_by_offset']:.0%} of that.",
        table(["signal", "decoder", "validation accuracy", "test accuracy"], rows),
    )
    write("demo.md", *paragraphs)
    print(*paragraphs, sep="\n\n")


if __name__ == "__main__":
    main()
