# Atom types, degrees and the echo, read by a residual MLP. Bond types are not used.
data:
  dataset: zinc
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
  width: 88
  depth: 3
  embedding: none
  normalize: whiten
  pooling: sum
  head_depth: 2
training:
  epochs: 100
  batch_size: 64
  optimizer: adamw
  learning_rate: 0.005
  weight_decay: 0.03
  schedule: cosine
  clip: 1
  bfloat16: true
  repeats: 4
