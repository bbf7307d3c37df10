data:
  dataset: demo
signal: # dvc.yaml encodes this twice, with --method leapfrog and with --method spectral.
  steps: 16
  step_size: 0.5
model:
  decoder: auto
training:
  epochs: 30
  learning_rate: 0.005
