// Fits NIST's 27 nonlinear regression problems through Ceres, from both of their starts, and counts
// the fits that agree with the certified values. `nist FOLDER` reads the problems' .dat files.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <sstream>
#include <string>
#include <vector>

#include "tickgraph/adapters/ceres.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

using std::numbers::pi;
using Var = tg::Var<double>;
using Numbers = std::vector<double>;

/// b[1] is the first parameter, as in NIST's files. Only Nelson has a second predictor, z.
struct Symbols {
  std::vector<Var> b;
  Var x;
  Var z;
};

Var formula(const std::string& name, const Symbols& symbols) {
  const auto& [b, x, z] = symbols;
  const auto is = [&](const char* start) { return name.starts_with(start); };
  if (is("Bennett5")) return b[1] * pow(b[2] + x, -1 / b[3]);
  if (is("BoxBOD") || is("Misra1a")) return b[1] * (1 - exp(-b[2] * x));
  if (is("Chwirut")) return exp(-b[1] * x) / (b[2] + b[3] * x);
  if (is("DanWood")) return b[1] * pow(x, b[2]);
  if (is("ENSO")) {
    const Var turn = 2 * pi * x;
    return b[1] + b[2] * cos(turn / 12) + b[3] * sin(turn / 12) + b[5] * cos(turn / b[4]) +
           b[6] * sin(turn / b[4]) + b[8] * cos(turn / b[7]) + b[9] * sin(turn / b[7]);
  }
  if (is("Eckerle4")) return b[1] / b[2] * exp(-0.5 * pow((x - b[3]) / b[2], 2));
  if (is("Gauss")) {
    return b[1] * exp(-b[2] * x) + b[3] * exp(-pow(x - b[4], 2) / pow(b[5], 2)) +
           b[6] * exp(-pow(x - b[7], 2) / pow(b[8], 2));
  }
  if (is("Hahn1") || is("Thurber")) {
    return (b[1] + b[2] * x + b[3] * pow(x, 2) + b[4] * pow(x, 3)) /
           (1 + b[5] * x + b[6] * pow(x, 2) + b[7] * pow(x, 3));
  }
  if (is("Kirby2")) return (b[1] + b[2] * x + b[3] * x * x) / (1 + b[4] * x + b[5] * x * x);
  if (is("Lanczos")) return b[1] * exp(-b[2] * x) + b[3] * exp(-b[4] * x) + b[5] * exp(-b[6] * x);
  if (is("MGH09")) return b[1] * (x * x + x * b[2]) / (x * x + x * b[3] + b[4]);
  if (is("MGH10")) return b[1] * exp(b[2] / (x + b[3]));
  if (is("MGH17")) return b[1] + b[2] * exp(-x * b[4]) + b[3] * exp(-x * b[5]);
  if (is("Misra1b")) return b[1] * (1 - pow(1 + b[2] * x / 2, -2));
  if (is("Misra1c")) return b[1] * (1 - pow(1 + 2 * b[2] * x, -0.5));
  if (is("Misra1d")) return b[1] * b[2] * x / (1 + b[2] * x);
  if (is("Nelson")) return b[1] - b[2] * x * exp(-b[3] * z);
  if (is("Rat42")) return b[1] / (1 + exp(b[2] - b[3] * x));
  if (is("Rat43")) return b[1] / pow(1 + exp(b[2] - b[3] * x), 1 / b[4]);
  if (is("Roszman1")) return b[1] - b[2] * x - atan(b[3] / (x - b[4])) / pi;
  throw tg::Error("there is no formula for ", name);
}

struct Problem {
  explicit Problem(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw tg::Error("cannot read ", path);
    bool in_data = false;
    for (std::string line; std::getline(file, line);) {
      std::istringstream words(line);
      std::string first;
      std::string second;
      if (!in_data) words >> first >> second;
      const bool is_parameter = first.starts_with('b') && second == "=";
      double number = 0;
      for (std::size_t i = 0; (in_data || is_parameter) && i < 4 && words >> number; ++i)
        (in_data ? data : parameters)[i].push_back(number);
      in_data = in_data || (first == "Data:" && second == "y");
    }
  }

  std::array<Numbers, 4> parameters;  ///< Two starts, the certified values, and their deviations.
  std::array<Numbers, 4> data;        ///< y, and then the predictors.
};

/// The correct digits of the worst entry.
double digits(const Numbers& found, const Numbers& certified) {
  double worst = 1e-11;
  for (std::size_t i = 0; i < found.size(); ++i)
    worst = std::max(worst, std::abs(found[i] / certified[i] - 1));
  return -std::log10(std::min(worst, 1.0));
}

/// The digits of the parameters and of their standard deviations.
std::pair<double, double> fit(const std::string& name, const Problem& problem,
                              const Numbers& start) {
  const tg::Graph<double> g;
  Symbols symbols{{Var()}, g.constant(problem.data[1]), g.constant(problem.data[2])};
  for (const Var& entry : nn::split(g.parameter("b", start), start.size()))
    symbols.b.push_back(entry);
  const Var y = g.constant(problem.data[0]);
  const auto f =
      tg::Objective::least_squares(g, formula(name, symbols) - (name == "Nelson" ? log(y) : y));

  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_QR;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = 10000;
  options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 1e-18;
  tg::adapters::minimize(options, f);
  const double found = digits(f.point(), problem.parameters[2]);
  if (found < 4) return {found, 0};
  const Numbers covariance = tg::adapters::covariance(f);
  Numbers deviations;
  for (std::size_t i = 0; i < f.size(); ++i)
    deviations.push_back(std::sqrt(covariance[i * (f.size() + 1)]));
  return {found, digits(deviations, problem.parameters[3])};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw tg::Error("give the folder that holds Misra1a.dat and the others");
  int solved = 0;
  int with_deviations = 0;
  for (const std::string name :
       {"Bennett5", "BoxBOD", "Chwirut1", "Chwirut2", "DanWood",  "ENSO",     "Eckerle4",
        "Gauss1",   "Gauss2", "Gauss3",   "Hahn1",    "Kirby2",   "Lanczos1", "Lanczos2",
        "Lanczos3", "MGH09",  "MGH10",    "MGH17",    "Misra1a",  "Misra1b",  "Misra1c",
        "Misra1d",  "Nelson", "Rat42",    "Rat43",    "Roszman1", "Thurber"}) {
    const Problem problem(std::string(argv[1]) + '/' + name + ".dat");
    for (const int start : {0, 1}) {
      const auto [parameters, deviations] = fit(name, problem, problem.parameters[start]);
      std::printf("%-9s start %d: %4.1f digits, and %4.1f of the deviations\n", name.c_str(),
                  start + 1, parameters, deviations);
      solved += parameters >= 4 ? 1 : 0;
      // Lanczos1's residuals are little more than rounding errors.
      with_deviations += deviations >= (name == "Lanczos1" ? 2 : 4) ? 1 : 0;
    }
  }
  std::printf("%d of 54 starts reach four digits, and %d their deviations too\n", solved,
              with_deviations);
} catch (const tg::Error& error) {
  std::fprintf(stderr, "nist: %s\n", error.what());
  return 1;
}
