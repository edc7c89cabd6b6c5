params: {epochs: 2}
data:
  train: data.csv
  target_columns: kind
  split: {validation: 0.25}
  standardize: true
model:
  - Linear: {name: hidden, units: 4}
  - BatchNorm: {activation: tanh}
  - Dropout: {rate: 0.25}
  - Linear: {units: 3}
optimizer:
  AdamW: {learning_rate: 0.1, schedule: {cosine: {steps: 40}}}
training:
  batch_size: 9
  keep_every_epoch: true
  lower_rate_on_plateau: {channel: validation.loss, margin: 1, patience: 1, factor: 0.5}
stop:
  epochs: ${epochs}
