// The command line: every command and flag, and the exit status.

#include <CLI/CLI.hpp>
#include <iostream>
#include <new>

#include "cli/commands/commands.hpp"
#include "cli/text.hpp"
#include "cli/yaml/value.hpp"

namespace tickgraph::cli {
namespace {

constexpr int failure = 1;
constexpr int misuse = 2;

/// A command whose flags fill the arguments.
class Command {
 public:
  Command(CLI::App& program, const std::string& name, const std::string& help)
      : app_(*program.add_subcommand(name, help)) {}

  template <class Field>
  CLI::Option* option(const std::string& name, Field& field, const std::string& kind,
                      const std::string& help) const {
    return app_.add_option(name, field, help)->type_name(kind);
  }

  /// One that may be repeated, or given a list with commas.
  template <class Item>
  void list(const std::string& name, std::vector<Item>& field, const std::string& kind,
            const std::string& help) const {
    option(name, field, kind, help)->delimiter(',')->allow_extra_args(false);
  }

  void choice(const std::string& name, std::string& field, const Words& words,
              const std::string& help) const {
    option(name, field, "WORD", help)->check(CLI::IsMember(words));
  }

  CLI::Option* flag(const std::string& name, bool& field, const std::string& help) const {
    return app_.add_flag(name, field, help);
  }

  void runs(std::function<void()> action) const { app_.callback(std::move(action)); }
  CLI::App& app() const { return app_; }

