#include <algorithm>
#include <cmath>

#include "cli/commands/job.hpp"
#include "cli/experiment/experiment.hpp"
#include "cli/text.hpp"
#include "formats/archive.hpp"
#include "formats/atomic_file.hpp"
#include "formats/text/encoding.hpp"
#include "tickgraph/formats/array_buffers.hpp"

namespace tickgraph::cli {
namespace {

/// One array of the result, with a row for each sample. Windows at the end may lack a true one.
struct Part {
  std::string name;
  Shape shape;
  std::vector<float> values = {};
  bool holds_classes = false;

  std::size_t width() const { return row_shape(shape).size(); }
  std::span<const float> row(std::size_t index) const {
    return std::span(values).subspan(index * width(), width());
  }
};

Part outputs_of(const Job& job) {
  const std::size_t count = job.rows.inputs.rows();
  Part outputs{"output", {}};
  const auto keep = [&](std::span<const std::size_t> rows) {
    const View<const float> batch = job.ends.output.view();
    if (batch.shape().rank() == 0 || batch.shape()[0] != rows.size()) {
      throw Error("the output must have a row for each of ", rows.size(), " samples, got shape ",
                  batch.shape());
    }
    outputs.shape = batch.shape();
    outputs.shape[0] = count;
    outputs.values.resize(outputs.shape.size());
    const std::size_t width = outputs.width();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::copy_n(batch.data() + i * width, width, outputs.values.data() + rows[i] * width);
    }
  };
  train::for_each_batch(job.graph, data_for(job.ends, {job.rows.inputs}), keep, job.options);
  return outputs;
}

void append(Part& part, const auto& classes) {
  for (const auto label : classes) part.values.push_back(static_cast<float>(label));
}

std::vector<Part> parts_of(const Job& job) {
  std::vector<Part> parts;
  parts.push_back(outputs_of(job));
  if (job.classifies) {
    const Shape scores = parts[0].shape;
    const std::vector<float>& values = parts[0].values;
    if (const auto bad =
            std::ranges::find_if(values, [](float score) { return std::isnan(score); });
        bad != values.end()) {
      throw Error("a class needs scores that are numbers, got NaN for the row of index ",
                  static_cast<std::size_t>(bad - values.begin()) / parts[0].width());
    }
    parts.push_back(
        {"predicted", scores.axes(0, std::max<std::size_t>(scores.rank() - 1, 1)), {}, true});
    append(parts[1], job.ends.predicted(parts[0].values));
  }
  if (!job.rows.targets) return parts;
  const train::Array<>& targets = *job.rows.targets;
  // Labels beside another Var than the scores are still labels.
  const bool are_labels = job.recipe.classes().value_or(false) && targets[0].size() == 1;
  Part truth{"true", job.classifies ? parts[1].shape : targets.shape()};
  truth.holds_classes = job.classifies || are_labels;
  truth.shape[0] = targets.rows();
  for (std::size_t row = 0; row < targets.rows(); ++row) {
    if (job.classifies) {
      append(truth, job.ends.true_classes(targets[row], truth.width()));
    } else {
      truth.values.insert(truth.values.end(), targets[row].begin(), targets[row].end());
    }
  }
  parts.push_back(std::move(truth));
  return parts;
}

void append_cells(std::string& line, const Part& part, std::size_t row, const Recipe& recipe) {
  if (row >= part.shape[0]) {
    line.append(part.width(), ',');
    return;
  }
  for (const float value : part.row(row)) {
    const bool is_class = part.holds_classes && value >= 0 && value < 0x1p24F;
    line += is_class ? csv_cell(recipe.class_name(static_cast<std::size_t>(value)))
                     : detail::shortest_text(value);
    line += ',';
  }
}

std::string to_csv(const std::vector<Part>& parts, const Job& job) {
  const auto& window = job.recipe.window();
  Words header = window ? Words{"row"} : Words{};
  for (const Part& part : parts) {
    for (std::size_t i = 0; i < part.width(); ++i) {
      header.push_back(part.width() == 1 ? part.name : detail::join(part.name, '_', i));
    }
  }
  if (header.empty()) throw Error("the output holds no numbers");
  std::string text = csv_line(header);
  // Readers of CSV skip a blank line, so a lone empty field is quoted.
  const std::string no_result =
      (header.size() == 1 ? "\"\"" : std::string(header.size() - 1, ',')) + '\n';
  auto empty = window ? job.empty_rows.end() : job.empty_rows.begin();
  for (std::size_t row = 0;; ++row) {
    for (; empty != job.empty_rows.end() && empty->rows_above == row; ++empty) text += no_result;
    if (row == job.rows.inputs.rows()) break;
    if (window)
      text += detail::join(row * window->stride + window->length - 1 + window->horizon, ',');
    for (const Part& part : parts) append_cells(text, part, row, job.recipe);
    text.back() = '\n';
  }
  return text;
}

void write_npz(const std::string& path, const std::vector<Part>& parts) {
  formats::Archive archive;
  for (const Part& part : parts) {
    const std::vector<std::int64_t> labels =
        part.holds_classes ? std::vector<std::int64_t>(part.values.begin(), part.values.end())
                           : std::vector<std::int64_t>();
    archive.arrays.push_back(
        part.holds_classes
            ? formats::NamedArray::of(part.name, part.shape, std::span(labels))
            : formats::NamedArray::of(part.name, part.shape, std::span(part.values)));
  }
  formats::write_npz(path, archive);
}

}  // namespace

void run_predict(const Arguments& arguments) {
  check_not_read(arguments);
  const std::string name = formats::text::lower_case(arguments.out);
  check_ending(name, {".csv", ".txt", ".npy", ".npz"});
  const Job job(arguments, Purpose::predict);
  const bool keeps_gaps =
      !job.recipe.window() && !name.ends_with(".npy") && !name.ends_with(".npz");
  if (!keeps_gaps && !job.empty_rows.empty() && !job.empty_rows[0].is_below_all) {
    throw Error(arguments.data, ": line ", job.empty_rows[0].line,
                ": an empty row would shift the results below it; fill it in or remove it");
  }
  std::vector<Part> parts = parts_of(job);
  if (!arguments.only.empty()) {
    std::erase_if(parts, [&](const Part& part) { return part.name != arguments.only; });
  }
  if (parts.empty()) {
    throw Error("--only ", arguments.only, " needs ",
                arguments.only == "true" ? "targets" : "a model of classes, or --classes");
  }
  if (name.ends_with(".npy")) {
    detail::write_array_from(arguments.out, parts[0].shape, parts[0].values.data());
  } else if (name.ends_with(".npz")) {
    write_npz(arguments.out, parts);
  } else if (name.empty() || name == "-") {
    print(to_csv(parts, job));
  } else {
    formats::replace_file(arguments.out, {to_csv(parts, job)});
  }
}

}  // namespace tickgraph::cli
