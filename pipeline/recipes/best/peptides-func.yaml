# Trees on pooled statistics of each sample of the wave. It hears the bonds, and no descriptors.
data:
  molecules: data/raw/molecules/peptides-func.csv.gz
  target: [class_0, class_1, class_2, class_3, class_4, class_5, class_6, class_7, class_8, class_9]
  bonds: true
signal:
  method: chebyshev
  laplacian: renormalized
  steps: 6
  step_size: 1.5
  scale: none
  structure: echo
  layout: compact
model:
  decoder: trees
  windows: 0
  decoder_options: {columns: 0.08}
training:
  learning_rate: 0.1
  patience: 30
