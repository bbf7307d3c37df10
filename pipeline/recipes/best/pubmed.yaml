# Two heat windows. Each view of a node hears its own mixture of them, and the views must agree.
data:
  dataset: pubmed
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
  input_dropout: 0.5
  dropout: 0.5
  decoder_options: {spans: [0.15, 0.5], jitter: 2}
training:
  epochs: 300
  batch_size: 256
  optimizer: adam
  learning_rate: 0.01
  weight_decay: 0.001
  schedule: cosine
  consistency: 2
  repeats: 10
