#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "frameworks/formula/graph.hpp"
#include "frameworks/formula/text.hpp"

namespace fieldwalk::formula {

/// The names that a formula may use. A later definition replaces an earlier one. Copies are cheap and share
/// loaded data.
class Scope {
 public:
  using Loader = std::function<std::shared_ptr<const io::Array>()>;
  using Meaning = std::variant<double, Text, Loader, Expr>;

  /// A function that a solver adds, such as lap(). `build` may throw an InputError with no location.
  struct Function {
    std::size_t arity;
    std::function<Expr(Graph&, std::vector<Expr>)> build;
  };

  void define(std::string name, double number) { set(std::move(name), number); }
  /// A named formula, which is read in the scope of the formula that uses it.
  void define(std::string name, Text formula) { set(std::move(name), std::move(formula)); }
  /// An expression, usually a Variable. The scope then serves only that expression's graph.
  void define(std::string name, Expr expression) { set(std::move(name), expression); }
  /// Data; `open` is called once, when the name is first used.
  void define_data(std::string name, std::function<io::Array()> open);
  void define_function(std::string name, Function function) {
    functions_[std::move(name)] = std::move(function);
  }

  bool contains(std::string_view name) const { return find(name) != nullptr; }
  const Meaning* find(std::string_view name) const;
  /// The data called `name`, or null if the name is something else.
  std::shared_ptr<const io::Array> data(std::string_view name) const;
  std::vector<std::string> names() const;
  const std::map<std::string, Function, std::less<>>& functions() const { return functions_; }

 private:
  void set(std::string name, Meaning meaning);

  std::map<std::string, std::shared_ptr<const Meaning>, std::less<>> meanings_;
  std::map<std::string, Function, std::less<>> functions_;
};

/// Whether a formula can refer to this name: letters, digits and '_', not starting with a digit.
bool is_name(std::string_view word);

}  // namespace fieldwalk::formula
