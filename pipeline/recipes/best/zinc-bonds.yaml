# The ZINC model, which also hears how many bonds of each order an atom has.
data:
  dataset: zinc
  bonds: true
signal:
  method: chebyshev
  laplacian: renormalized
  steps: 12
  step_size: 1.5
  scale: none
  structure: echo
  layout: compact
model:
  decoder: mlp
  samples: 7
  width: 96
  dropout: 0.1
  depth: 3
  embedding: none
  normalize: whiten
  pooling: sum
  head_depth: 2
training:
  epochs: 80
  batch_size: 64
  optimizer: adamw
  learning_rate: 0.005
  weight_decay: 0.05
  schedule: cosine
  clip: 1
