# The experiments on files that you must supply. data/README.md says what each is, and where it comes from.
#
#   dvc repro pipeline/supplied/dvc.yaml:train@counties    needs counties/ in the folder `tables` of params.yaml
#   dvc repro pipeline/supplied/dvc.yaml:train@peptides    needs the file `peptides` of params.yaml
#   dvc repro pipeline/supplied/dvc.yaml:hearing-report    needs all four tables, and that file
vars:
  - recipes:
      counties: best/counties
      pasadena: best/pasadena
      twitch: best/twitch
      wordnet: best/wordnet
      peptides: best/peptides-func
      peptides-paper: paper/peptides-func
      peptides-full: paper/peptides-func-full

stages:
  prepare-table:
    foreach: {counties: csv, pasadena: csv.gz, twitch: csv.gz, wordnet: csv.gz}
    do:
      wdir: ../..
      cmd: >-
        glaudio prepare --recipe pipeline/recipes/best/${key}.yaml --edges "${tables}/${key}/edges.${item}"
        --nodes "${tables}/${key}/nodes.${item}" -o data/graphs/best/${key}.h5
      deps:
        - ${tables}/${key}/edges.${item}
        - ${tables}/${key}/nodes.${item}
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
        - pipeline/recipes/best/${key}.yaml: [data]
      outs:
        - data/graphs/best/${key}.h5

  prepare-peptides:
    foreach: [best/peptides-func, paper/peptides-func, paper/peptides-func-full]
    do:
      wdir: ../..
      cmd: glaudio prepare --recipe pipeline/recipes/${item}.yaml --molecules "${peptides}" -o data/graphs/${item}.h5
      deps:
        - ${peptides}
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

  encode:
    foreach: ${recipes}
    do:
      wdir: ../..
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

  train:
    foreach: ${recipes}
    do:
      wdir: ../..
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

  hearing-ablation:
    foreach: [counties, pasadena, twitch, wordnet, zinc-bonds]
    do:
      wdir: ../..
      cmd: python -m pipeline.hearing_ablation ${item}
      deps:
        - data/graphs/best/${item}.h5
        - glaudio
        - pipeline/hearing_ablation.py
        - pipeline/reporting.py
        - pipeline/trials.py
        - pipeline/recipes/best/${item}.yaml
      outs:
        - data/scores/ablation/${item}.json

  hearing-report:
    wdir: ../..
    cmd: python -m pipeline.hearing_report
    deps:
      - data/runs/best/counties
      - data/runs/best/pasadena
      - data/runs/best/twitch
      - data/runs/best/wordnet
      - data/runs/best/zinc-bonds
      - data/runs/best/peptides-func
      - data/scores/folds
      - data/scores/ablation/counties.json
      - data/scores/ablation/pasadena.json
      - data/scores/ablation/twitch.json
      - data/scores/ablation/wordnet.json
      - data/scores/ablation/zinc-bonds.json
      - pipeline/hearing_report.py
      - pipeline/reporting.py
    outs: [data/reports/hearing.md]
