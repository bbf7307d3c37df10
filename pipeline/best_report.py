"""Our best recipes beside published results, and the ablations."""

from pipeline.reporting import budget, load, score, table, write

PUBLISHED = {  # The GLAudio paper's figure, and the best that we know of.
    "cora": ("0.795", "0.855 (GCNII)"),
    "citeseer": ("0.686", "0.754 (GRAND)"),
    "pubmed": ("0.781", "0.827 (GRAND)"),
    "texas": ("split 0 only", "0.873 (FSGNN)"),
    "wisconsin": ("split 0 only", "0.884 (FSGNN)"),
    "cornell": ("split 0 only", "0.870 (FSGNN)"),
    "minesweeper": ("", "0.979 (tuned GCN)"),
    "zinc": ("0.316", "0.139 (CIN, GSN; given the rings)"),
}


def main() -> None:
    runs = {name: load(f"runs/best/{name}/metrics.json") for name in PUBLISHED}
    rows = [
        [name, run["metric"], score(run, "val"), f"**{score(run)}**", *PUBLISHED[name], budget(run)]
        for name, run in runs.items()
    ]
    ablations = [
        [name, label, score(metrics, "val"), score(metrics), budget(metrics)]
        for name in ("cora", "texas", "minesweeper", "zinc")
        for label, metrics in load(f"scores/ablation/{name}.json").items()
    ]
    write(
        "best.md",
        "# The best recipes",
        "Made by `dvc repro pipeline/dvc.yaml:best-report`. [The method and its limits](../docs/beyond-the-paper.md). "
        "Scores are means and standard deviations over the splits and seeds in the budget.",
        table(["data", "metric", "validation", "test", "the paper, published", "best published", "budget"], rows),
        "## Ablations",
        "Each row changes one thing and tunes nothing else, on a smaller budget than above.",
        table(["data", "change", "validation", "test", "budget"], ablations),
    )


if __name__ == "__main__":
    main()
