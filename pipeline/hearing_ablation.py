"""What each idea gives: a recipe that hears more, with one thing taken away at a time, on one seed and a small budget.

python -m pipeline.hearing_ablation counties
"""

import sys
from dataclasses import replace
from typing import Any

from glaudio import Graph
from pipeline.reporting import store
from pipeline.trials import encoded

TREES = {"decoder": "trees", "learning_rate": 0.1, "patience": 20}
BUDGETS: dict[str, dict[str, Any]] = {
    "counties": TREES,
    "pasadena": TREES,
    "twitch": {},
    "wordnet": {"epochs": 2},
    "zinc-bonds": {"epochs": 5},
}
NO_LABELS = {"play_labels": False}
LONG: dict[str, dict[str, Any]] = {
    "no labels": NO_LABELS,
    "no quantiles": {"scale": "standard"},
    "the renormalized operator": {"laplacian": "renormalized"},
    "a wave of 16 steps": {"steps": 16},
    "60 hops: equal products": {"method": "hops", "steps": 60},
    "768 hops: equal reach": {"method": "hops", "steps": 768},
}
"""96 steps of the wave take 60 products. Its widest window is heat at time 256, and that over 768 hops spans 256."""
SIGNALS: dict[str, dict[str, dict[str, Any]]] = {
    "counties": LONG,
    "pasadena": LONG,
    "twitch": {"no labels": NO_LABELS, "no quantiles": {"scale": "standard"}, "8 hops": {"method": "hops"}},
    "wordnet": {"no labels": NO_LABELS, "12 hops": {"method": "hops"}},
    "zinc-bonds": {},
}


def without_edge_channels(graph: Graph) -> Graph:
    schema = graph.schema.model_copy(update={"edge_columns": (), "directed": False})
    return replace(graph, schema=schema, features=graph.features[:, : schema.width])


def main(name: str) -> None:
    graph, recipe = Graph.load(f"data/graphs/best/{name}.h5"), f"pipeline/recipes/best/{name}.yaml"
    budget, scores = BUDGETS[name] | {"repeats": 1}, {}
    changes: dict[str, dict[str, Any]] = {"the recipe": {}, **SIGNALS[name]}
    for label, signal in changes.items():
        with encoded(graph, recipe, **signal) as train:
            scores[label] = train(**budget)
            if signal is NO_LABELS:  # Sample 0 of played labels is silent anyway.
                scores["no wave: sample 0 alone"] = train(**budget, samples=1)
    if graph.schema.edge_channels:
        with encoded(without_edge_channels(graph), recipe) as train:
            scores["no channels from edges"] = train(**budget)
    store(f"scores/ablation/{name}.json", scores)


if __name__ == "__main__":
    main(sys.argv[1])
