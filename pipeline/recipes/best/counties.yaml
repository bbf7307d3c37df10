# The margin of the 2016 vote in 3,111 US counties, from public statistics gathered by Jia and Benson (2020).
# It plays the training labels.
data:
  edges: data/raw/tables/counties/edges.csv
  nodes: data/raw/tables/counties/nodes.csv
  target: margin
signal:
  laplacian: random-walk
  steps: 96
  scale: quantile
  play_labels: true
  layout: compact
model:
  decoder: blend
training:
  batch_size: 128
  repeats: 3
