params: {epochs: 1000}
data:
  train: data.csv
  target_columns: level
  window: {length: 6}
  standardize: true
  standardize_targets: true
model:
  - LSTM: {units: 2, last: true}
  - Linear: {units: 1}
optimizer:
  SGD: {learning_rate: 0.0001, momentum: 0.5}
training:
  batch_size: 1
  anneal_momentum: {momentum: 0.8, to_epoch: 5}
stop:
  epochs: ${epochs}
