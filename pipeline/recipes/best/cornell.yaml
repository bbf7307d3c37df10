# Two whitened samples: a page's own words, and what is new in the first step of the wave.
data:
  dataset: cornell
signal:
  method: chebyshev
  laplacian: renormalized
  steps: 4
  scale: rows
  structure: none
model:
  decoder: mlp
  samples: 2
  width: 64
  depth: 0
  embedding: linear
  normalize: whiten
  input_dropout: 0.5
  dropout: 0.5
training:
  epochs: 100
  batch_size: 256
  optimizer: adam
  learning_rate: 0.01
  weight_decay: 0.03
  schedule: cosine
  fold: all
  repeats: 3
