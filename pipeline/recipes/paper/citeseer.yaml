# The paper's Table 4, read as its authors' code does: h is the oscillator's dt, and the wave's step is 0.1.
data:
  dataset: citeseer
signal:
  method: leapfrog
  laplacian: normalized
  steps: 150
  step_size: 0.1
  scale: none
  structure: none
  layout: compact
model:
  decoder: oscillator
  depth: 1
  width: 24
  dt: 0.01
  activation: leaky_relu
  embedding: linear
  normalize: none
  input_dropout: 0.2
  dropout: 0.2
  head_depth: 0
training:
  epochs: 300
  batch_size: 256 # The whole training split.
  optimizer: adam
  learning_rate: 0.0025
  weight_decay: 0.005
  schedule: plateau
  keep: last
  repeats: 10
