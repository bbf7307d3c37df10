# The paper's Peptides model on the same molecules' ten labels, for half an hour of CPU time.
# See peptides-func-full.yaml.
data:
  molecules: data/raw/molecules/peptides-func.csv.gz
  target: [class_0, class_1, class_2, class_3, class_4, class_5, class_6, class_7, class_8, class_9]
signal:
  method: leapfrog
  laplacian: normalized
  shift: false
  steps: 20
  step_size: 0.5
  scale: none
  structure: none
  layout: compact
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
  stride: 4
training:
  optimizer: adam
  weight_decay: 0
  clip: 1
  epochs: 12
  batch_size: 8
  learning_rate: 0.002
  schedule: cosine
