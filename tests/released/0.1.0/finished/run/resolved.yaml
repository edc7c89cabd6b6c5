params:
  epochs: 2
data:
  train: /tmp/tmptpon2kpu/finished/data.csv
  target_columns:
    - column: "kind"
      labels: ["ash", "elm", "oak"]
  split: {validation: 0.25}
  standardize: true
  input_columns:
    - "height"
    - column: "soil"
      labels: ["clay", "loam", "peat", "sand"]
  classes: true
model:
  - Linear: {name: hidden, units: 4}
  - BatchNorm: {activation: tanh}
  - Dropout: {rate: 0.25}
  - Linear: {units: 3}
optimizer:
  AdamW:
    learning_rate: 0.1
    schedule:
      cosine: {steps: 40}
training:
  batch_size: 9
  keep_every_epoch: true
  lower_rate_on_plateau: {channel: validation.loss, margin: 1, patience: 1, factor: 0.5}
  seed: 0
  checkpoint_every: 1
  order: shuffled
stop:
  epochs: 2
loss: CrossEntropy
monitor:
  channels: ["accuracy"]
  sets: ["validation"]
  best: validation.loss
