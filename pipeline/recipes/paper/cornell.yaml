# The paper's Table 4, read as its authors' code does: h is the oscillator's dt, and the wave's step is 0.1.
data:
  dataset: cornell
signal:
  method: leapfrog
  laplacian: normalized
  steps: 2
  step_size: 0.1
  scale: none
  structure: none
  layout: samples
model:
  decoder: oscillator
  depth: 1
  width: 48
  dt: 0.7
  activation: relu
  embedding: linear
  normalize: none
  input_dropout: 0 # Chosen over 0.4 on validation.
  dropout: 0.4
  head_depth: 0
training:
  epochs: 300
  batch_size: 256 # The whole training split.
  optimizer: adam
  learning_rate: 0.0025
  weight_decay: 0.005
  schedule: plateau
  keep: best # Chosen over last on validation.
  repeats: 10
