// Models that PyTorch exported.

#include <algorithm>

#include "formats/model/model.hpp"
#include "formats/onnx_support.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/modules/losses.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::testing {
namespace {

template <class T>
Var<T> loss_against_zeros(const Var<T>& y) {
  const std::vector<T> zeros(y.view().size());
  return nn::MSE<T>()(y, y.graph().constant({zeros, y.view().shape()}));
}

}  // namespace

TEST_CASE("each exported model gives ONNX Runtime's numbers at two batch sizes, in both types") {
  for_each_export([](const std::string& name) {
    const Exported model(name);
    const OnnxGraph g = import_onnx(model.path);
    model.check(g, 3);
    model.check(g, 1);
    model.check(import_onnx<double>(model.path));
  });
}

TEST_CASE("an imported model compiles, and can be saved and loaded") {
  for_each_export([](const std::string& name) {
    const Exported model(name);
    const OnnxGraph g = import_onnx<double>(model.path);
    const Graph loaded =
        formats::model::graph_of<double>(formats::model::archive_of<double>(g, {}), {}, {});
    std::vector<ArrayRef<double>> inputs;
    for (const Var<double>& input : g.inputs) {
      const Array& array = model.at(input.name());
      inputs.emplace_back(array.values, array.shape);
      assign(loaded.var(input.name()), array);
    }
    check_close("loaded", copy_of(loaded.var("y").view()), model.at("y"), 1e-5);
    check_close("compiled", copy_of(compile(g, g.inputs, g.outputs).call(inputs).view(0)),
                model.at("y"), 1e-5);
  });
}

TEST_CASE("each imported model fine-tunes") {
  for_each_export([](const std::string& name) {
    const Exported model(name);
    const OnnxGraph g = import_onnx(model.path);
    model.set_inputs(g);
    const Var y = g.outputs[0];
    Array target = model.at("y");
    std::ranges::reverse(target.values);
    const Var wanted = g.input("wanted", y.shape());
    assign(wanted, target);
    const Var loss = nn::MSE()(y, wanted);
    const float before = loss.item();
    optim::Adam adam(g.flatten(), {.learning_rate = 0.01});
    for (int step = 0; step < 150; ++step) {
      g.backward(loss);
      adam.step();
    }
    CHECK(loss.item() < before / 2);
  });
}

TEST_CASE("gradients pass through what an import adds around the layers") {
  for (const char* name :
       {"language.script", "padded.dynamo", "vision.script", "lstm_state.script"}) {
    const Exported model(name);
    const OnnxGraph g = import_onnx<double>(model.path);
    model.set_inputs(g);
    CHECK(check_gradient(g, loss_against_zeros(g.outputs[0])).ok);
  }
}

TEST_CASE("inputs and outputs keep their names, order and layouts, and free axes stay free") {
  const OnnxGraph g = import_onnx(Exported("lstm_state.dynamo").path);
  CHECK(names_of(g.inputs) == Words{"x", "h", "c"});
  CHECK(names_of(g.outputs) == Words{"y", "hn", "cn"});
  CHECK(g.var("x").shape() == Shape{5, any, 3});
  CHECK(g.var("y").shape() == Shape{5, any, 8});
}

TEST_CASE("a transformer's time stays free, or takes a given size") {
  const Exported model("transformer.dynamo");
  const OnnxGraph open = import_onnx(model.path);
  const OnnxGraph fixed = import_onnx(model.path, {.sizes = {{"time", 3}}});
  CHECK(open.inputs[0].shape() == Shape{any, any, 8});
  CHECK(fixed.inputs[0].shape() == Shape{any, 3, 8});
  const Array x{{5, 3, 8}, model.at("x").values};
  assign(open.inputs[0], x);
  assign(fixed.inputs[0], x);
  check_close("y", copy_of(open.outputs[0].view()), copy_of(fixed.outputs[0].view()), 1e-5);
  check_error(
      [&] {
        import_onnx(model.path, {.sizes = {{"length", 3}}});
      },
      {"'batch', 'time'", "got 'length'"});
}

TEST_CASE("only the input and the output of a convolutional network are transposed") {
  for (const std::string exporter : {".script", ".dynamo"}) {
    CHECK(count_of(import_onnx(Exported("resnet" + exporter).path), "Transpose") == 1);
    CHECK(count_of(import_onnx(Exported("mobilenet" + exporter).path), "Transpose") == 1);
    CHECK(count_of(import_onnx(Exported("lstm" + exporter).path), "Transpose") == 0);
  }
}

TEST_CASE("parameters keep PyTorch's names, and a layer that is used twice has them once") {
  const OnnxGraph g = import_onnx(Exported("perceptron.script").path);
  CHECK(g.parameter("net.0.weight").shape() == Shape{5, 6});
  CHECK(count_of(g, "Linear") == 4);
  CHECK(count_of(g, "GELU") == 1);
  CHECK(g.flatten().size() == (5 * 6 + 6) + (6 + 6) + (6 * 6 + 6) + (6 * 3 + 3));
}

TEST_CASE("an LSTM streams by tick with the numbers of its whole-sequence run") {
  for (const char* name : {"lstm.script", "lstm.dynamo"}) {
    const Exported model(name);
    const OnnxGraph whole = import_onnx(model.path);
    model.set_inputs(whole);
    for (const Size time : {Size(any), Size(5), Size(1)}) {
      const OnnxGraph g = import_onnx(model.path, {.sizes = {{"time", time}}, .streaming = true});
      CHECK(g.inputs[0].shape() == Shape{any, 3});
      CHECK(count_of(g, "delay") == 4);
      g.reset(3);
      for (std::size_t t = 0; t < 5; ++t, g.tick()) {
        assign(g.inputs[0], step_of(model.at("x"), t));
        const Array y = copy_of(g.outputs[0].view());
        check_close("whole", y, step_of(copy_of(whole.outputs[0].view()), t), 1e-6);
        check_close("ONNX Runtime", y, step_of(model.at("y"), t), 1e-5);
      }
    }
  }
}

TEST_CASE("a stream's last step gives what the model reads from the end of a sequence") {
  for (const char* name : {"gru.script", "gru.dynamo"}) {
    const Exported model(name);
    const OnnxGraph g = import_onnx(model.path, {.streaming = true});
    g.reset(3);
    for (std::size_t t = 0; t < 5; ++t) {
      if (t > 0) g.tick();
      assign(g.inputs[0], step_of(model.at("tokens"), t));
    }
    for (const Var<>& y : g.outputs)
      check_close(y.name(), copy_of(y.view()), model.at(y.name()), 1e-5);
  }
}

TEST_CASE("a model that cannot stream says why") {
  const auto stream = [](const char* name) {
    return [=] { import_onnx(Exported(name).path, {.streaming = true}); };
  };
  check_error(stream("bigru.script"), {"GRU node '/net/core/GRU'", "runs backwards in time"});
  check_error(stream("resnet.script"), {"it cannot stream", "changes the number of steps"});
}

}  // namespace tickgraph::testing
