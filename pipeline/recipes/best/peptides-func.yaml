# Nearly the ZINC model, with mean pooling. It has not been tuned.
data:
  molecules: data/raw/molecules/peptides-func.csv.gz
  target: [class_0, class_1, class_2, class_3, class_4, class_5, class_6, class_7, class_8, class_9]
signal:
  method: chebyshev
  laplacian: renormalized
  steps: 6
  step_size: 1.5
  scale: none
  structure: echo
  layout: compact
model:
  decoder: mlp
  width: 96
  depth: 2
  embedding: none
  normalize: whiten
  pooling: mean
  head_depth: 2
training:
  epochs: 24
  batch_size: 32
  optimizer: adamw
  learning_rate: 0.003
  weight_decay: 0.05
  schedule: cosine
  clip: 1
