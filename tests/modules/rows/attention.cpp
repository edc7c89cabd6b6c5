#include "tickgraph/modules/attention.hpp"

#include "modules/table/row.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/matmul.hpp"

namespace tickgraph::testing {
namespace {

Maker attention(int heads, const nn::MultiHeadAttentionOptions& options = {}) {
  return make<nn::MultiHeadAttention>(heads, options);
}

Row matmul(const std::string& name, const Shape& a, const Shape& b) {
  return {name, make<nn::MatMul>(), {reals(a), reals(b)}};
}

}  // namespace

Rows attention_rows() {
  const nn::SampleInput sequence = reals({2, 3, 4});
  return {
      {.name = "embedding",
       .module = make<nn::Embedding>(5, 3),
       .inputs = {labels({any, 4}, 5)},
       .refusals = {{"a token id must be a whole number from 0 to 4, got 5", {filled({2}, 5)}},
                    {"from 0 to 4, got -1 at position 0", {filled({2}, -1)}},
                    {"from 0 to 4, got 1.5 at position 0", {filled({2}, 1.5)}},
                    {.message = "tokens must be at least 1, got 0", .settings = {{"tokens", 0}}},
                    {.message = "for ids to be exact, got 9007199254740993",
                     .settings = {{"tokens", 9007199254740993}}},
                    {.message = "features must be at least 1, got 0",
                     .settings = {{"features", 0}}}}},
      {"embedding_of_one_id", make<nn::Embedding>(3, 9), {labels({}, 3)}},

      {.name = "matmul",
       .module = make<nn::MatMul>(),
       .inputs = {reals({any, 2, 3}), reals({any, 3, 4})},
       .refusals = {{"at least one axis, got shapes [] and [3]", {reals({}), reals({3})}},
                    {"second has rows, got shapes [2, 3, 4] and [2, 3, 4]", {sequence, sequence}},
                    {"must broadcast, got shapes [2, 3, 4] and [3, 4, 1]",
                     {sequence, reals({3, 4, 1})}}}},
      matmul("matmul_square", {any, 3, 3}, {any, 3, 3}),
      matmul("matmul_broadcast", {any, 1, 2, 3}, {3, 3, 2}),
      matmul("matmul_by_one_matrix", {any, 2, 3}, {1, 1, 3, 4}),
      matmul("matmul_of_one_matrix", {2, 3}, {any, 3, 4}),
      matmul("matmul_by_vector", {any, 2, 3}, {3}),
      matmul("matmul_of_vector", {3}, {any, 3, 2}),
      matmul("matmul_of_two_vectors", {5}, {5}),

      {.name = "self_attention",
       .module = attention(2),
       .inputs = {reals({any, 3, 4})},
       .refusals =
           {{"must be [..., time, features], got shape [4]", {reals({4})}},
            {"a multiple of the 2 heads, got shape [2, 3, 5]", {reals({2, 3, 5})}},
            {"the key must have a fixed number of features, at least 1, got shape [2, 3, 0]",
             {sequence, reals({2, 3, 0})}},
            {"before time, got shapes [2, 3, 4] and [1, 3, 4]", {sequence, reals({1, 3, 4})}},
            {"one length in time, got shapes [2, 3, 4] and [2, 5, 4]",
             {sequence, sequence, reals({2, 5, 4})}},
            {"must be 1, 2 or 3, got 4", {sequence, sequence, sequence, sequence}},
            {.message = "heads must be at least 1, got 0", .settings = {{"heads", 0}}},
            {.message = "head_size must be at least 1, got 0", .settings = {{"head_size", 0}}}}},
      {"causal_attention_unbatched",
       attention(3, {.causal = true, .bias = false}),
       {reals({any, 6})}},
      {"cross_attention", attention(2), {reals({any, 3, 4}), reals({any, 3, 4})}},
      {"causal_attention_of_three_inputs",
       attention(2, {.causal = true}),
       {reals({any, 3, 4}), reals({any, 5, 3}), reals({any, 5, 2})}},
      {"attention_with_head_size", attention(2, {.head_size = 3}), {reals({any, 2, 2, 3})}},
      {.name = "attention_with_key_mask",
       .module = attention(2, {.mask = true}),
       .inputs = {reals({any, 3, 4}), reals({any, 2, 3}), reals({any, 2, 2}), labels({any, 2}, 2)},
       .refusals = {{"must be 2, 3 or 4 with the mask, got 1", {sequence}},
                    {"the mask must have shape [2, 3] or [2, 3, 3], got [3, 3]",
                     {sequence, reals({3, 3})}}}},
      {"causal_attention_with_query_mask",
       attention(2, {.causal = true, .mask = true}),
       {reals({any, 3, 4}), reals({any, 4, 3}), reals({any, 4, 2}), labels({any, 3, 4}, 2)}},
      // Differences would move these masks, so only their fixtures have zeros.
      {"masked_self_attention",
       attention(2, {.mask = true}),
       {reals({any, 3, 4}), positive({any, 3})}},
      {"masked_cross_attention_unbatched",
       attention(2, {.mask = true}),
       {reals({3, 4}), reals({2, 4}), reals({3, 2}, -2, -1)}},
  };
}

}  // namespace tickgraph::testing
