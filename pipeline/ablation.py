"""What each idea gives: a best recipe with one thing taken away at a time.

python -m pipeline.ablation cora
"""

import sys
from typing import Any

from pipeline.reporting import store
from pipeline.trials import encoded

Change = tuple[dict[str, Any], dict[str, Any]]
"""To the signal, and to the model or its training."""

HOPS: Change = ({"method": "hops"}, {})
ALONE: Change = ({}, {"samples": 1})
BUDGETS: dict[str, dict[str, Any]] = {
    "cora": {"repeats": 2},
    "texas": {"repeats": 1},
    "minesweeper": {"fold": 0, "epochs": 25},
    "zinc": {"epochs": 5, "repeats": 1},
}
CHANGES: dict[str, dict[str, Change]] = {
    "cora": {
        "no jitter": ({}, {"decoder_options": {"spans": [0.15, 0.5]}}),
        "no consistency loss": ({}, {"consistency": 0}),
        "no unit-length rows": ({"scale": "none"}, {}),
        "hops for the wave": HOPS,
        "sample 0 alone": ALONE,
    },
    "texas": {
        "no gate": ({}, {"gate": False}),
        "no whitening": ({}, {"normalize": "standard"}),
        "hops for the wave": HOPS,
        "sample 0 alone": ALONE,
    },
    "minesweeper": {
        "mlp for the recurrent decoder": ({}, {"decoder": "mlp", "embedding": "none", "weight_decay": 1}),
        "hops for the wave": HOPS,
        "sample 0 alone": ALONE,
    },
    "zinc": {
        "no echo": ({"structure": "degree"}, {}),
        "no whitening": ({}, {"normalize": "standard"}),
        "no residual blocks": ({}, {"depth": 0}),
        "lstm for the mlp": ({}, {"decoder": "lstm", "depth": 1, "embedding": "linear", "embedding_width": 32}),
        "hops for the wave": HOPS,
    },
}


def main(name: str) -> None:
    scores = {}
    for label, (signal, training) in ({"the recipe": ({}, {})} | CHANGES[name]).items():
        with encoded(f"best/{name}", f"pipeline/recipes/best/{name}.yaml", **signal) as train:
            scores[label] = train(**BUDGETS[name] | training)
    store(f"scores/ablation/{name}.json", scores)


if __name__ == "__main__":
    main(sys.argv[1])
