# Two heat windows. Each view of a node hears its own mixture of them, and the views must agree.
data:
  dataset: citeseer
signal:
  method: chebyshev
  laplacian: renormalized
  steps: 16
  scale: rows
  structure: none
  layout: compact
model:
  decoder: window
  width: 64
  embedding: linear
  normalize: none
  input_dropout: 0.6
  dropout: 0.5
  decoder_options: {spans: [0.1, 0.3], jitter: 2}
training:
  epochs: 400
  batch_size: 256
  optimizer: adam
  learning_rate: 0.01
  weight_decay: 0.004
  schedule: cosine
  consistency: 2
  repeats: 10
