# A convolutional network on Fashion-MNIST, from Debian's package dataset-fashion-mnist.
#
#   tickgraph train cnn.yaml --out runs/cnn --set epochs=1

params:
  epochs: 4
  data: /usr/share/datasets/fashion-mnist

data:
  train:
    inputs: ${data}/train-images-idx3-ubyte.gz
    targets: ${data}/train-labels-idx1-ubyte.gz
  test:
    inputs: ${data}/t10k-images-idx3-ubyte.gz
    targets: ${data}/t10k-labels-idx1-ubyte.gz
  split: {validation: 0.05}
  shape: [28, 28, 1]
  divide_by: 255
  classes: [T-shirt, trouser, pullover, dress, coat, sandal, shirt, sneaker, bag, boot]

model:
  - Conv2d: {filters: 32, kernel: 3, bias: false}
  - BatchNorm: {activation: relu}
  - MaxPool2d: {size: 2}
  - Conv2d: {filters: 64, kernel: 3, bias: false}
  - BatchNorm: {activation: relu}
  - MaxPool2d: {size: 2}
  - Flatten
  - Linear: {units: 128, activation: relu}
  - Linear: {units: 10}

loss: CrossEntropy

optimizer:
  Adam:
    learning_rate: 1e-3
    schedule:
      step_decay: {epochs: 3, factor: 0.1}

training:
  batch_size: 128
  checkpoint_every: 1

monitor:
  best: validation.accuracy

stop:
  epochs: ${epochs}
