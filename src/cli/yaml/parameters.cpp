#include "cli/yaml/parameters.hpp"

#include <cstdlib>
#include <map>
#include <set>

#include "cli/yaml/file.hpp"
#include "formats/source.hpp"

namespace tickgraph::cli::yaml {
namespace {

using formats::excerpt;

class Substitution {
 public:
  Substitution(const Value& file, const Words& assignments) {
    if (const Value* params = file.find("params")) {
      for (const Value& param : params->members()) declared_[param.key] = &param;
    }
    for (const std::string& assignment : assignments) assign(assignment);
  }

  Value apply(const Value& file) {
    Value result{.kind = file.kind, .place = file.place};
    for (const Value& section : file.members()) {
      if (section.key != "params") {
        result.children.push_back(expand(section, 1));
        continue;
      }
      // A parameter that has no value is a mistake only where it is used.
      Value& params = result.children.emplace_back(section);
      for (Value& param : params.children) {
        if (param.is(Value::Kind::nothing) && !assigned_.contains(param.key)) continue;
        param = look_up(param.key, param, 2);
      }
    }
    for (const auto& [name, value] : assigned_) {
      if (used_.contains(name)) continue;
      throw Error("--set: ", file.place.substr(0, file.place.rfind(':')), " has no parameter ",
                  excerpt(name), suggestion(name, names(), "parameters"));
    }
    return result;
  }

 private:
  void assign(const std::string& assignment) {
    const std::size_t sign = assignment.find('=');
    if (sign == std::string::npos || sign == 0) {
      throw Error("--set takes name=value, got ", excerpt(assignment));
    }
    const std::string name = assignment.substr(0, sign);
    const std::string text = assignment.substr(sign + 1);
    const auto usual = declared_.find(name);
    const bool structured = usual != declared_.end() && (usual->second->is(Value::Kind::list) ||
                                                         usual->second->is(Value::Kind::map));
    assigned_[name] = structured ? parse(text, "--set " + name)
                                 : Value{.kind = Value::Kind::scalar, .scalar = text};
  }

  Words names() const {
    std::set<std::string> all = used_;
    for (const auto& [name, value] : declared_) all.insert(name);
    return {all.begin(), all.end()};
  }

  /// The parameter, with the key and the place of `user`.
  Value look_up(const std::string& name, const Value& user, std::size_t depth) {
    const auto declared = declared_.find(name);
    Value value;
    std::string source;
    if (const auto assigned = assigned_.find(name); assigned != assigned_.end()) {
      value = assigned->second;
      source = "--set " + name;
    } else if (declared != declared_.end() && !declared->second->is(Value::Kind::nothing)) {
      if (!expanding_.insert(name).second) user.fail("${", name, "} is defined by itself");
      value = expand(*declared->second, depth + 1);
      expanding_.erase(name);
      source = "params";
    } else if (const char* text = std::getenv(name.c_str())) {
      value = {.kind = Value::Kind::scalar, .scalar = text};
      source = "the environment";
    } else {
      const bool hint = declared == declared_.end() && !declared_.empty();
      user.fail("${", name, "} has no value in params, --set or the environment",
                hint ? suggestion(name, names(), "parameters") : "");
    }
    used_.insert(name);
    value.key = user.key;
    value.place = detail::join(user.place, " (from ", source, ')');
    budget_.spend(value, depth, user);
    return value;
  }

  Value expand(const Value& value, std::size_t depth) {
    Value result{value.kind, value.place, value.key, value.scalar, value.quoted};
    if (!expanding_.empty()) budget_.spend(result, depth, value);
    for (const Value& child : value.children) result.children.push_back(expand(child, depth + 1));
    const std::string name(reference_at(value.scalar));
    if (!name.empty() && name.size() + 3 == value.scalar.size()) return look_up(name, value, depth);
    result.scalar = interpolate(value, depth);
    return result;
  }

  std::string interpolate(const Value& value, std::size_t depth) {
    std::string result;
    for (std::string_view rest = value.scalar; !rest.empty();) {
      if (rest.starts_with("$${")) {
        result += "${";
        rest.remove_prefix(3);
      } else if (rest.starts_with("${")) {
        const std::string name(reference_at(rest));
        if (name.empty()) {
          value.fail("a reference must be ${name}, of letters, digits, '_' and '-', got ",
                     excerpt(rest), "; write $${ for the characters themselves");
        }
        const Value part = look_up(name, value, depth);
        if (!part.is(Value::Kind::scalar)) value.fail("${", name, "} cannot be a part of text");
        result += part.scalar;
        rest.remove_prefix(name.size() + 3);
      } else {
        result += rest[0];
        rest.remove_prefix(1);
      }
    }
    return result;
  }

  std::map<std::string, const Value*> declared_;
  std::map<std::string, Value> assigned_;
  std::set<std::string> expanding_;
  std::set<std::string> used_;
  Budget budget_;
};

}  // namespace

std::string_view reference_at(std::string_view text) {
  if (!text.starts_with("${")) return {};
  const std::size_t end =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", 2);
  return end != std::string_view::npos && text[end] == '}' ? text.substr(2, end - 2) : "";
}

Value substitute(const Value& file, const Words& assignments) {
  return Substitution(file, assignments).apply(file);
}

Value escaped(Value value) {
  std::string& text = value.scalar;
  for (std::size_t at = text.find("${"); at != std::string::npos; at = text.find("${", at + 3)) {
    text.insert(at, 1, '$');
  }
  for (Value& child : value.children) child = escaped(std::move(child));
  return value;
}

}  // namespace tickgraph::cli::yaml
