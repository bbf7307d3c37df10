# The paper's Table 4, read as its authors' code does: h is the oscillator's dt, and the wave's step is 0.1.
data:
  dataset: wisconsin
signal:
  method: leapfrog
  laplacian: normalized
  steps: 4
  step_size: 0.1
  scale: none
  structure: none
  layout: samples
model:
  decoder: oscillator
  depth: 1
  width: 32
  dt: 0.2
  activation: leaky_relu
  embedding: linear
  normalize: none
  input_dropout: 0.3
  dropout: 0.3
  head_depth: 0
training:
  epochs: 300
  batch_size: 256 # The whole training split.
  optimizer: adam
  learning_rate: 0.01
  weight_decay: 0.001
  schedule: plateau
  keep: last
  repeats: 10
