# Which of 9,498 German Twitch accounts stream mature content. From MUSAE (Rozemberczki et al. 2021, GPL-3.0).
# It plays the training labels.
data:
  edges: data/raw/tables/twitch/edges.csv.gz
  nodes: data/raw/tables/twitch/nodes.csv.gz
  target: mature
signal:
  steps: 8
  scale: quantile
  play_labels: true
model:
  decoder: mlp
training:
  epochs: 15
  weight_decay: 2
  repeats: 3
