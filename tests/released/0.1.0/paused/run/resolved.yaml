params:
  epochs: 1000
data:
  train: /tmp/tmptpon2kpu/paused/data.csv
  target_columns: ["level"]
  window: {length: 6}
  standardize: true
  standardize_targets: true
  input_columns: ["level"]
  classes: false
model:
  - LSTM: {units: 2, last: true}
  - Linear: {units: 1}
optimizer:
  SGD: {learning_rate: 0.0001, momentum: 0.5}
training:
  batch_size: 1
  anneal_momentum: {momentum: 0.8, to_epoch: 5}
  seed: 0
  checkpoint_every: 1
  order: shuffled
stop:
  epochs: 1000
loss: MSE
monitor:
  channels: []
  sets: ["train"]
  best: train.loss
