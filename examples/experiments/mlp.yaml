# A perceptron on Fashion-MNIST, from Debian's package dataset-fashion-mnist.
#
#   tickgraph train mlp.yaml --out runs/mlp --set epochs=3

params:
  epochs: 10
  data: /usr/share/datasets/fashion-mnist

data:
  train:
    inputs: ${data}/train-images-idx3-ubyte.gz
    targets: ${data}/train-labels-idx1-ubyte.gz
  test:
    inputs: ${data}/t10k-images-idx3-ubyte.gz
    targets: ${data}/t10k-labels-idx1-ubyte.gz
  split: {validation: 0.05}
  divide_by: 255
  classes: [T-shirt, trouser, pullover, dress, coat, sandal, shirt, sneaker, bag, boot]

model:
  - Flatten
  - Linear: {name: first, units: 256, activation: relu}
  - Linear: {name: second, units: 128, activation: relu}
  - Linear: {name: head, units: 10}

loss: CrossEntropy

optimizer:
  Adam:
    learning_rate: 1e-3
    schedule:
      step_decay: {epochs: 8, factor: 0.1}

training:
  batch_size: 128
  checkpoint_every: 1

monitor:
  best: validation.accuracy

stop:
  epochs: ${epochs}
