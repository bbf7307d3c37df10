# The demo: about a minute, with no network. The real experiments are in pipeline/dvc.yaml.
vars:
  - recipe: pipeline/recipes/demo/demo.yaml
    methods: [leapfrog, spectral]

stages:
  prepare:
    cmd: glaudio prepare --recipe ${recipe} -o data/graphs/demo.h5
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
      - ${recipe}: [data]
    outs: [data/graphs/demo.h5]

  encode:
    foreach: ${methods}
    do:
      cmd: glaudio encode data/graphs/demo.h5 --recipe ${recipe} --method ${item} -o data/signals/demo/${item}.h5
      deps:
        - data/graphs/demo.h5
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
        - ${recipe}: [signal]
      outs:
        - data/signals/demo/${item}.h5

  compare:
    cmd: >-
      glaudio compare data/signals/demo/leapfrog.h5 data/signals/demo/spectral.h5
      --json -o data/reports/demo.html > data/comparison.json
    deps:
      - data/signals/demo/leapfrog.h5
      - data/signals/demo/spectral.h5
      - glaudio/views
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
    outs: [data/reports/demo.html]
    metrics: [data/comparison.json]

  train:
    foreach: ${methods}
    do:
      cmd: glaudio train data/signals/demo/${item}.h5 --recipe ${recipe} -o data/runs/demo/${item}
      deps:
        - data/signals/demo/${item}.h5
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
        - ${recipe}: [model, training]
      outs:
        - data/runs/demo/${item}/run.json
        - data/runs/demo/${item}/weights.safetensors
        - data/runs/demo/${item}/held_out.safetensors
      metrics:
        - data/runs/demo/${item}/metrics.json
      plots:
        - data/runs/demo/${item}/history.csv: {x: epoch, y: val}

  report:
    cmd: python -m pipeline.demo_report
    deps:
      - data/comparison.json
      - data/runs/demo/leapfrog/metrics.json
      - data/runs/demo/spectral/metrics.json
      - pipeline/demo_report.py
      - pipeline/reporting.py
    outs: [data/reports/demo.md]
