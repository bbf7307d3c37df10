# The paper's ZINC hybrid on a CPU budget: every tenth sample at ten times the dt, and few epochs.
# See zinc-hybrid-full.yaml.
data:
  dataset: zinc
signal:
  method: leapfrog
  laplacian: normalized
  shift: true
  steps: 100
  step_size: 0.1
  scale: none
  structure: none
  layout: compact
model:
  decoder: oscillator
  depth: 3
  width: 150
  activation: leaky_relu
  embedding: linear
  embedding_width: 32
  normalize: none
  gcn_layers: 4
  gcn_width: 40
  walk_steps: 16
  pooling: sum
  head_depth: 1
  stride: 10
  dt: 0.2
training:
  optimizer: adam
  weight_decay: 0
  clip: 1
  epochs: 40
  batch_size: 32
  learning_rate: 0.005
  schedule: cosine
