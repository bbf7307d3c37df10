# The experiments. A group's name runs all of it, and group@name runs one:
#
#   dvc repro pipeline/dvc.yaml:paper@cora     paper, best: one run for each recipe
#   dvc repro pipeline/dvc.yaml:paper-report   paper-report, best-report: the tables, and all that they need
#   dvc repro pipeline/dvc.yaml:study          the studies of the encodings
#   dvc repro pipeline/dvc.yaml:full           the paper's long schedules, which want a GPU
#
# An item such as paper/cora names a recipe, and its graph, signal and run under data/.
# Those that need a file which you must supply are in supplied/dvc.yaml.
vars:
  - paper:
      cora: paper/cora
      citeseer: paper/citeseer
      pubmed: paper/pubmed
      texas: paper/texas
      wisconsin: paper/wisconsin
      cornell: paper/cornell
      zinc-lstm: paper/zinc-lstm
      zinc-hybrid: paper/zinc-hybrid
    full:
      zinc-lstm: paper/zinc-lstm-full
      zinc-hybrid: paper/zinc-hybrid-full
      peptides-struct: paper/peptides-struct
    best:
      cora: best/cora
      citeseer: best/citeseer
      pubmed: best/pubmed
      texas: best/texas
      wisconsin: best/wisconsin
      cornell: best/cornell
      minesweeper: best/minesweeper
      zinc: best/zinc
      zinc-bonds: best/zinc-bonds

