#pragma once

// The program's commands, apart from the parsing of their arguments. Each prints its result, and
// throws for a failure.

#include <map>
#include <string>
#include <vector>

namespace tickgraph::cli {

/// What the command line gave. Each command reads the members that it has flags for.
struct Arguments {
  std::string file;  ///< The experiment or the model.
  std::string out;
  int threads = 0;  ///< 0 for all cores.
  bool json = false;

  // train
  std::vector<std::string> assignments;
  bool resume = false;
  bool overwrite = false;
  bool check = false;
  bool quiet = false;

  // Choosing a model.
  std::string epoch;
  std::string input;
  std::string output;
  std::vector<std::string> sizes;
  bool streaming = false;

  // predict and evaluate
  std::string data;
  std::string array;
  std::string targets;
  std::string target_array;
  bool no_targets = false;
  std::map<std::string, std::vector<std::string>> recipe;  ///< By the keys of `data`.
  std::vector<std::string> labels;
  int batch_size = 0;
  std::string only;
  std::string loss;
  std::vector<std::string> channels;

  // results
  std::vector<std::string> runs;
  std::string by;
  std::string goal;
  bool csv = false;

  // inspect
  bool dot = false;

  // bench
  std::vector<std::string> types;
  std::vector<int> thread_counts;
  std::vector<std::string> instruction_sets;
  double seconds = 0.05;
  bool in_double = false;
  bool inference = false;
  bool training = false;
  bool processor_time = false;
  bool cold = false;
  std::vector<int> sweep;
  std::string compare;
};

/// Returns the exit status.
int run_train(const Arguments& arguments);

void run_predict(const Arguments& arguments);
void run_evaluate(const Arguments& arguments);
void run_results(const Arguments& arguments);
void run_inspect(const Arguments& arguments);
void run_convert(const Arguments& arguments);
void run_bench(Arguments arguments);
void run_info(const Arguments& arguments);

}  // namespace tickgraph::cli
