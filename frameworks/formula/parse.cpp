#include "frameworks/formula/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "frameworks/formula/indexing.hpp"
#include "frameworks/formula/library.hpp"
#include "frameworks/formula/matrix.hpp"
#include "frameworks/formula/tokens.hpp"

namespace fieldwalk::formula {
namespace {

constexpr int most_nesting = 200;
constexpr int most_multiplied_exponent = 64;

/// What the parsers of a formula and of the named formulas in it share.
struct Context {
  Graph& graph;
  const Scope& scope;
  bool is_users;
  Names known;
  std::vector<std::string> expanding;
  int nesting = 0;
};

/// Recursive descent, from the loosest binding to the tightest:
///   ||   &&   comparisons   + -   * / @   unary - + !   ^ (to the right)   calls and indices
class Parser {
 public:
  Parser(Context& context, const Text& text) : context_(context), text_(text), tokens_(tokenize(text)) {}

  Expr whole_formula() {
    const Expr value = expression();
    expect_end();
    return value;
  }

  /// `value`, unless it needs the elements of a sparse matrix.
  Expr dense(Expr value) const {
    return at(tokens_.front(), [&] {
      require_dense(value);
      return value;
    });
  }

  Call whole_call() {
    const Token name = take();
    if (name.type != Token::Type::Name || !accept("("))
      fail(name, "expected a distribution, such as normal(0, 1)");
    Call call{std::string(name.spelling), arguments()};
    expect_end();
    for (const Expr argument : call.arguments) dense(argument);
    return call;
  }

 private:
  const Token& next() const { return tokens_[position_]; }
  Token take() { return tokens_[next().type == Token::Type::End ? position_ : position_++]; }
  bool next_is(std::initializer_list<std::string_view> choices) const {
    return std::ranges::count(choices, next().spelling) > 0;
  }
  bool accept(std::string_view symbol) { return next().spelling == symbol && ++position_ > 0; }

  [[noreturn]] void fail(const Token& token, std::string_view cause) const {
    throw InputError(text_.at(token.offset), cause);
  }
  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    fail(next(), next().type == Token::Type::End
                     ? fmt::format("expected {}, but the formula ends", wanted)
                     : fmt::format("expected {} before '{}'", wanted, next().spelling));
  }
  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail_expecting(fmt::format("'{}'", symbol));
  }
  void expect_end() const {
    if (next_is({")", "]"})) fail(next(), fmt::format("this '{}' closes nothing", next().spelling));
    if (next().type != Token::Type::End) fail_expecting("an operator such as '*'");
  }

  /// Gives the errors of `build` the place of `token`.
  template <class Build>
  Expr at(const Token& token, Build build) const {
    try {
      return build();
    } catch (const InputError& error) {
      fail(token, error.what());
    }
  }

  Expr combine(const Token& symbol, Expr a, Expr b) const {
    return at(symbol, [&] {
      if (symbol.spelling == "@") return matvec(a, b);
      if (symbol.spelling == ">") return apply(Op::Less, {b, a});
      if (symbol.spelling == ">=") return apply(Op::LessEqual, {b, a});
      return apply(std::ranges::find(primitives(), symbol.spelling, &Primitive::name)->op, {a, b});
    });
  }

  Expr left_to_right(std::initializer_list<std::string_view> choices, Expr (Parser::*operand)()) {
    Expr value = (this->*operand)();
    while (next_is(choices)) {
      const Token symbol = take();
      value = combine(symbol, value, (this->*operand)());
    }
    return value;
  }

  Expr expression() { return left_to_right({"||"}, &Parser::conjunction); }
  Expr conjunction() { return left_to_right({"&&"}, &Parser::comparison); }
  Expr terms() { return left_to_right({"+", "-"}, &Parser::factors); }
  Expr factors() { return left_to_right({"*", "/", "@"}, &Parser::unary); }

  Expr comparison() {
    const auto next_compares = [&] { return next_is({"<", "<=", ">", ">=", "==", "!="}); };
    const Expr left = terms();
    if (!next_compares()) return left;
    const Token symbol = take();
    const Expr value = combine(symbol, left, terms());
    if (next_compares()) fail(next(), "comparisons do not chain; write a < b && b < c");
    return value;
  }

  Expr unary() {
    const Token first = next();
    if (++context_.nesting > most_nesting)
      fail(first, fmt::format("the formula nests more than {} deep", most_nesting));
    Expr value;
    if (next_is({"-", "+", "!"})) {
      take();
      value = unary();
      if (first.spelling != "+")
        value = at(first, [&] { return apply(first.spelling == "-" ? Op::Negate : Op::Not, {value}); });
    } else {
      value = exponentiation();
    }
    --context_.nesting;
    return value;
  }

