# An LSTM that forecasts the next hour's load from the last day's load and temperature.
# load.csv is made up, by scripts/make_load_example.py.
#
#   tickgraph train forecast.yaml --out runs/forecast
#   tickgraph predict runs/forecast load.csv

params:
  epochs: 40
  units: 24

data:
  train: load.csv
  input_columns: [temperature, load]
  target_columns: load
  window: {length: 24, horizon: 1}
  split: {validation: 0.2}
  standardize: true
  standardize_targets: true

model:
  - LSTM:
      name: lstm
      units: ${units}
      last: true
  - Linear: {name: head, units: 1}

loss: MSE

optimizer:
  Adam: {learning_rate: 0.01}

training:
  batch_size: 32
  checkpoint_every: 1

monitor:
  sets: [train, validation]
  channels:
    - L1: {name: absolute_error}

stop:
  epochs: ${epochs}
  no_improvement: {channel: validation.loss, epochs: 10}
