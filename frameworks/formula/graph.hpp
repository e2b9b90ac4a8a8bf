#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frameworks/formula/primitives.hpp"
#include "frameworks/io/array.hpp"

namespace fieldwalk::formula {

using io::Shape;

class Graph;
struct Node;

/// A node of a Graph, which must outlive it. Equal expressions of one graph are the same node.
class Expr {
 public:
  Expr() = default;
  explicit Expr(const Node* node) : node_(node) {}

  const Node* operator->() const { return node_; }
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Expr&) const = default;
  /// The order of creation, in which operands come before their users.
  bool operator<(const Expr& other) const;

 private:
  const Node* node_ = nullptr;
};

enum class Kind {
  Literal,     ///< `value`, fixed by the mathematics: it is simplified away or written into kernels.
  Number,      ///< `value`, from the user: it reaches kernels as an argument.
  Data,        ///< `array`, called `name`.
  Variable,    ///< An input called `name`, such as a parameter, a field or a coordinate.
  Primitive,   ///< `op` on each element, with scalars repeated.
  Operator,    ///< An operation called `name`, such as lap(), that a solver replaces before evaluation.
  Slice,       ///< Element i is operands[0][start + i * step].
  Gather,      ///< Element i is operands[0][operands[1][i]], over the flattened array.
  Sum,         ///< Of all elements.
  MatVec,      ///< The constant matrix operands[0], held as `storage` says, times the vector operands[1].
  Transposed,  ///< The transpose of the linear map operands[1] (Slice, Gather or MatVec) on operands[0].
};

enum class Storage {
  Dense,
  LowerTriangle,   ///< Dense, with zeros above the diagonal.
  CompressedRows,  ///< operands[0], [2] and [3] are the values, starts and columns of an io::SparseMatrix.
};

struct Node {
  Kind kind;
  std::vector<Expr> operands;
  Shape shape;
  Op op = Op::Add;
  double value = 0;
  std::string name;
  std::shared_ptr<const io::Array> array;
  std::ptrdiff_t start = 0;
  std::ptrdiff_t step = 0;
  Storage storage = Storage::Dense;
  bool is_stand_in = false;  ///< Data whose values will be replaced, as for each fit of a batch.
  bool has_rows = false;     ///< Its length comes from data and not from the size of a variable.

  // The graph fills in the rest.
  Graph* graph = nullptr;
  std::size_t id = 0;
  std::size_t depth = 0;
  bool varies = false;  ///< It depends on a Variable or an Operator.

  std::size_t size() const { return io::element_count(shape); }
  bool is_scalar() const { return shape.empty(); }
  bool is(Op primitive) const { return kind == Kind::Primitive && op == primitive; }
  bool is_literal(double number) const { return kind == Kind::Literal && value == number; }
};

/// Owns expressions and shares equal ones. Misuse, such as unequal lengths, throws an InputError.
class Graph {
 public:
  static constexpr std::size_t most_nodes = 500'000;
  static constexpr std::size_t most_depth = 4'000;

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Expr literal(double value) { return intern({.kind = Kind::Literal, .value = value}); }
  Expr number(double value) { return intern({.kind = Kind::Number, .value = value}); }
  Expr data(std::string name, std::shared_ptr<const io::Array> array);
  Expr data(std::string name, Shape shape, std::vector<double> values);
  Expr variable(std::string name, Shape shape = {});
  /// An Operator node, shaped like its first operand.
  Expr operation(std::string name, std::vector<Expr> operands);

  /// The node equal to `node`, added if it is new. It is not checked or simplified.
  Expr intern(Node node);

 private:
  std::deque<Node> nodes_;
  std::map<std::string, Expr> by_key_;
};

/// Every node that `roots` depend on, themselves included, operands first.
std::vector<Expr> nodes_below(std::span<const Expr> roots);
inline std::vector<Expr> nodes_below(Expr root) { return nodes_below(std::span(&root, 1)); }
bool depends_on(Expr expression, Expr part);

// The builders below check shapes and simplify.

Expr apply(Op op, std::vector<Expr> operands);
inline Expr operator+(Expr a, Expr b) { return apply(Op::Add, {a, b}); }
inline Expr operator-(Expr a, Expr b) { return apply(Op::Subtract, {a, b}); }
inline Expr operator*(Expr a, Expr b) { return apply(Op::Multiply, {a, b}); }
inline Expr operator/(Expr a, Expr b) { return apply(Op::Divide, {a, b}); }
inline Expr operator-(Expr a) { return apply(Op::Negate, {a}); }
/// By repeated squaring.
Expr power(Expr base, int exponent);

/// Terms and factors that are the same for all elements move outside the sum.
Expr sum(Expr terms);
/// One element when `shape` is empty. The caller has checked the range, as for `gather`.
Expr slice(Expr vector, std::ptrdiff_t start, std::ptrdiff_t step, Shape shape);
Expr gather(Expr array, Expr flat_indices);
/// A scalar repeated to the shape of `like`; anything else is returned as it is.
Expr broadcast(Expr value, Expr like);

/// Rebuilds an expression from the top down. Where `replace` returns a node, it stands for the whole part.
Expr rewrite(Expr expression, const std::function<Expr(Expr)>& replace);
Expr substitute(Expr expression, const std::map<Expr, Expr>& replacements);

}  // namespace fieldwalk::formula
