# Two whitened samples: a page's own words, and what is new in the first step of the wave.
# The gate and a strong penalty leave only the few words that tell the classes apart.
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
  width: 16
  depth: 0
  embedding: separate
  normalize: whiten
  gate: true
  input_dropout: 0.3
  dropout: 0.2
training:
  epochs: 150
  batch_size: 256
  optimizer: adam
  learning_rate: 0.03
  weight_decay: 0.01
  schedule: cosine
  fold: all
  repeats: 3
