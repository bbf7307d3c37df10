# How far one gets in 16 roads from each of 12,409 junctions. From City-Networks (Liang et al. 2025), which is built on
# OpenStreetMap's contributors' data (ODbL). It plays the training labels.
data:
  edges: data/raw/tables/pasadena/edges.csv.gz
  nodes: data/raw/tables/pasadena/nodes.csv.gz
  target: decile
  edge_feature: all
signal:
  laplacian: random-walk
  steps: 96
  scale: quantile
  play_labels: true
  layout: compact
model:
  decoder: blend
  decoder_options: {patience: 20}
training:
  epochs: 8
  repeats: 3
