// Nothing is trusted. protozero checks lengths, but only asserts a field's wire type, so `Message`
// checks that. Only subgraphs recurse, as deep as the limits allow.

#include <charconv>
#include <fstream>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>

#include "formats/dtype.hpp"
#include "formats/layout.hpp"
#include "formats/source.hpp"
#include "onnx/fields.hpp"
#include "onnx/file.hpp"

namespace tickgraph::formats::onnx {
namespace {

using Wire = protozero::pbf_wire_type;

/// The fields of one message, one after another.
class Message {
 public:
  explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

  /// Skips what is left of the last field.
  bool next() {
    if (unread_) reader_.skip();
    unread_ = reader_.next();
    return unread_;
  }
  bool is(field::Number number) const { return unread_ && reader_.tag() == number; }

  std::int64_t integer() { return take(Wire::varint).get_int64(); }
  std::string_view bytes() {
    const protozero::data_view view = take(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // A repeated field may be packed or not.
  void add_integers(Integers& list) {
    if (reader_.wire_type() == Wire::varint) return list.push_back(integer());
    for (const std::int64_t number : take(Wire::length_delimited).get_packed_int64()) {
      list.push_back(number);
    }
  }
  void add_fixed(std::string& list, Wire wire) {
    if (reader_.wire_type() != wire) {
      list += bytes();
      return;
    }
    const bool wide = wire == Wire::fixed64;
    const std::uint64_t bits = wide ? take(wire).get_fixed64() : take(wire).get_fixed32();
    list.append(reinterpret_cast<const char*>(&bits), wide ? 8 : 4);
  }

 private:
  protozero::pbf_reader& take(Wire wire) {
    if (reader_.wire_type() != wire) {
      throw Error("it is damaged, or no ONNX model: field ", reader_.tag(), " has another type");
    }
    unread_ = false;
    return reader_;
  }

  protozero::pbf_reader reader_;
  bool unread_ = false;
};

/// Reads the fields of a message one at a time, so that a file is never in memory as a whole.
class FieldReader {
 public:
  struct Head {
    field::Number number;
    bool nested;
    std::size_t own_bytes;
    std::size_t content_bytes;
  };

  explicit FieldReader(Source& source) : source_(source) {}

  bool at_end() { return source_.peek(1).empty(); }

  Head peek() {
    const std::string_view start = source_.peek(20);  // Two numbers of the greatest length.
    const char* next = start.data();
    const char* const end = next + start.size();
    const std::uint64_t key = protozero::decode_varint(&next, end);
    const auto wire = static_cast<Wire>(key & 7U);
    std::uint64_t content = wire == Wire::fixed64 ? 8 : wire == Wire::fixed32 ? 4 : 0;
    if (wire == Wire::varint) protozero::skip_varint(&next, end);
    if (wire == Wire::length_delimited) content = protozero::decode_varint(&next, end);
    const auto own = static_cast<std::size_t>(next - start.data());
    if (content > source_.most_left() - own) throw protozero::end_of_buffer_exception();
    return {static_cast<field::Number>(key >> 3U), wire == Wire::length_delimited, own, content};
  }

  /// The whole field, which is a message too.
  std::string take(const Head& head) {
    return source_.read(head.own_bytes + head.content_bytes, "a field of the ONNX model");
  }

  /// The content alone.
  std::string take_content(const Head& head) {
    source_.skip(head.own_bytes, "a field of the ONNX model");
    return source_.read(head.content_bytes, "a field of the ONNX model");
  }

  /// Calls `visit` with the head of each field inside this one, which it must take or enter.
  template <class Visit>
  void enter(const Head& head, const Visit& visit) {
    source_.skip(head.own_bytes, "a field of the ONNX model");
    for (std::size_t left = head.content_bytes; left > 0;) {
      const Head next = peek();
      if (next.own_bytes + next.content_bytes > left) throw protozero::end_of_buffer_exception();
      left -= next.own_bytes + next.content_bytes;
      visit(next);
    }
  }

 private:
  Source& source_;
};

/// The last message in a field, or an empty one.
std::string_view inner(std::string_view bytes, field::Number number) {
  std::string_view found;
  for (Message message(bytes); message.next();) {
    if (message.is(number)) found = message.bytes();
  }
  return found;
}

/// How the numbers of a type lie in raw data.
std::optional<DType> storage_of(Type type) {
  static const std::map<int, DType> types{
      {1, DType::float32},  {2, DType::uint8},    {3, DType::int8},    {4, DType::uint16},
      {5, DType::int16},    {6, DType::int32},    {7, DType::int64},   {9, DType::boolean},
      {10, DType::float16}, {11, DType::float64}, {12, DType::uint32}, {16, DType::bfloat16}};
  const auto found = types.find(static_cast<int>(type));
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

Tensor tensor_from_raw(Type type, const Shape& shape, std::string raw, Budget& budget) {
  const DType dtype = *storage_of(type);
  const std::size_t width = info(dtype).bytes;
  if (raw.size() % width != 0 || raw.size() / width != shape.size()) {
    throw Error("shape ", shape, " needs ", shape.size(), " numbers of ", width, " bytes, got ",
                raw.size(), " bytes");
  }
  const bool half = dtype == DType::float16 || dtype == DType::bfloat16;
  Tensor tensor = Tensor::reserved(half ? Type::float32 : type, shape, budget);
  if (is_real(type)) {
    tensor.bytes = std::move(raw);
    return tensor;
  }
  for (std::size_t at = 0; at < raw.size(); at += width) {
    const std::string_view bytes = std::string_view(raw).substr(at, width);
    if (type == Type::int64) {
      tensor.append(Dim(static_cast<std::int64_t>(little_endian(bytes))));
    } else {
      double number = 0;
      convert(dtype, bytes, &number);
      tensor.append(number);
    }
  }
  return tensor;
}

class Decoder {
 public:
  Decoder(const std::filesystem::path& model, Budget& budget) : model_(model), budget_(budget) {}

  File file(Source& source) {
    File file;
    bool has_graph = false;
    for (FieldReader reader(source); !reader.at_end();) {
      const FieldReader::Head head = reader.peek();
      if (head.number == field::model::graph && head.nested) {
        reader.enter(head,
                     [&](const FieldReader::Head& part) { read_part(reader, part, file.body); });
        has_graph = true;
      } else {
        read_model(reader.take(head), file);
      }
    }
    if (!has_graph || !has_opset_) {
      throw Error("it is cut short, or no ONNX model: it has no ",
                  has_graph ? "version of its operators" : "graph");
    }
    return file;
  }

 private:
  using Entries = std::map<std::string_view, std::string_view>;

  /// Two bytes of a file can stand for a whole struct.
  template <class Item>
  Item& add_to(std::vector<Item>& items) {
    budget_.spend(2, sizeof(Item));
    return items.emplace_back();
  }

  /// An initializer's raw numbers go from the file into the string that then holds them.
  void read_part(FieldReader& reader, const FieldReader::Head& head, Body& body) {
    if (head.number != field::graph::initializer || !head.nested)
      return read_body(reader.take(head), body);
    std::string others;
    std::string raw;
    reader.enter(head, [&](const FieldReader::Head& part) {
      if (part.number == field::tensor::raw && part.nested) {
        raw = reader.take_content(part);
      } else {
        others += reader.take(part);
      }
    });
    read_initializer(others, std::move(raw), body);
  }

  void read_initializer(std::string_view bytes, std::string raw, Body& body) {
    const std::string key(inner(bytes, field::tensor::name));
    add_to(body.initializers) = {key, at_place("initializer " + excerpt(key),
                                               [&] { return read_tensor(bytes, std::move(raw)); })};
  }

  void read_model(std::string_view bytes, File& file) {
    using namespace field::model;
    for (Message message(bytes); message.next();) {
      has_opset_ = has_opset_ || message.is(opset);
      if (message.is(ir_version)) file.ir_version = message.integer();
      if (message.is(opset)) read_opset(message.bytes(), file.opset);
      if (message.is(function)) read_function(message.bytes(), add_to(file.functions));
      if (!message.is(metadata)) continue;
      const std::string_view entry = message.bytes();
      budget_.spend(4, sizeof(std::string));
      file.metadata[std::string(inner(entry, field::entry::key))] =
          inner(entry, field::entry::value);
    }
  }

  static void read_opset(std::string_view bytes, std::int64_t& version) {
    const std::string_view domain = inner(bytes, field::opset::domain);
    if (!domain.empty() && domain != "ai.onnx") return;
    for (Message message(bytes); message.next();) {
      if (message.is(field::opset::version)) version = message.integer();
    }
  }

  void read_function(std::string_view bytes, LocalFunction& function) {
    using namespace field::function;
    Node& signature = function.signature;
    for (Message message(bytes); message.next();) {
      if (message.is(name)) signature.type = message.bytes();
      if (message.is(domain)) signature.domain = message.bytes();
      if (message.is(overload)) signature.overload = message.bytes();
      if (message.is(input)) add_to(signature.inputs) = message.bytes();
      if (message.is(output)) add_to(signature.outputs) = message.bytes();
      if (message.is(attribute)) read_attribute(message.bytes(), add_to(signature.attributes));
      if (message.is(opset)) read_opset(message.bytes(), signature.opset);
      if (message.is(node)) read_node(message.bytes(), add_to(function.nodes));
    }
  }

  std::shared_ptr<const Body> read_subgraph(std::string_view bytes) {
    budget_.check_depth(++depth_);
    budget_.spend(1, sizeof(Body));
    const auto body = std::make_shared<Body>();
    read_body(bytes, *body);
    --depth_;
    return body;
  }

  void read_body(std::string_view bytes, Body& body) {
    using namespace field::graph;
    for (Message message(bytes); message.next();) {
      if (message.is(node)) read_node(message.bytes(), add_to(body.nodes));
      if (message.is(input)) read_declaration(message.bytes(), add_to(body.inputs));
      if (message.is(output)) read_declaration(message.bytes(), add_to(body.outputs));
      if (message.is(sparse)) throw Error("sparse initializers are not supported");
      if (message.is(initializer)) read_initializer(message.bytes(), {}, body);
    }
  }

  void read_node(std::string_view bytes, Node& node) {
    using namespace field::node;
    for (Message message(bytes); message.next();) {
      if (message.is(input)) add_to(node.inputs) = message.bytes();
      if (message.is(output)) add_to(node.outputs) = message.bytes();
      if (message.is(name)) node.name = message.bytes();
      if (message.is(type)) node.type = message.bytes();
      if (message.is(domain)) node.domain = message.bytes();
      if (message.is(overload)) node.overload = message.bytes();
      if (message.is(attribute)) read_attribute(message.bytes(), add_to(node.attributes));
    }
    if (node.domain == "ai.onnx") node.domain.clear();
  }

  void read_attribute(std::string_view bytes, Attribute& attribute) {
    using namespace field::attribute;
    std::string floats;
    for (Message message(bytes); message.next();) {
      if (message.is(name)) attribute.name = message.bytes();
      if (message.is(kind)) attribute.kind = static_cast<Attribute::Kind>(message.integer());
      if (message.is(real) || message.is(reals)) message.add_fixed(floats, Wire::fixed32);
      if (message.is(integer) || message.is(integers)) message.add_integers(attribute.integers);
      if (message.is(text) || message.is(texts)) add_to(attribute.texts) = message.bytes();
      if (message.is(tensor)) attribute.tensor = read_tensor(message.bytes());
      if (message.is(graph)) attribute.graph = read_subgraph(message.bytes());
      if (message.is(reference)) attribute.reference = message.bytes();
    }
    budget_.spend(attribute.integers.size(), sizeof(std::int64_t));
    if (floats.size() % 4 != 0) throw Error("attribute ", excerpt(attribute.name), " is damaged");
    attribute.reals.resize(floats.size() / 4);
    if (!floats.empty()) convert(DType::float32, floats, attribute.reals.data());
    // A writer may leave out a value that is zero or empty.
    if (attribute.kind == Attribute::Kind::real) attribute.reals.resize(1);
    if (attribute.kind == Attribute::Kind::integer) attribute.integers.resize(1);
    if (attribute.kind == Attribute::Kind::text) attribute.texts.resize(1);
  }

  void read_declaration(std::string_view bytes, Declaration& declaration) {
    using namespace field::declaration;
    declaration.name = inner(bytes, name);
    for (Message message(inner(inner(bytes, type), tensor)); message.next();) {
      if (message.is(element)) declaration.type = static_cast<Type>(message.integer());
      if (!message.is(shape)) continue;
      declaration.axes.emplace();
      for (Message axes(message.bytes()); axes.next();) {
        if (axes.is(axis)) read_axis(axes.bytes(), add_to(*declaration.axes));
      }
    }
  }

  static void read_axis(std::string_view bytes, Declaration::Axis& axis) {
    for (Message message(bytes); message.next();) {
      if (message.is(field::declaration::size)) axis.size = message.integer();
      if (message.is(field::declaration::symbol)) axis.symbol = message.bytes();
    }
  }

  /// `data` is its raw numbers, if they were read apart.
  SharedTensor read_tensor(std::string_view bytes, std::string data = {}) {
    using namespace field::tensor;
    Tensor tensor{Type{}};
    Integers sizes;
    Integers numbers;
    std::string listed;
    Entries entries;
    bool outside = false;
    for (Message message(bytes); message.next();) {
      if (message.is(dims)) message.add_integers(sizes);
      if (message.is(type)) tensor.type = static_cast<Type>(message.integer());
      if (message.is(segment)) throw Error("a tensor in segments is not supported");
      if (message.is(floats)) message.add_fixed(listed, Wire::fixed32);
      if (message.is(doubles)) message.add_fixed(listed, Wire::fixed64);
      if (message.is(int32s) || message.is(int64s) || message.is(uint64s)) {
        message.add_integers(numbers);
      }
      if (message.is(raw)) data = message.bytes();
      if (message.is(location)) outside = message.integer() != 0;
      if (!message.is(external)) continue;
      const std::string_view entry = message.bytes();
      entries[inner(entry, field::entry::key)] = inner(entry, field::entry::value);
    }
    budget_.spend(1, sizeof(Tensor));
    for (const std::int64_t size : sizes) add_axis(tensor.shape, static_cast<std::uint64_t>(size));
    const std::size_t count = tensor.shape.size();
    const std::optional<DType> dtype = storage_of(tensor.type);
    if (!dtype) return std::make_shared<Tensor>(tensor);

    const std::size_t width = info(*dtype).bytes;
    for (const std::int64_t number : numbers) {
      listed.append(reinterpret_cast<const char*>(&number), width);
    }
    if (outside) listed = read_external(entries, count, width);
    if (outside || data.empty()) data = std::move(listed);
    return std::make_shared<Tensor>(
        tensor_from_raw(tensor.type, tensor.shape, std::move(data), budget_));
  }

  static std::size_t count_in(Entries& entries, const char* key, std::size_t otherwise) {
    if (!entries.contains(key)) return otherwise;
    const std::string_view text = entries[key];
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), otherwise);
    if (error == std::errc() && end == text.data() + text.size()) return otherwise;
    throw Error("the ", key, " of external data must be a count, got ", excerpt(text));
  }

  /// Links are followed before the check, so that none leads out of the folder. The exception
  /// is the cache of a model hub, where the model and its data both link into one other folder.
  std::filesystem::path locate(std::string_view location) const {
    const std::filesystem::path relative = std::filesystem::path(location).lexically_normal();
    const auto leaves = [](const std::filesystem::path& path) {
      return path.empty() || path.is_absolute() || *path.begin() == "..";
    };
    if (!model_.empty() && !leaves(relative) && location.find('\0') == std::string_view::npos) {
      std::error_code error;
      const std::filesystem::path folder = canonical(absolute(model_, error).parent_path(), error);
      std::filesystem::path path = canonical(folder / relative, error);
      if (error || !is_regular_file(path, error)) {
        throw Error("its data must be in the file ", excerpt(location),
                    " beside the model, but there is none");
      }
      if (!leaves(path.lexically_relative(folder))) return path;
      if (path.parent_path() == canonical(model_, error).parent_path()) return path;
    }
    throw Error("external data must lie inside the model's folder, got ", excerpt(location));
  }

  std::string read_external(Entries& entries, std::size_t count, std::size_t width) {
    const std::string_view location = entries["location"];
    std::ifstream file(locate(location), std::ios::binary | std::ios::ate);
    if (!file) throw Error("cannot open ", excerpt(location));
    const auto size = static_cast<std::size_t>(file.tellg());
    const std::size_t offset = count_in(entries, "offset", 0);
    if (offset > size || count > (size - offset) / width) {
      throw Error(excerpt(location), " is cut short: it has ", size, " bytes, too few for ", count,
                  " numbers from byte ", offset, " on");
    }
    if (const std::size_t length = count_in(entries, "length", count * width);
        length != count * width) {
      throw Error("the length of its data must be ", count * width, ", got ", length);
    }
    budget_.spend(count, width);
    std::string bytes(count * width, '\0');
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    if (!file) throw Error("cannot read ", excerpt(location));
    return bytes;
  }

  const std::filesystem::path& model_;
  Budget& budget_;
  std::size_t depth_ = 0;
  bool has_opset_ = false;
};

}  // namespace

File decode(std::string_view bytes, const std::filesystem::path& model, Budget& budget) {
  MemorySource source(bytes);
  return decode(source, model, budget);
}

File decode(Source& source, const std::filesystem::path& model, Budget& budget) {
  if (source.peek(32).starts_with("version https://git-lfs")) {
    throw Error("it is a pointer of Git LFS, not the model; run git lfs pull");
  }
  try {
    return Decoder(model, budget).file(source);
  } catch (const protozero::end_of_buffer_exception&) {
    throw Error("it is cut short, damaged, or no ONNX model: a field reaches past its end");
  } catch (const protozero::exception&) {
    throw Error("it is damaged, or no ONNX model: it is no valid protocol buffer");
  }
}

}  // namespace tickgraph::formats::onnx
