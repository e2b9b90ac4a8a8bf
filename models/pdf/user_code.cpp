#include "models/pdf/user_code.hpp"

#include <fmt/core.h>

#include <regex>
#include <set>

#include "frameworks/formula/emit.hpp"
#include "frameworks/formula/library.hpp"
#include "frameworks/formula/parse.hpp"

namespace fieldwalk::pdf {
namespace {

using formula::Expr;

/// What the first group of `pattern` matches, anywhere in the user's code.
std::set<std::string> words(const Model& model, const char* pattern) {
  const std::string& code = model.user_code->text;
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(code.begin(), code.end(), expression, 1), std::sregex_token_iterator()};
}

std::set<std::string> members_used(const Model& model) {
  return words(model, R"((?:->|\)\.|\bSIZE_)\s{0,9}(\w{1,200}))");
}

/// A struct whose members are listed together with the statements that fill them.
struct Record {
  std::string members;
  std::string assignments;

  void add(std::string_view type, const std::string& name, const std::string& value) {
    members += fmt::format("{} {}; ", type, name);
    assignments += fmt::format("data.{} = {}; ", name, value);
  }
};

Record data_record(const Model& model, Precision precision, formula::ConstantPool& constants) {
  Record record;
  for (const auto& [name, value, entry] : data_in_user_code(model)) {
    const auto add_length = [&, &name = name](const char* suffix, std::size_t length) {
      const std::size_t slot = constants.add_integer(static_cast<std::ptrdiff_t>(length));
      record.add("int", name + suffix, fmt::format("POOL_NUMBER(int, {})", slot));
    };
    if (value->is_scalar()) {
      record.add("real", name, fmt::format("POOL_NUMBER(real, {})", constants.add_number(value, precision)));
      continue;
    }
    record.add("global const real*", name,
               fmt::format("POOL_ARRAY(real, {})", constants.add_array(value, precision)));
    add_length("_size", value->size());
    if (value->shape.size() > 1) {
      add_length("_rows", value->shape[0]);
      add_length("_cols", value->shape[1]);
    }
  }
  return record;
}

/// Only lengths that the code asks for become part of its text.
std::string size_macros(const Model& model) {
  std::string code;
  for (const std::string& name : words(model, R"(\bSIZE_(\w{1,200}))")) {
    if (!model.scope.contains(name)) continue;
    code += fmt::format("#define SIZE_{} {}\n", name, parse(*model.graph, {name}, model.scope)->size());
  }
  return code;
}

std::string library_functions(const Model& model, Precision precision, formula::ConstantPool& constants) {
  const std::set<std::string> called = words(model, R"(\b(\w{1,200})\s{0,9}\()");
  const std::set<std::string> defined =
      words(model, R"(\b(?:real|double|float|define)\s{1,9}(\w{1,200})\s{0,9}\()");
  std::string code;
  for (const formula::LibraryFunction& function : formula::library()) {
    if (!called.contains(function.name) || defined.contains(function.name)) continue;
    formula::Graph graph;
    std::vector<Expr> inputs;
    std::string declared;
    std::string passed;
    for (const std::string& parameter : function.parameters) {
      declared += fmt::format("{}real {}", inputs.empty() ? "" : ", ", parameter);
      passed += parameter + ", ";
      inputs.push_back(graph.variable(parameter));
    }
    code += emit({.name = "library_" + function.name,
                  .inputs = inputs,
                  .outputs = {formula::call(function.name, inputs)},
                  .precision = precision,
                  .is_scalar = true},
                 constants);
    code += fmt::format(
        "INLINE real {0}({1}) {{ real in[] = {{{2}}}, out; library_{0}(0, in, &out); return out; }}\n",
        function.name, declared, passed);
  }
  return code;
}

}  // namespace

std::vector<Term> data_in_user_code(const Model& model) {
  std::set<std::string> names;
  for (const std::string& member : members_used(model)) {
    const bool is_length =
        member.ends_with("_size") || member.ends_with("_rows") || member.ends_with("_cols");
    names.insert(is_length && !model.scope.contains(member) ? member.substr(0, member.size() - 5) : member);
  }
  std::vector<Term> data;
  for (const std::string& name : names) {
    if (!model.scope.contains(name)) continue;
    const Expr value = parse(*model.graph, {name}, model.scope);
    if (!value->varies) data.push_back({name, value, model.log_likelihood.entry});
  }
  return data;
}

std::string user_code_interface(const Model& model, Precision precision, formula::ConstantPool& constants) {
  formula::PointFunction unpack{
      .name = "unpack_parameters", .inputs = model.coordinates(), .precision = precision};
  std::string parameter_members;
  for (const std::string& name : members_used(model)) {
    const Expr value = model.scope.contains(name) ? parse(*model.graph, {name}, model.scope) : Expr();
    if (!value || !value->varies) continue;
    unpack.outputs.push_back(value);
    parameter_members +=
        fmt::format("real {}{}; ", name, value->is_scalar() ? "" : fmt::format("[{}]", value->size()));
  }
  const Record data = data_record(model, precision, constants);
  std::string code = size_macros(model) + library_functions(model, precision, constants);
  code += emit(unpack, constants);
  return code + fmt::format("#define PARAMETER_MEMBERS {}\n#define DATA_MEMBERS {}\n#define FILL_DATA {}\n",
                            parameter_members, data.members, data.assignments);
}

}  // namespace fieldwalk::pdf
