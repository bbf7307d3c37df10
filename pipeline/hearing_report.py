"""The recipes that hear labels, edges, words or bonds, and their ablations."""

from pipeline.reporting import budget, load, score, table, write

RUNS = {  # Where the scores are, what is heard besides the features, and the best published figure that we know of.
    "counties": ("runs/best/counties/metrics.json", "labels", ""),
    "pasadena": ("runs/best/pasadena/metrics.json", "labels, edges", ""),
    "twitch": ("runs/best/twitch/metrics.json", "labels", ""),
    "wordnet": ("runs/best/wordnet/metrics.json", "labels, edges, words", ""),
    "minesweeper": ("scores/folds/minesweeper-labels.json", "labels", "0.979 (tuned GCN, without labels as input)"),
    "zinc": ("runs/best/zinc-bonds/metrics.json", "bonds", "0.094 (CIN-small, with bonds)"),
    "peptides-func": ("runs/best/peptides-func/metrics.json", "bonds", "about 0.73 (with bonds)"),
}
ABLATED = ("counties", "pasadena", "twitch", "wordnet", "zinc-bonds")


def main() -> None:
    rows = []
    for name, (path, heard, published) in RUNS.items():
        run = load(path)
        rows.append([name, heard, run["metric"], score(run, "val"), f"**{score(run)}**", published, budget(run)])
    ablations = [
        [name, label, score(metrics, "val"), score(metrics)]
        for name in ABLATED
        for label, metrics in load(f"scores/ablation/{name}.json").items()
    ]
    write(
        "hearing.md",
        "# Hearing more",
        "Made by `dvc repro pipeline/supplied/dvc.yaml:hearing-report`. "
        "[The method and its limits](../docs/beyond-the-paper.md). "
        "The four tables have splits of our own, so no published figure applies to them. Trees' epochs are "
        "rounds, and their parameters are leaves. A blend's epochs are its network's.",
        table(["data", "also hears", "metric", "validation", "test", "best published", "budget"], rows),
        "## Ablations",
        "Each row changes one thing and tunes nothing else, with seed 0. `counties` and `pasadena` use trees alone, at "
        "a rate of 0.1, `wordnet` has 2 epochs, and `zinc-bonds` 5. The row without a wave has no labels either.",
        table(["data", "change", "validation", "test"], ablations),
    )


if __name__ == "__main__":
    main()
