"""The paper's Tables 1 to 3 and Figure 1, with our figures beside the published ones."""

from typing import Any

from glaudio.views.canvas import canvas, save
from pipeline.reporting import REPORTS, budget, load, score, table, write

# As published in the paper, which quotes the other models from earlier ones.
TABLE_1_MODELS = ("GLAudio", "GCN", "GraphCON-GCN", "GAT", "GraphCON-GAT")
TABLE_1 = {
    "cora": (0.795, 0.815, 0.819, 0.818, 0.832),
    "citeseer": (0.686, 0.719, 0.729, 0.714, 0.732),
    "pubmed": (0.781, 0.778, 0.788, 0.787, 0.795),
    "texas": (0.802, 0.551, 0.854, 0.522, 0.822),
    "wisconsin": (0.831, 0.518, 0.878, 0.494, 0.857),
    "cornell": (0.764, 0.605, 0.843, 0.619, 0.832),
}
TABLE_2_OURS = {"zinc-lstm": ("GLAudio, LSTM", 0.4342), "zinc-hybrid": ("GLAudio, hybrid", 0.3157)}
TABLE_2 = {
    "GIN": 0.41,
    "GatedGCN": 0.42,
    "DGN": 0.22,
    "GCN": 0.47,
    "GraphCON-GCN": 0.22,
    "GAT": 0.46,
    "GraphCON-GAT": 0.23,
}
TABLE_3 = {"GLAudio, LSTM": 0.3569, "GCN": 0.3496, "GIN": 0.3547, "GatedGCN": 0.3420, "Transformer + LapPE": 0.2529}
WEBKB, CITATION = ("texas", "wisconsin", "cornell"), ("cora", "citeseer", "pubmed")


def run(name: str) -> dict[str, Any]:
    return dict(load(f"runs/paper/{name}/metrics.json"))


def table_1() -> str:
    baselines = {name: load(f"scores/baselines/{name}.json") for name in TABLE_1}
    rows = [
        ["**GLAudio, ours**", *(score(run(name)) for name in TABLE_1)],
        ["GLAudio, ours, ten splits with seed 0", *(score(run(f"{n}-splits")) if n in WEBKB else "" for n in TABLE_1)],
        *([f"{model}, ours", *(score(baselines[name][model]) for name in TABLE_1)] for model in ("MLP", "GCN", "GAT")),
        *(
            [f"{model}, published", *(f"{row[i]:.3f}" for row in TABLE_1.values())]
            for i, model in enumerate(TABLE_1_MODELS)
        ),
    ]
    return table(["model", *TABLE_1], rows)


def table_2() -> str:
    ours = [
        [model, score(run(name)), published, budget(run(name))] for name, (model, published) in TABLE_2_OURS.items()
    ]
    return table(["model", "ours", "published", "our budget"], ours + [[m, "", mae, ""] for m, mae in TABLE_2.items()])


def figure_1() -> str:
    curves = {name: load(f"scores/figure1/{name}.json") for name in CITATION}
    figure, (ax,) = canvas()
    for name, curve in curves.items():
        ax.plot(list(map(int, curve)), [point["test"] for point in curve.values()], ".-", label=name)
    steps = list(curves["cora"])
    ax.set(xscale="log", xlabel="steps to the same stopping time", ylabel="test accuracy")
    ax.set_xticks(list(map(int, steps)), steps)
    ax.minorticks_off()
    ax.legend(frameon=False)
    save(figure, REPORTS / "figure1.png")
    return table(["steps", *steps], [[name, *map(score, curve.values())] for name, curve in curves.items()])


def peptides_func() -> str:
    try:
        metrics = run("peptides-func")
    except FileNotFoundError:
        return (
            "The same model has not been run on Peptides-func. That needs the table that `data/README.md` describes, "
            "and `dvc repro pipeline/supplied/dvc.yaml:train@peptides-paper`."
        )
    return (
        "On Peptides-func, which has the same molecules, the same model reaches a test average precision of "
        f"{score(metrics)} ({budget(metrics)})."
    )


def main() -> None:
    write(
        "paper.md",
        "# The paper's tables",
        "Made by `dvc repro pipeline/dvc.yaml:paper-report`. [The method and its limits](../docs/paper.md).",
        "## Table 1: node classification",
        "Test accuracy on the public split, or on WebKB's split 0: mean and standard deviation over seeds 0 to 9. "
        "GLAudio trains for 300 epochs and reports the last, but on Cornell the best on validation. "
        "Our baselines have their papers' settings, use seeds 0 to 4, train for 200 and report the best on validation.",
        table_1(),
        "## Table 2: ZINC",
        "Test MAE, without bond types.",
        table_2(),
        "## Table 3: Peptides-struct",
        "**Not reproduced.** These test MAEs are all published ones.",
        table(["model", "published"], TABLE_3.items()),
        peptides_func(),
        "## Figure 1: accuracy against the number of steps",
        "![Accuracy against steps](figure1.png)",
        "The exact wave, with the stopping times of Table 1. Seed 0.",
        figure_1(),
    )


if __name__ == "__main__":
    main()
