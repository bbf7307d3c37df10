# The paper's ZINC LSTM on a CPU budget: every second sample, and few epochs. See zinc-lstm-full.yaml.
data:
  dataset: zinc
signal:
  method: leapfrog
  laplacian: normalized
  shift: true
  steps: 20
  step_size: 0.5
  scale: none
  structure: none
  layout: samples
model:
  decoder: lstm
  depth: 1
  width: 128
  direction: both
  embedding: linear
  normalize: none
  pooling: mean
  head_depth: 2
  embedding_width: 32
  stride: 2
training:
  optimizer: adam
  weight_decay: 0
  clip: 1
  epochs: 40
  batch_size: 32
  learning_rate: 0.005
  schedule: cosine
