"""A recipe that plays labels, on every split of its graph. Each split needs a signal of its own.

python -m pipeline.each_fold minesweeper-labels
"""

import sys

from glaudio import Graph
from glaudio.training.train import summary
from pipeline.reporting import store
from pipeline.trials import encoded


def main(name: str) -> None:
    graph, results = Graph.load(f"data/graphs/best/{name}.h5"), []
    for fold in range(len(graph.splits)):
        with encoded(graph, f"pipeline/recipes/best/{name}.yaml", fold=fold) as train:
            results.append(train())
    store(f"scores/folds/{name}.json", summary(results[0]["metric"], [run for one in results for run in one["runs"]]))


if __name__ == "__main__":
    main(sys.argv[1])
