#include "tickgraph/train/monitor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/reduce.hpp"
#include "optim/ranks.hpp"
#include "train/batches.hpp"

namespace tickgraph::train {
namespace {

/// Adds the number of rows whose class is predicted to `sums[0]`, and that of all to `sums[1]`.
template <class T>
void count_hits(View<const T> scores, View<const T> targets, double threshold,
                const std::vector<std::int64_t>& ignored_labels, std::span<double> sums) {
  const std::size_t classes = scores.shape().rank() < 2 ? 1 : scores.shape().back();
  const std::size_t rows = classes == 0 ? 0 : scores.size() / classes;
  const bool labels = targets.size() == rows;
  if (!labels && targets.shape() != scores.shape()) {
    throw Error("accuracy: scores of shape ", scores.shape(),
                " need a label for each row or targets of that shape, got ", targets.shape());
  }
  const auto highest = [classes](const T* row) {
    return std::max_element(row, row + classes) - row;
  };
  for (std::size_t row = 0; row < rows; ++row) {
    const auto is_its_label = [&](std::int64_t label) {
      return static_cast<T>(label) == targets[row];
    };
    if (labels && std::ranges::any_of(ignored_labels, is_its_label)) continue;
    sums[1] += 1;
    const T* own = scores.data() + row * classes;
    if (std::any_of(own, own + classes, [](T score) { return std::isnan(score); })) continue;
    if (classes == 1) {
      sums[0] += (*own > threshold) == (targets[row] > 0.5);
    } else if (labels) {
      sums[0] += static_cast<T>(highest(own)) == targets[row];
    } else {
      sums[0] += highest(own) == highest(targets.data() + row * classes);
    }
  }
}

}  // namespace

Channel mean(std::string name, std::function<double()> of_batch) {
  if (!of_batch) throw Error("channel '", name, "': its function is empty");
  return {std::move(name), [of_batch = std::move(of_batch)](std::span<double> sums, double share) {
            sums[0] += share * of_batch();
          }};
}

template <class T>
Channel mean(std::string name, const Var<T>& var) {
  return mean(std::move(name), [var] {
    const View<const T> values = var.view();
    return kernels::sum(values.data(), values.size()) / static_cast<double>(values.size());
  });
}

Channel gauge(std::string name, std::function<double()> value) {
  if (!value) throw Error("channel '", name, "': its function is empty");
  return {.name = std::move(name),
          .finish = [value = std::move(value)](std::span<const double>) { return value(); }};
}

template <class T>
Channel accuracy(const Var<T>& scores, const Var<T>& targets, double threshold,
                 const std::vector<std::int64_t>& ignored_labels) {
  return {"accuracy",
          [=](std::span<double> sums, double /*share*/) {
            count_hits(scores.view(), targets.view(), threshold, ignored_labels, sums);
          },
          [](std::span<const double> sums) { return sums[0] / sums[1]; }, 2};
}

template <class T>
Channel error_rate(const Var<T>& scores, const Var<T>& targets, double threshold,
                   const std::vector<std::int64_t>& ignored_labels) {
  Channel channel = accuracy(scores, targets, threshold, ignored_labels);
  channel.name = "error_rate";
  channel.finish = [](std::span<const double> sums) { return (sums[1] - sums[0]) / sums[1]; };
  return channel;
}

template <class T>
Channel gradient_norm(const Var<T>& loss) {
  const std::vector<Parameter<T>> parameters = loss.graph().parameters();
  std::size_t size = 0;
  for (const Parameter<T>& parameter : parameters) size += parameter.shape().size();
  return {"gradient_norm",
          [=](std::span<double> sums, double share) {
            loss.graph().backward(loss);
            double* sum = sums.data();
            for (const Parameter<T>& parameter : parameters) {
              for (const T derivative : parameter.grad_view()) *sum++ += share * derivative;
            }
          },
          [](std::span<const double> sums) {
            return std::sqrt(kernels::squared_norm(sums.data(), sums.size()));
          },
          size};
}

template <class T>
void for_each_batch(const Graph<T>& graph, const std::type_identity_t<Samples<T>>& samples,
                    const std::function<void(std::span<const std::size_t> rows)>& visit,
                    const EvaluateOptions& options) {
  const Communicator* ranks = options.communicator.get();
  detail::check_batching("evaluate", options.batch_size, options.order, ranks);
  const detail::Batches batches(samples.size(), options.batch_size, options.order);
  Samples<T> source = samples;
  const auto put_back = [&, training = graph.training(), state = graph.state()] {
    graph.set_training(training);
    graph.restore(state);
  };
  try {
    graph.set_training(false);
    for (std::size_t index = 0; index < batches.size(); ++index) {
      if (ranks != nullptr && index % ranks->size() != ranks->rank()) continue;
      batches.prepare_delays(graph, index);
      source.load(graph, batches[index]);
      visit(batches[index]);
      if (options.order == Order::streams) graph.tick();
    }
  } catch (...) {
    put_back();
    throw;
  }
  put_back();
}

template <class T>
std::vector<double> evaluate(const Graph<T>& graph, const std::type_identity_t<Samples<T>>& samples,
                             const std::vector<Channel>& channels, const EvaluateOptions& options) {
  std::vector<std::size_t> offsets{0};
  for (const Channel& channel : channels) {
    if (channel.sums == any || (!channel.finish && (channel.sums == 0 || !channel.add))) {
      throw Error("channel '", channel.name, "': it needs `finish`, or `add` and at least one sum");
    }
    offsets.push_back(offsets.back() + channel.sums);
  }
  std::vector<double> sums(offsets.back());
  const auto sums_of = [&](std::size_t i) {
    return std::span(sums).subspan(offsets[i], channels[i].sums);
  };
  const auto add_batch = [&](std::span<const std::size_t> rows) {
    const double share = static_cast<double>(rows.size()) / static_cast<double>(samples.size());
    for (std::size_t i = 0; i < channels.size(); ++i) {
      if (channels[i].add) channels[i].add(sums_of(i), share);
    }
  };
  detail::as_one_of(options.communicator.get(),
                    [&] { for_each_batch(graph, samples, add_batch, options); });
  if (options.communicator) options.communicator->sum(sums);

  std::vector<double> values(channels.size());
  for (std::size_t i = 0; i < channels.size(); ++i) {
    values[i] = channels[i].finish ? channels[i].finish(sums_of(i)) : sums_of(i)[0];
  }
  return values;
}

template Channel mean(std::string, const Var<float>&);
template Channel mean(std::string, const Var<double>&);
template decltype(accuracy<float>) accuracy<float>;
template decltype(accuracy<double>) accuracy<double>;
template decltype(error_rate<float>) error_rate<float>;
template decltype(error_rate<double>) error_rate<double>;
template decltype(gradient_norm<float>) gradient_norm<float>;
template decltype(gradient_norm<double>) gradient_norm<double>;
template decltype(for_each_batch<float>) for_each_batch<float>;
template decltype(for_each_batch<double>) for_each_batch<double>;
template decltype(evaluate<float>) evaluate<float>;
template decltype(evaluate<double>) evaluate<double>;

}  // namespace tickgraph::train
