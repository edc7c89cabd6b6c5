#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "tickgraph/optim/communicator.hpp"
#include "tickgraph/optim/samples.hpp"

namespace tickgraph::train {

/// How a data set is cut into batches. The last batch may be short.
enum class Order : std::uint8_t {
  shuffled,    ///< Anew in each epoch. An evaluation goes as in `sequential`.
  sequential,  ///< Row after row.
  /// For a graph with delays. The rows are one recording, cut into as many consecutive streams as
  /// a batch has rows, and each batch holds the next row of every stream. The delays are reset
  /// before the first batch, and tick after each.
  streams,
};

/// A named number that is measured on a data set. Its functions read the Vars that they captured.
struct Channel {
  std::string name = {};

  /// Is called with each batch in the graph, and adds to `sums`, which start as zeros. `share` is
  /// the batch's part of all the rows. Without it, the channel belongs to no data set.
  std::function<void(std::span<double> sums, double share)> add = {};

  /// The value, from the sums over all batches and ranks. By default, the first of them.
  std::function<double(std::span<const double> sums)> finish = {};

  Size sums = 1;
};

/// The mean over the batches, weighted by their sizes, of a function or of all of a Var's numbers.
Channel mean(std::string name, std::function<double()> of_batch);
template <class T>
Channel mean(std::string name, const Var<T>& var);

/// A number that needs no data, such as the norm of a weight. It is read once an epoch.
Channel gauge(std::string name, std::function<double()> value);

/// "accuracy": the share of rows whose class is predicted. "error_rate" is the rest.
///
/// `scores` is [..., classes], and `targets` holds labels of [...] or is one-hot. One score a row
/// stands for class 1 if it is above `threshold`, which suits a logit; a probability needs 0.5.
/// Rows with one of the `ignored_labels` do not count.
template <class T>
Channel accuracy(const Var<T>& scores, const Var<T>& targets, double threshold = 0,
                 const std::vector<std::int64_t>& ignored_labels = {});
template <class T>
Channel error_rate(const Var<T>& scores, const Var<T>& targets, double threshold = 0,
                   const std::vector<std::int64_t>& ignored_labels = {});

/// "gradient_norm": the Euclidean norm of the gradient of the data set's mean loss. Measuring it
/// overwrites the graph's gradients.
template <class T>
Channel gradient_norm(const Var<T>& loss);

struct EvaluateOptions {
  Size batch_size = 256;
  Order order = Order::sequential;
  std::shared_ptr<Communicator> communicator = {};  ///< The ranks take the batches in turn.
};

/// Puts each batch into the graph, with training off, and calls `visit` with its rows. Afterwards
/// the graph has its mode and its delays' state again.
template <class T>
void for_each_batch(const Graph<T>& graph, const std::type_identity_t<Samples<T>>& samples,
                    const std::function<void(std::span<const std::size_t> rows)>& visit,
                    const EvaluateOptions& options = {});

/// The value of each channel on the samples, in one such pass.
template <class T>
std::vector<double> evaluate(const Graph<T>& graph, const std::type_identity_t<Samples<T>>& samples,
                             const std::vector<Channel>& channels,
                             const EvaluateOptions& options = {});

}  // namespace tickgraph::train
