# The minesweeper model, which also hears the training labels. pipeline.each_fold gives each split its own signal.
data:
  dataset: minesweeper
signal:
  method: chebyshev
  laplacian: renormalized
  steps: 8
  play_labels: true
  scale: standard
  structure: degree
model:
  decoder: gru
  width: 32
  depth: 2
  embedding: linear
  normalize: whiten
  dropout: 0.1
training:
  epochs: 30
  batch_size: 128
  optimizer: adamw
  learning_rate: 0.005
  weight_decay: 0.6
  schedule: cosine
  clip: 1
