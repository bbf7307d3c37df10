# The paper's Table 4, read as its authors' code does: h is the oscillator's dt, and the wave's step is 0.1.
data:
  dataset: texas
signal:
  method: leapfrog
  laplacian: combinatorial
  steps: 10
  step_size: 0.1
  scale: none
  structure: none
  layout: samples
model:
  decoder: oscillator
  depth: 2
  width: 32
  dt: 0.15
  activation: leaky_relu
  embedding: linear
  normalize: none
  input_dropout: 0.4
  dropout: 0.4
  head_depth: 0
training:
  epochs: 300
  batch_size: 256 # The whole training split.
  optimizer: adam
  learning_rate: 0.001
  weight_decay: 0.01
  schedule: plateau
  keep: last
  repeats: 10
