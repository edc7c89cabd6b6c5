#include <protozero/pbf_writer.hpp>

#include "onnx/fields.hpp"
#include "onnx/file.hpp"

namespace tickgraph::formats::onnx {
namespace {

using protozero::pbf_writer;

/// What a protocol buffer can hold.
constexpr std::size_t most_bytes = 0x7FFFFFFF;

/// protozero's own nesting would drop a message that is empty, such as the shape of one number.
template <class Write>
void add_nested(pbf_writer& parent, field::Number number, const Write& write) {
  std::string bytes;
  pbf_writer message(bytes);
  write(message);
  if (bytes.size() > most_bytes - 1024) throw Error("an ONNX file holds at most 2 GiB");
  parent.add_message(number, bytes);
}

void write_tensor(pbf_writer& out, const Tensor& tensor) {
  for (const std::size_t size : tensor.shape) out.add_uint64(field::tensor::dims, size);
  out.add_int32(field::tensor::type, static_cast<std::int32_t>(tensor.type));
  if (tensor.bytes.size() > most_bytes) throw Error("an ONNX file holds at most 2 GiB");
  if (is_real(tensor.type)) return out.add_bytes(field::tensor::raw, tensor.bytes);
  Integers numbers;
  for (const Dim dim : tensor.wholes()) numbers.push_back(dim.factor);
  out.add_packed_int64(tensor.type == Type::int64 ? field::tensor::int64s : field::tensor::int32s,
                       numbers.begin(), numbers.end());
}

void write_axes(pbf_writer& out, const std::vector<Declaration::Axis>& axes) {
  for (const Declaration::Axis& axis : axes) {
    add_nested(out, field::declaration::axis, [&](pbf_writer& message) {
      if (axis.size >= 0) message.add_int64(field::declaration::size, axis.size);
      if (!axis.symbol.empty()) message.add_string(field::declaration::symbol, axis.symbol);
    });
  }
}

void write_declaration(pbf_writer& out, const Declaration& declaration) {
  using namespace field::declaration;
  out.add_string(name, declaration.name);
  pbf_writer outer(out, type);
  pbf_writer inner(outer, tensor);
  inner.add_int32(element, static_cast<std::int32_t>(declaration.type));
  if (declaration.axes)
    add_nested(inner, shape, [&](pbf_writer& m) { write_axes(m, *declaration.axes); });
}

void write_body(pbf_writer& out, const Body& body);

void write_attribute(pbf_writer& out, const Attribute& attribute) {
  using namespace field::attribute;
  const bool list = attribute.kind >= Attribute::Kind::reals;
  out.add_string(name, attribute.name);
  out.add_int32(kind, static_cast<std::int32_t>(attribute.kind));
  for (const double value : attribute.reals)
    out.add_float(list ? reals : real, static_cast<float>(value));
  for (const std::int64_t value : attribute.integers)
    out.add_int64(list ? integers : integer, value);
  for (const std::string& value : attribute.texts) out.add_string(list ? texts : text, value);
  if (attribute.tensor)
    add_nested(out, tensor, [&](pbf_writer& m) { write_tensor(m, *attribute.tensor); });
  if (attribute.graph)
    add_nested(out, graph, [&](pbf_writer& m) { write_body(m, *attribute.graph); });
}

void write_node(pbf_writer& out, const Node& node) {
  for (const std::string& input : node.inputs) out.add_string(field::node::input, input);
  for (const std::string& output : node.outputs) out.add_string(field::node::output, output);
  if (!node.name.empty()) out.add_string(field::node::name, node.name);
  out.add_string(field::node::type, node.type);
  for (const Attribute& attribute : node.attributes) {
    add_nested(out, field::node::attribute, [&](pbf_writer& m) { write_attribute(m, attribute); });
  }
  if (!node.domain.empty()) out.add_string(field::node::domain, node.domain);
}

void write_body(pbf_writer& out, const Body& body) {
  using namespace field::graph;
  for (const Node& item : body.nodes)
    add_nested(out, node, [&](pbf_writer& m) { write_node(m, item); });
  out.add_string(name, "graph");
  for (const auto& item : body.initializers) {
    add_nested(out, initializer, [&](pbf_writer& message) {
      message.add_string(field::tensor::name, item.first);
      write_tensor(message, *item.second);
    });
  }
  for (const Declaration& item : body.inputs)
    add_nested(out, input, [&](pbf_writer& m) { write_declaration(m, item); });
  for (const Declaration& item : body.outputs)
    add_nested(out, output, [&](pbf_writer& m) { write_declaration(m, item); });
}

}  // namespace

std::string encode(const File& file) {
  std::string bytes;
  pbf_writer out(bytes);
  out.add_int64(field::model::ir_version, file.ir_version);
  out.add_string(field::model::producer, "tickgraph");
  add_nested(out, field::model::graph, [&](pbf_writer& m) { write_body(m, file.body); });
  add_nested(out, field::model::opset,
             [&](pbf_writer& m) { m.add_int64(field::opset::version, file.opset); });
  return bytes;
}

}  // namespace tickgraph::formats::onnx
