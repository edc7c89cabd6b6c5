#pragma once

// Everything but MPI and the adapters to solvers. Each header also works alone, and compiles much
// faster without "tickgraph/xtensor.hpp".

#include "tickgraph/bench/run.hpp"
#include "tickgraph/core/module.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/modules/arithmetic.hpp"
#include "tickgraph/modules/attention.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/gaussian_noise.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/layer_norm.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/matmul.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/modules/sparse_linear.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/modules/upsample.hpp"
#include "tickgraph/neurons/network.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/nn/sequential.hpp"
#include "tickgraph/nn/subgraph.hpp"
#include "tickgraph/optim/lbfgs.hpp"
#include "tickgraph/optim/objective.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/transform/check.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/cut.hpp"
#include "tickgraph/transform/derivatives.hpp"
#include "tickgraph/transform/edit.hpp"
#include "tickgraph/transform/nan_trap.hpp"
#include "tickgraph/transform/observer.hpp"
#include "tickgraph/transform/profiler.hpp"
#include "tickgraph/transform/show.hpp"
#include "tickgraph/transform/streaming.hpp"
#include "tickgraph/xtensor.hpp"

// Not installed by a build without the file formats.
#if __has_include("tickgraph/formats/arrays.hpp")
#include "tickgraph/formats/arrays.hpp"
#include "tickgraph/formats/benchmark_results.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/formats/neurons.hpp"
#include "tickgraph/formats/onnx.hpp"
#include "tickgraph/formats/weights.hpp"
#endif

// Nor by one without the trainer.
#if __has_include("tickgraph/train/trainer.hpp")
#include "tickgraph/train/data.hpp"
#include "tickgraph/train/extensions.hpp"
#include "tickgraph/train/pretrain.hpp"
#include "tickgraph/train/trainer.hpp"
#include "tickgraph/train/trials.hpp"
#endif
