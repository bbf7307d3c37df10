"""The paper's Figure 1: accuracy against the number of steps, at a fixed stopping time.

The decoder's dt grows as the steps get fewer, so that it too integrates over a fixed time. Leapfrog
is unstable at the longest steps, so every point uses the exact wave.

    python -m pipeline.figure1 cora
"""

import sys
from pathlib import Path

from glaudio.recipes import read_recipe
from pipeline.reporting import store
from pipeline.trials import encoded

STEPS = (2, 10, 25, 50, 200)


def main(name: str) -> None:
    path = f"pipeline/recipes/paper/{name}.yaml"
    recipe, scores = read_recipe(Path(path)), {}
    for steps in STEPS:
        stretch = recipe["signal"]["steps"] / steps
        step_size = stretch * recipe["signal"]["step_size"]
        with encoded(f"paper/{name}", path, method="chebyshev", steps=steps, step_size=step_size) as train:
            scores[steps] = train(dt=stretch * recipe["model"]["dt"], repeats=1)
    store(f"scores/figure1/{name}.json", scores)


if __name__ == "__main__":
    main(sys.argv[1])