stages:
  prepare-paper:
    foreach: ${paper}
    do: &prepare
      wdir: ..
      cmd: glaudio prepare --recipe pipeline/recipes/${item}.yaml -o data/graphs/${item}.h5
      deps:
        - glaudio/sources
        - glaudio/arithmetic.py
        - glaudio/documents.py
        - glaudio/errors.py
        - glaudio/outputs.py
        - glaudio/recipes.py
        - glaudio/settings.py
        - glaudio/spill.py
        - glaudio/cli
        - glaudio/graph
        - glaudio/store
        - glaudio/tables
      params:
        - pipeline/recipes/${item}.yaml: [data]
      outs:
        - data/graphs/${item}.h5
  encode-paper:
    foreach: ${paper}
    do: &encode
      wdir: ..
      cmd: glaudio encode data/graphs/${item}.h5 --recipe pipeline/recipes/${item}.yaml -o data/signals/${item}.h5
      deps:
        - data/graphs/${item}.h5
        - glaudio/encoding
        - glaudio/waves
        - glaudio/arithmetic.py
        - glaudio/documents.py
        - glaudio/errors.py
        - glaudio/outputs.py
        - glaudio/recipes.py
        - glaudio/settings.py
        - glaudio/spill.py
        - glaudio/cli
        - glaudio/graph
        - glaudio/store
        - glaudio/tables
      params:
        - pipeline/recipes/${item}.yaml: [signal]
      outs:
        - data/signals/${item}.h5
  paper:
    foreach: ${paper}
    do: &train
      wdir: ..
      cmd: glaudio train data/signals/${item}.h5 --recipe pipeline/recipes/${item}.yaml -o data/runs/${item}
      deps:
        - data/signals/${item}.h5
        - glaudio/models
        - glaudio/training
        - glaudio/arithmetic.py
        - glaudio/documents.py
        - glaudio/errors.py
        - glaudio/outputs.py
        - glaudio/recipes.py
        - glaudio/settings.py
        - glaudio/spill.py
        - glaudio/cli
        - glaudio/graph
        - glaudio/store
        - glaudio/tables
      params:
        - pipeline/recipes/${item}.yaml: [model, training]
      outs:
        - data/runs/${item}

  prepare-full: {foreach: "${full}", do: *prepare}
  encode-full: {foreach: "${full}", do: *encode}
  full: {foreach: "${full}", do: *train}

  prepare-best: {foreach: "${best}", do: *prepare}
  encode-best: {foreach: "${best}", do: *encode}
  best: {foreach: "${best}", do: *train}

  prepare-played: {foreach: {minesweeper: best/minesweeper-labels}, do: *prepare}
  played:
    foreach: [minesweeper-labels]
    do:
      wdir: ..
      cmd: python -m pipeline.each_fold ${item}
      deps:
        - data/graphs/best/${item}.h5
        - glaudio
        - pipeline/each_fold.py
        - pipeline/reporting.py
        - pipeline/trials.py
        - pipeline/recipes/best/${item}.yaml
      outs:
        - data/scores/folds/${item}.json

  paper-splits:
    foreach: {texas: paper/texas, wisconsin: paper/wisconsin, cornell: paper/cornell}
    do:
      <<: *train
      cmd: >-
        glaudio train data/signals/${item}.h5 --recipe pipeline/recipes/${item}.yaml
        --fold all --repeats 1 -o data/runs/${item}-splits
      outs:
        - data/runs/${item}-splits

  baselines:
    foreach: [cora, citeseer, pubmed, texas, wisconsin, cornell]
    do:
      wdir: ..
      cmd: python -m pipeline.baselines ${item}
      deps:
        - data/graphs/paper/${item}.h5
        - glaudio
        - pipeline/baselines.py
        - pipeline/reporting.py
      outs:
        - data/scores/baselines/${item}.json

  figure1:
    foreach: [cora, citeseer, pubmed]
    do:
      wdir: ..
      cmd: python -m pipeline.figure1 ${item}
      deps:
        - data/graphs/paper/${item}.h5
        - glaudio
        - pipeline/figure1.py
        - pipeline/reporting.py
        - pipeline/trials.py
        - pipeline/recipes/paper/${item}.yaml
      outs:
        - data/scores/figure1/${item}.json

  paper-report:
    wdir: ..
    cmd: python -m pipeline.paper_report
    always_changed: true # It also reads the run on Peptides-func, if there is one.
    deps:
      - data/runs/paper/cora
      - data/runs/paper/citeseer
      - data/runs/paper/pubmed
      - data/runs/paper/texas
      - data/runs/paper/texas-splits
      - data/runs/paper/wisconsin
      - data/runs/paper/wisconsin-splits
      - data/runs/paper/cornell
      - data/runs/paper/cornell-splits
      - data/runs/paper/zinc-lstm
      - data/runs/paper/zinc-hybrid
      - data/scores/baselines
      - data/scores/figure1
      - glaudio
      - pipeline/paper_report.py
      - pipeline/reporting.py
    outs: [data/reports/paper.md, data/reports/figure1.png]

  ablation:
    foreach: [cora, texas, minesweeper, zinc]
    do:
      wdir: ..
      cmd: python -m pipeline.ablation ${item}
      deps:
        - data/graphs/best/${item}.h5
        - glaudio
        - pipeline/ablation.py
        - pipeline/reporting.py
        - pipeline/trials.py
        - pipeline/recipes/best/${item}.yaml
      outs:
        - data/scores/ablation/${item}.json

  best-report:
    wdir: ..
    cmd: python -m pipeline.best_report
    deps:
      - data/runs/best/cora
      - data/runs/best/citeseer
      - data/runs/best/pubmed
      - data/runs/best/texas
      - data/runs/best/wisconsin
      - data/runs/best/cornell
      - data/runs/best/minesweeper
      - data/runs/best/zinc
      - data/scores/ablation/cora.json
      - data/scores/ablation/texas.json
      - data/scores/ablation/minesweeper.json
      - data/scores/ablation/zinc.json
      - pipeline/best_report.py
      - pipeline/reporting.py
    outs: [data/reports/best.md]

  picture:
    wdir: ..
    cmd: python -m pipeline.picture
    deps: [glaudio, pipeline/picture.py, pipeline/reporting.py]
    outs: [data/reports/spread.png]

  study:
    foreach: [convergence, modes, encodings, reach]
    do:
      wdir: ..
      cmd: python -m pipeline.study.${item}
      deps:
        - data/graphs/best/cora.h5
        - data/graphs/best/minesweeper.h5
        - data/graphs/best/wisconsin.h5
        - data/graphs/best/zinc.h5
        - glaudio
        - pipeline/baselines.py
        - pipeline/reporting.py
        - pipeline/study/${item}.py
        - pipeline/trials.py
      outs:
        - data/reports/${item}.md
        - data/reports/${item}.png