 private:
  CLI::App& app_;
};

void add_threads(const Command& command, Arguments& a) {
  command.option("--threads", a.threads, "N", "Threads to use; all cores by default")
      ->check(CLI::Range(1, 256).description(""));
}

CLI::Option* add_json(const Command& command, Arguments& a) {
  return command.flag("--json", a.json, "Print the result as JSON");
}

void add_model_options(const Command& command, Arguments& a) {
  command.option("--epoch", a.epoch, "WHICH", "Of a run: best (the default), last or a number");
  command.list("--size", a.sizes, "NAME=N", "Of ONNX: the size of a symbolic axis");
  command.flag("--streaming", a.streaming, "Of ONNX: take a causal model one step at a time");
}

void add_model(const Command& command, Arguments& a) {
  command.option("model", a.file, "PATH", "A .safetensors or .onnx model, or a run's folder")
      ->required();
  add_model_options(command, a);
}

void add_ends(const Command& command, Arguments& a) {
  command.option("--input", a.input, "NAME", "The model's input, if it has several");
  command.option("--output", a.output, "NAME", "The Var to take as the model's output");
}

void add_data(const Command& command, Arguments& a) {
  command.option("data", a.data, "PATH", "CSV or other text, .npy, .npz, safetensors or IDX")
      ->required();
  add_ends(command, a);
  command.option("--array", a.array, "NAME", "Which array of the data's file");
  command.option("--targets", a.targets, "PATH", "A file of the true labels or values");
  command.option("--target-array", a.target_array, "NAME", "Which array holds the targets");
  const auto lists = [&](const char* name, Words& field, const char* kind, const char* help) {
    command.option(name, field, kind, help)->allow_extra_args(false);
  };
  lists("--input-columns", a.recipe["input_columns"], "LIST", "By name, or by index from 0");
  lists("--target-columns", a.recipe["target_columns"], "LIST", "The same for the targets");
  lists("--labels", a.labels, "COLUMN=LIST", "The words that stand for 0, 1, ... in a column");
  const auto recipe = [&](const char* name, const char* key, const char* kind, const char* help) {
    Words& words = a.recipe[key];
    command.app()
        .add_option_function<std::string>(
            name, [&words](const std::string& word) { words = {word}; }, help)
        ->type_name(kind);
  };
  command.app().add_flag_callback(
      "--classes", [&a] { a.recipe["classes"] = {"true"}; }, "The outputs are scores of classes");
  a.recipe["classes"] = {};
  recipe("--window", "length", "N", "Cut the rows into windows of this length");
  recipe("--stride", "stride", "N", "Rows from one window's start to the next");
  recipe("--horizon", "horizon", "N", "Rows from a window's last to its target");
  recipe("--delimiter", "delimiter", "CHAR", "What separates the fields of text, or tab");
  recipe("--decimal", "decimal", "CHAR", "The decimal mark");
  recipe("--header-rows", "header_rows", "N", "Rows above the data; the first names the columns");
  recipe("--skip-lines", "skip_lines", "N", "Lines to drop from the top");
  recipe("--comments", "comments", "BOOL", "Whether all lines that start with # are comments");
  recipe("--missing", "missing", "NUMBER", "What a missing input reads as");
  command.option("--batch-size", a.batch_size, "N", "Rows at a time; 256, or 1 with delays")
      ->check(CLI::Range(1, 1 << 30).description(""));
  add_threads(command, a);
}

void add_train(CLI::App& program, Arguments& a, int& status) {
  const Command command(program, "train", "Run the experiment of a YAML file");
  command.option("experiment", a.file, "PATH", "The YAML file")->required();
  CLI::Option* out = command.option("-o,--out", a.out, "FOLDER", "The run's folder");
  command.option("--set", a.assignments, "NAME=VALUE", "Give a parameter a value; may be repeated")
      ->allow_extra_args(false);
  CLI::Option* resume =
      command.flag("--resume", a.resume, "Continue the run in the folder, or start it");
  command.flag("--overwrite", a.overwrite, "Move a run in the folder to a backup")
      ->excludes(resume);
  add_threads(command, a);
  command.flag("-q,--quiet", a.quiet, "Show no progress");
  command.flag("--check", a.check, "Only check the file and the data, and print the model")
      ->excludes(add_json(command, a));
  command.runs([&a, &status, out] {
    if (a.out.empty() && !a.check) throw CLI::RequiredError(out->get_name());
    status = run_train(a);
  });
}

void add_predict(CLI::App& program, Arguments& a) {
  const Command command(program, "predict", "Write a model's outputs and classes for some data");
  add_model(command, a);
  command.option("-o,--out", a.out, "PATH", "A .csv, .npy or .npz; by default CSV is printed");
  command.choice("--only", a.only, {"output", "predicted", "true"},
                 "Write just this part; a .npy holds the output by default");
  add_data(command, a);
  command.flag("--no-targets", a.no_targets, "Leave the data's targets unread")
      ->excludes("--targets", "--target-array");
  command.runs([&a] { run_predict(a); });
}

void add_evaluate(CLI::App& program, Arguments& a) {
  const Command command(program, "evaluate", "Measure a model's loss and accuracy on some data");
  add_model(command, a);
  command.option("--loss", a.loss, "TYPE", "Such as L1, in place of the model's own");
  command.list("--channels", a.channels, "LIST",
               "accuracy, error_rate, gradient_norm or names of Vars");
  add_json(command, a);
  add_data(command, a);
  command.runs([&a] { run_evaluate(a); });
}

void add_results(CLI::App& program, Arguments& a) {
  const Command command(program, "results", "Show the best epochs of runs side by side");
  command.option("runs", a.runs, "FOLDER", "The runs' folders")->required();
  command.option("--by", a.by, "CHANNEL", "What makes an epoch best; each run's own by default");
  command.choice("--goal", a.goal, {"lowest", "highest"}, "Which values are the better ones");
  command.flag("--csv", a.csv, "Print a row of CSV for each run")->excludes(add_json(command, a));
  command.runs([&a] { run_results(a); });
}

void add_inspect(CLI::App& program, Arguments& a) {
  const Command command(program, "inspect", "Show a model's nodes, shapes and parameters");
  add_model(command, a);
  command.flag("--dot", a.dot, "Print a drawing for Graphviz")->excludes(add_json(command, a));
  command.runs([&a] { run_inspect(a); });
}

void add_convert(CLI::App& program, Arguments& a) {
  const Command command(program, "convert", "Write a model as ONNX or in tickgraph's own format");
  add_model(command, a);
  command.option("result", a.out, "PATH", "A name that ends in .onnx or .safetensors")->required();
  add_ends(command, a);
  command.runs([&a] { run_convert(a); });
}

void add_bench(CLI::App& program, Arguments& a) {
  const Command command(program, "bench", "Time layers or a model against the machine's peak");
  command.option("types", a.types, "TYPE|PATH",
                 "Layers such as Linear, or a model; all layers by default");
  add_model_options(command, a);
  add_ends(command, a);
  command.list("--sweep", a.sweep, "LIST", "Of a model: sizes for its open axes; 1 by default");
  command.list("--threads", a.thread_counts, "LIST", "Thread counts; 1 by default");
  command.list("--instruction-sets", a.instruction_sets, "LIST", "The best by default");
  command.option("--seconds", a.seconds, "NUMBER", "Time for each row; 0.05 by default");
  command.flag("--double", a.in_double, "Time double instead of float");
  command.flag("--training", a.training, "Of a model: time its nodes both ways, not compiled")
      ->excludes(command.flag("--inference", a.inference, "Time only forward, with training off"));
  command.flag("--processor-time", a.processor_time, "Leave out the time that others had the core");
  command.flag("--cold", a.cold, "Empty the caches before each call");
  command.option("-o,--out", a.out, "PATH", "Also save the results, as .json, .csv, .txt or .svg");
  command.flag("--csv", a.csv, "Print the result as CSV")->excludes(add_json(command, a));
  command.option("--compare", a.compare, "PATH", "Compare with results that were saved as JSON")
      ->excludes("--json", "--csv");
  command.runs([&a] { run_bench(a); });
}

void add_info(CLI::App& program, Arguments& a) {
  const Command command(program, "info", "Show versions, and how this machine is used");
  add_json(command, a);
  command.runs([&a] { run_info(a); });
}

/// What to say of a command line that cannot be parsed.
std::string complaint(const CLI::App& program, const CLI::ParseError& error) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  if (!chosen.empty()) {
    return detail::join(error.what(), "; see tickgraph ", chosen[0]->get_name(), " --help");
  }
  const Words given = program.remaining();
  if (given.empty()) return "a command is needed\n\n" + program.help();
  Words commands;
  for (const CLI::App* command : program.get_subcommands({}))
    commands.push_back(command->get_name());
  return "there is no command '" + given[0] + "'" + suggestion(given[0], commands, "commands");
}

int run(int count, char** words) {
  CLI::App program("Trains, runs and inspects neural networks.", "tickgraph");
  program.set_version_flag("--version", "tickgraph " TICKGRAPH_VERSION,
                           "Print the version and exit");
  program.require_subcommand(1);
  program.get_formatter()->column_width(32);
  Arguments arguments;
  int status = 0;
  add_train(program, arguments, status);
  add_predict(program, arguments);
  add_evaluate(program, arguments);
  add_results(program, arguments);
  add_inspect(program, arguments);
  add_convert(program, arguments);
  add_bench(program, arguments);
  add_info(program, arguments);
  try {
    program.parse(count, words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return program.exit(error);
    tell("tickgraph: " + complaint(program, error));
    return misuse;
  }
  return status;
}

}  // namespace
}  // namespace tickgraph::cli

int main(int count, char** words) {
  try {
    return tickgraph::cli::run(count, words);
  } catch (const std::bad_alloc&) {
    std::cerr << "tickgraph: there is not enough memory\n";
  } catch (const std::exception& error) {
    tickgraph::cli::tell(std::string("tickgraph: ") + error.what());
  }
  return tickgraph::cli::failure;
}
