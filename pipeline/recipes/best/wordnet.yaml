# The lexicographer file of each of the 117,659 synsets of WordNet 3.0 (Princeton), from its gloss and its relations.
# It plays the training labels.
data:
  edges: data/raw/tables/wordnet/edges.csv.gz
  nodes: data/raw/tables/wordnet/nodes.csv.gz
  target: field
  text: words
  edge_feature: relation
  directed: true
signal:
  laplacian: random-walk
  steps: 12
  scale: standard
  channels: 128
  play_labels: true
  layout: compact
model:
  decoder: mlp
  windows: 4
  width: 256
  embedding: none
  normalize: standard
  dropout: 0.2
  input_dropout: 0.1
  depth: 2
  gate: false
training:
  epochs: 10
  batch_size: 512
  optimizer: adamw
  learning_rate: 0.005
  weight_decay: 0.1
  clip: 1
  repeats: 3
