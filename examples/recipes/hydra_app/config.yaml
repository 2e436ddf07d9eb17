seed: 0
epochs: 20
model:
  width: 64
optimiser:
  rate: 0.001
  decay: 0.0001
