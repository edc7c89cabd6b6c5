#include "tickgraph/nn/recurrent.hpp"
#include "modules/table/row.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/cells.hpp"
#include "tickgraph/nn/scan.hpp"

namespace tickgraph::testing {
namespace {

/// Two layers of 3 units, "l0" and "l1", over sequences of 2 features.
template <template <class> class Layer>
Maker scan_of(const nn::ScanOptions& options) {
  return Maker([options]<class T>(T) {
    const Var<T> u = Graph<T>().input("u", {any, 2});
    return nn::Scan(u, Layer<T>(3, {.name = "l1"})(Layer<T>(3, {.name = "l0"})(u)), options);
  });
}

}  // namespace

Rows recurrent_rows() {
  const nn::SampleInput state = reals({any, 3});
  const nn::SampleInput sequence = reals({any, 4, 2});
  const Inputs gru_inputs = {reals({any, 9}), state};
  return {
      {"rnn", make<nn::RNNCell>(3), {state, state}},
      {"rnn_relu", make<nn::RNNCell>(3, nn::RNNCellOptions{.activation = "relu"}), {state, state}},
      {"rnn_silu", make<nn::RNNCell>(3, nn::RNNCellOptions{.activation = "silu"}), {state, state}},
      {"rnn_identity", make<nn::RNNCell>(3, nn::RNNCellOptions{.activation = {}}), {state, state}},
      {.name = "lstm",
       .module = make<nn::LSTMCell>(3),
       .inputs = {reals({any, 12}), state, state},
       .refusals = {{"last axis must be 12, got shape [any, 3]", {state, state, state}},
                    {"state must have shape [2, 3], got [1, 3]; reset(batch)",
                     {reals({2, 12}), reals({2, 3}), reals({1, 3})}},
                    {"at least one axis, got shape []", {reals({}), state, state}},
                    {.message = "units must be at least 1, got 0", .settings = {{"units", 0}}}}},
      {"lstm_without_batch", make<nn::LSTMCell>(2), {reals({8}), reals({2}), reals({2})}},
      {"gru", make<nn::GRUCell>(3), gru_inputs},
      {"gru_without_bias", make<nn::GRUCell>(3, nn::GRUCellOptions{.bias = false}), gru_inputs},
      {"gru_reset_before", make<nn::GRUCell>(3, nn::GRUCellOptions{.reset_after = false}),
       gru_inputs},
      {"scan_rnn_reversed", scan_of<nn::RNN>({.reverse = true}), {sequence}},
      {"scan_lstm_with_state",
       scan_of<nn::LSTM>({.initial_state = true, .final_state = true}),
       {sequence, state, state, state, state}},
      {"scan_gru_with_lengths",
       scan_of<nn::GRU>({.lengths = true, .final_state = true}),
       {sequence, labels({any}, 5)}},
  };
}

}  // namespace tickgraph::testing