  Expr exponentiation() {
    const Expr base = indexed();
    if (!next_is({"^", "**"})) return base;
    const Token symbol = take();
    const std::size_t first = position_;
    const Expr exponent = unary();
    // An integer written out is part of the formula's structure; a named one may change between runs.
    const bool is_written_out = std::none_of(&tokens_[first], &tokens_[position_], [](const Token& token) {
      return token.type == Token::Type::Name;
    });
    const bool is_negated = exponent->is(Op::Negate);
    const Expr size = is_negated ? exponent->operands[0] : exponent;
    const double written = is_negated ? -size->value : size->value;
    const bool multiplies = is_written_out && size->operands.empty() && written == std::trunc(written) &&
                            std::abs(written) <= most_multiplied_exponent;
    return at(symbol, [&] {
      return multiplies ? power(base, static_cast<int>(written)) : apply(Op::Power, {base, exponent});
    });
  }

  Expr indexed() {
    Expr value = atom();
    while (next_is({"["})) {
      const Token bracket = take();
      std::vector<Subscript> subscripts{subscript()};
      while (accept(",")) subscripts.push_back(subscript());
      expect("]");
      value = at(bracket, [&] {
        if (value->shape.size() > 1) require_dense(value);
        return select(value, subscripts);
      });
    }
    return value;
  }

  Subscript subscript() {
    const auto bound = [&] { return next_is({":", ",", "]"}) ? Expr() : expression(); };
    const Expr first = next_is({":"}) ? Expr() : expression();
    if (!accept(":")) return {.index = first};
    const Expr stop = bound();
    return {.start = first, .stop = stop, .step = accept(":") ? bound() : Expr()};
  }

  Expr atom() {
    if (accept("(")) {
      const Expr value = expression();
      expect(")");
      return value;
    }
    if (next().type == Token::Type::Number) {
      return context_.is_users ? context_.graph.number(take().value) : context_.graph.literal(take().value);
    }
    if (next().type != Token::Type::Name) fail_expecting("a number, a name or '('");
    const Token name = take();
    return accept("(") ? function_call(name, arguments()) : named(name);
  }

  std::vector<Expr> arguments() {
    std::vector<Expr> values;
    if (accept(")")) return values;
    do {
      values.push_back(expression());
    } while (accept(","));
    expect(")");
    return values;
  }

  Expr function_call(const Token& name, const std::vector<Expr>& values) const {
    return at(name, [&] {
      const auto& added = context_.scope.functions();
      if (const auto function = added.find(name.spelling); function != added.end()) {
        check_argument_count(name.spelling, function->second.arity, values.size());
        return function->second.build(context_.graph, values);
      }
      if (context_.is_users && !is_function(name.spelling)) {
        std::vector<std::string> candidates = function_names();
        for (const auto& [other, function] : added) candidates.push_back(other);
        const std::string density = std::string(name.spelling) + "_lpdf";
        throw InputError(fmt::format("unknown function '{}'{}", name.spelling,
                                     suggestion(is_function(density) ? density : name.spelling, candidates)));
      }
      return call(name.spelling, values);
    });
  }

  Expr named(const Token& token) {
    const std::string name(token.spelling);
    if (const auto known = context_.known.find(name); known != context_.known.end()) return known->second;
    Graph& graph = context_.graph;
    const Scope::Meaning* meaning = context_.scope.find(name);
    if (meaning == nullptr) {
      if (name == "pi") return graph.literal(std::numbers::pi);
      if (name == "inf") return graph.literal(std::numeric_limits<double>::infinity());
      fail(token, fmt::format("unknown name '{}'{}", name, suggestion(name, context_.scope.names())));
    }
    if (const double* number = std::get_if<double>(meaning)) return graph.number(*number);
    if (const Expr* bound = std::get_if<Expr>(meaning)) return *bound;
    if (const auto* load = std::get_if<Scope::Loader>(meaning)) return graph.data(name, (*load)());

    auto& expanding = context_.expanding;
    if (auto cycle = std::ranges::find(expanding, name); cycle != expanding.end()) {
      std::string path;
      for (; cycle != expanding.end(); ++cycle) path += *cycle + " -> ";
      fail(token, fmt::format("'{}' is defined by itself: {}{}", name, path, name));
    }
    expanding.push_back(name);
    const Expr value = Parser(context_, std::get<Text>(*meaning)).whole_formula();
    expanding.pop_back();
    return context_.known[name] = value;
  }

  Context& context_;
  const Text& text_;
  std::vector<Token> tokens_;
  std::size_t position_ = 0;
};

}  // namespace

Expr parse(Graph& graph, const Text& text, const Scope& scope) {
  Context context{graph, scope, true};
  Parser parser(context, text);
  return parser.dense(parser.whole_formula());
}

Call parse_call(Graph& graph, const Text& text, const Scope& scope) {
  Context context{graph, scope, true};
  return Parser(context, text).whole_call();
}

Expr expand(Graph& graph, std::string_view code, Names names) {
  const Scope no_names;
  Context context{graph, no_names, false, std::move(names)};
  const auto value_of = [&](std::string_view part) {
    return Parser(context, Text{std::string(part)}).whole_formula();
  };
  for (std::size_t end = 0; (end = code.find(';')) != std::string_view::npos; code.remove_prefix(end + 1)) {
    const std::size_t equals = code.find('=');
    const Text name{std::string(code.substr(0, equals))};
    context.known[std::string(tokenize(name).front().spelling)] =
        value_of(code.substr(equals + 1, end - equals - 1));
  }
  return value_of(code);
}

}  // namespace fieldwalk::formula
