# The paper's Peptides-struct LSTM with its whole schedule. It has not been run on the real targets.
data:
  dataset: peptides-struct
signal:
  method: leapfrog
  laplacian: normalized
  shift: false
  steps: 20
  step_size: 0.5
  scale: none
  structure: none
  layout: compact
model:
  decoder: lstm
  depth: 1
  width: 128
  direction: both
  embedding: linear
  normalize: none
  pooling: mean
  head_depth: 2
training:
  optimizer: adam
  weight_decay: 0
  clip: 1
  epochs: 300
  batch_size: 128
  learning_rate: 0.002
  schedule: plateau
