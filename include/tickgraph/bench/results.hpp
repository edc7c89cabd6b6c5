#pragma once

#include <string>
#include <vector>

namespace tickgraph::bench {

/// One pass of a module, of a model or of a model's step, timed in one configuration.
struct Result {
  std::string name = {};
  std::string shapes = {};  ///< Of the inputs, such as "[128, 784]".
  std::string type = {};    ///< "float" or "double".
  std::string pass = {};    ///< "forward" or "backward".
  std::string instruction_set = {};
  int threads = 1;

  double seconds = 0;  ///< Of one call: the median of the rounds, and their quartiles.
  double lower_quartile = 0;
  double upper_quartile = 0;

  double operations = 0;  ///< Of one call; 0 if the module does not count them.
  double bytes = 0;       ///< Of the arrays that one call must read or write, each once.

  /// What the machine does in this configuration: multiply-adds in registers, and a copy that
  /// moves as many bytes, from whichever cache they fit.
  double peak_gflops = 0;
  double peak_bytes_per_second = 0;

  std::string step = {};        ///< In a model: a node or a fused step. Empty for the whole.
  double share_of_time = 1;     ///< A step's part of the whole.
  double size = 0;              ///< What stood for `any` in the shapes, or 0.
  std::string clock = "wall";   ///< Or "processor".
  std::string caches = "warm";  ///< Or "cold".

  double gflops() const { return operations / seconds / 1e9; }
  double bytes_per_second() const { return bytes / seconds; }

  /// How near it is to the nearer of the two peaks, where 1 is at it.
  double share_of_peak() const;

  friend bool operator==(const Result&, const Result&) = default;
};

struct Results {
  std::vector<Result> rows;

  Results& operator+=(const Results& more);

  std::string table() const;
  std::string csv() const;
  std::string json() const;

  /// An SVG picture of each row's GFLOP/s over its operations for each byte, under the ceilings
  /// that were measured with it. Rows that count no operations are left out.
  std::string roofline() const;

  /// An SVG picture of the time over the sizes of a sweep, or else over its thread counts, with a
  /// line for each configuration. Steps are left out.
  std::string sweep() const;
};

/// How the rows of two runs differ.
struct Comparison {
  enum class Verdict { same, faster, slower, added, removed };

  struct Row {
    Result before;  ///< A default one if the row was added,
    Result after;   ///< or removed.
    Verdict verdict = Verdict::same;
  };
  std::vector<Row> rows;

  std::string table() const;
};

struct CompareOptions {
  double threshold = 0.05;  ///< Runs differ by more than their own rounds do; this allows for it.
  bool by_name = true;      ///< If not, rows of different modules pair up too, in order.
};

/// Pairs rows of the same name, step, shapes, type, pass and configuration. A row is
/// faster or slower only if the quartiles of the two runs lie apart by more than the threshold.
Comparison compare(const Results& before, const Results& after, const CompareOptions& options = {});

}  // namespace tickgraph::bench
