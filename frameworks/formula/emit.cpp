#include "frameworks/formula/emit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/formula/evaluate.hpp"

namespace fieldwalk::formula {
namespace {

/// Longer loops would push their arrays out of registers anyway.
constexpr std::size_t most_unrolled = 64;
constexpr std::size_t most_private_elements = 4096;

/// A type of the emitted code, and that of one of its lanes.
struct CodeType {
  std::string_view name;
  std::string_view element;
  Precision precision;
};

/// A run of statements, and the variables in it that hold each (node, index).
struct Block {
  std::string code;
  std::string indent = "  ";
  std::map<std::pair<Expr, std::string>, std::string> values;
};

/// A loop over j around one statement.
struct InnerLoop {
  std::string head;
  bool is_unrolled = false;
};

/// How to visit the entries in one row of a matrix.
struct MatrixRow {
  InnerLoop loop;
  std::string entry;
  std::string column;
};

bool is_reduction(Expr node) {
  return node->varies && (node->kind == Kind::Sum || node->kind == Kind::Transposed);
}

/// Array expressions are never stored unless they are read out of order: each loop computes the elements
/// that it needs. Whatever a loop finds that it needs first goes to the top block, and so ahead of the loop.
class Writer {
 public:
  Writer(const PointFunction& function, ConstantPool& pool)
      : function_(function),
        pool_(pool),
        element_type_{function.is_scalar ? "real" : "lane", "real", function.precision},
        scalar_type_(function.wide_scalars ? CodeType{"wide_lane", "wide", *function.wide_scalars}
                                           : element_type_) {
    std::size_t offset = 0;
    for (const Expr input : function.inputs) {
      arrays_[input] = fmt::format("(in + {})", offset);
      offset += input->size();
    }
  }

  std::string write() {
    write_reductions();
    std::size_t offset = 0;
    for (const Expr output : function_.outputs) {
      if (output->is_scalar()) {
        line(top_, fmt::format("out[{}] = {};", offset, scalar(output)));
      } else {
        Block body = loop_body();
        line(body, fmt::format("out[{} + i] = {};", offset, widened(element(output, "i", body))));
        close_loop(output, body, false);
      }
      offset += output->size();
    }
    return fmt::format("INLINE void {}(Constants constants, const {}* in, {}* out{}) {{\n{}}}\n",
                       function_.name, element_type_.name, scalar_type_.name,
                       function_.shares_rows ? ", RowTeam team" : "", top_.code);
  }

 private:
  static Block loop_body() { return {.indent = "    "}; }
  static void line(Block& block, const std::string& statement) {
    block.code += block.indent + statement + '\n';
  }
  std::string new_name() { return fmt::format("v{}", name_count_++); }

  std::string declare(Block& block, std::string_view type, const std::string& value) {
    std::string name = new_name();
    line(block, fmt::format("{} const {} = {};", type, name, value));
    return name;
  }

  std::string widened(const std::string& value) const {
    return function_.wide_scalars ? fmt::format("to_wide_lane({})", value) : value;
  }
  std::string narrowed(const std::string& value) const {
    return function_.wide_scalars ? fmt::format("to_lane({})", value) : value;
  }

  /// Each use of a number has its own slot: the code must not depend on which numbers happen to be equal.
  std::string constant(Expr node, const CodeType& type) {
    if (node->kind != Kind::Literal) {
      return declare(
          top_, type.name,
          fmt::format("POOL_NUMBER({}, {})", type.element, pool_.add_number(node, type.precision)));
    }
    const double value = node->value;
    const std::string digits =
        std::isnan(value)   ? "NAN"
        : std::isinf(value) ? (value < 0 ? "-INFINITY" : "INFINITY")
                            : fmt::format("{:#}{}", value, type.precision == Precision::Single ? "f" : "");
    return fmt::format("({})(({}){})", type.name, type.element, digits);
  }

  std::string integer(std::ptrdiff_t value, bool is_from_data) {
    return is_from_data ? declare(top_, "int", fmt::format("POOL_NUMBER(int, {})", pool_.add_integer(value)))
                        : std::to_string(value);
  }

  std::string pooled(Expr array, bool is_indices = false) {
    const std::string_view type = is_indices ? "int" : "real";
    const std::size_t slot =
        is_indices ? pool_.add_indices(array) : pool_.add_array(array, function_.precision);
    std::string& name = top_.values[{array, std::string(type)}];
    if (name.empty())
      name =
          declare(top_, fmt::format("global const {}*", type), fmt::format("POOL_ARRAY({}, {})", type, slot));
    return name;
  }

  static std::string applied(Expr node, std::vector<std::string> operands, const CodeType& type) {
    operands.resize(3);
    return fmt::format(fmt::runtime(primitive(node->op).opencl), operands[0], operands[1], operands[2],
                       fmt::arg("T", type.name));
  }

  std::string scalar(Expr node) {
    if (!node->varies) return constant(node, scalar_type_);
    if (const auto known = top_.values.find({node, ""}); known != top_.values.end()) return known->second;
    std::string value;
    if (node->kind == Kind::Primitive && !arrays_.contains(node)) {
      std::vector<std::string> operands;
      for (const Expr operand : node->operands) operands.push_back(scalar(operand));
      value = applied(node, operands, scalar_type_);
    } else {
      value = widened(computed_element(node, "0", top_));
    }
    return top_.values[{node, ""}] = declare(top_, scalar_type_.name, value);
  }

  std::string element(Expr node, const std::string& index, Block& block) {
    if (node->is_scalar() && !node->varies) return constant(node, element_type_);
    if (node->is_scalar()) return narrowed(scalar(node));
    if (const auto known = block.values.find({node, index}); known != block.values.end())
      return known->second;
    const std::string value =
        node->varies ? computed_element(node, index, block) : fmt::format("{}[{}]", pooled(node), index);
    return block.values[{node, index}] = declare(block, element_type_.name, value);
  }

  std::string computed_element(Expr node, const std::string& index, Block& block) {
    if (arrays_.contains(node)) return fmt::format("{}[{}]", arrays_[node], index);
    const std::vector<Expr>& operands = node->operands;
    switch (node->kind) {
      case Kind::Primitive: {
        std::vector<std::string> values;
        values.reserve(operands.size());
        for (const Expr operand : operands) values.push_back(element(operand, index, block));
        return applied(node, values, element_type_);
      }
      case Kind::Slice:
        return element(operands[0], source_index(node, index), block);
      case Kind::Gather:
        if (!operands[0]->has_rows) stored(operands[0]);
        return element(operands[0], source_index(node, index), block);
      case Kind::MatVec: {
        const std::string vector = stored(operands[1]);
        std::string total = new_name();
        line(block, fmt::format("{} {} = 0;", element_type_.name, total));
        const MatrixRow row = matrix_row(node, index);
        add_loop(block, row.loop, fmt::format("{} += {} * {}[{}];", total, row.entry, vector, row.column));
        return total;
      }
      default:
        throw InputError(fmt::format("'{}' cannot be used here", node->name));
    }
  }

  /// Where element `index` of a Slice or a Gather comes from.
  std::string source_index(Expr node, const std::string& index) {
    if (node->kind == Kind::Gather) return fmt::format("{}[{}]", pooled(node->operands[1], true), index);
    const std::string start = integer(node->start, node->operands[0]->has_rows);
    return node->is_scalar() ? start : fmt::format("({} + {} * {})", start, node->step, index);
  }

  MatrixRow matrix_row(Expr product, const std::string& row) {
    const std::vector<Expr>& operands = product->operands;
    const std::string matrix = pooled(operands[0]);
    if (product->storage == Storage::CompressedRows) {
      return {{fmt::format("for (int j = {0}[{1}], end = {0}[{1} + 1]; j < end; ++j)",
                           pooled(operands[2], true), row)},
              matrix + "[j]",
              pooled(operands[3], true) + "[j]"};
    }
    const std::size_t columns = operands[1]->size();
    InnerLoop loop = counted_loop(columns);
    if (product->storage == Storage::LowerTriangle) {
      // Without rows the outer loop is unrolled too, and the compiler settles the condition.
      loop = product->has_rows ? InnerLoop{fmt::format("for (int j = 0; j <= {}; ++j)", row)}
                               : InnerLoop{fmt::format("{} if (j <= {})", loop.head, row), true};
    }
    return {loop, fmt::format("{}[{} * {} + j]", matrix, row, columns), "j"};
  }

  static InnerLoop counted_loop(std::size_t count) {
    return {fmt::format("for (int j = 0; j < {}; ++j)", count), count <= most_unrolled};
  }

  static void add_loop(Block& block, const InnerLoop& loop, const std::string& statement) {
    if (loop.is_unrolled) block.code += "#pragma unroll\n";
    line(block, loop.head + ' ' + statement);
  }

  static void for_each_j(Block& block, std::size_t count, const std::string& statement) {
    add_loop(block, counted_loop(count), statement);
  }

  /// Adds a loop over the elements of `like` to the top block. Returns whether work-items share it.
  bool close_loop(Expr like, const Block& body, bool is_sum) {
    const bool has_rows = is_sum && like->has_rows;
    const std::string count = integer(static_cast<std::ptrdiff_t>(like->size()), has_rows);
    const bool is_shared = has_rows && function_.shares_rows;
    if (!has_rows && like->size() <= most_unrolled) top_.code += "#pragma unroll\n";
    if (has_rows) top_.code += "UNROLL_ROWS\n";
    top_.code +=
        fmt::format("  for (int i = {}; i < {}; i += {}) {{\n{}  }}\n", is_shared ? "first_row(team)" : "0",
                    count, is_shared ? "ROW_STRIDE" : "1", body.code);
    return is_shared;
  }

  std::string declare_array(Expr node, const CodeType& type) {
    if (node->size() > most_private_elements) {
      throw InputError(fmt::format("a computed vector of length {} would have to be stored; the limit is {}",
                                   node->size(), most_private_elements));
    }
    std::string name = new_name();
    line(top_, fmt::format("{} {}[{}];", type.name, name, std::max<std::size_t>(node->size(), 1)));
    return name;
  }

  /// A private array that holds all elements of `node`.
  std::string stored(Expr node) {
    if (arrays_.contains(node)) return arrays_[node];
    const std::string name = declare_array(node, element_type_);
    Block body = loop_body();
    line(body, fmt::format("{}[i] = {};", name, element(node, "i", body)));
    close_loop(node, body, false);
    return arrays_[node] = name;
  }

  /// Reductions of one length that do not depend on each other share a loop, and so their terms' parts.
  void write_reductions() {
    std::map<Expr, int> level;
    std::vector<std::pair<std::tuple<int, bool, std::size_t>, std::vector<Expr>>> loops;
    for (const Expr node : nodes_below(function_.outputs)) {
      for (const Expr operand : node->operands)
        level[node] = std::max(level[node], level[operand] + is_reduction(operand));
      if (!is_reduction(node) || arrays_.contains(node)) continue;
      const std::tuple key(level[node], node->operands[0]->has_rows, node->operands[0]->size());
      auto loop = std::ranges::find_if(loops, [&](const auto& other) { return other.first == key; });
      if (loop == loops.end()) loop = loops.insert(loop, {key, {}});
      loop->second.push_back(node);
    }
    std::ranges::stable_sort(loops, {}, [](const auto& loop) { return std::get<0>(loop.first); });
    for (const auto& [key, reductions] : loops) write_loop(reductions);
  }

  void write_loop(const std::vector<Expr>& reductions) {
    Block body = loop_body();
    std::vector<std::string> totals;
    totals.reserve(reductions.size());
    for (const Expr node : reductions) totals.push_back(accumulate(node, body));
    const bool is_shared = close_loop(reductions[0]->operands[0], body, true);
    for (std::size_t k = 0; k < reductions.size(); ++k) {
      const Expr node = reductions[k];
      if (node->kind == Kind::Sum) {
        if (is_shared) line(top_, fmt::format("{0} = team_sum(team, {0});", totals[k]));
        top_.values[{node, ""}] = totals[k];
      } else {
        if (is_shared)
          for_each_j(top_, node->size(), fmt::format("{0}[j] = team_sum(team, {0}[j]);", totals[k]));
        arrays_[node] = totals[k];
      }
    }
  }

  /// Declares the total of a reduction and adds term i to it.
  std::string accumulate(Expr node, Block& body) {
    const std::string term = element(node->operands[0], "i", body);
    if (node->kind == Kind::Sum) {
      std::string total = new_name();
      line(top_, fmt::format("{} {} = 0;", scalar_type_.name, total));
      line(body, fmt::format("{} += {};", total, widened(term)));
      return total;
    }
    const Expr map = node->operands[1];
    std::string totals = declare_array(node, element_type_);
    for_each_j(top_, node->size(), fmt::format("{}[j] = 0;", totals));
    if (map->kind == Kind::MatVec) {
      const MatrixRow row = matrix_row(map, "i");
      add_loop(body, row.loop, fmt::format("{}[{}] += {} * {};", totals, row.column, row.entry, term));
    } else {
      line(body, fmt::format("{}[{}] += {};", totals, source_index(map, "i"), term));
    }
    return totals;
  }

  const PointFunction& function_;
  ConstantPool& pool_;
  CodeType element_type_;
  CodeType scalar_type_;
  Block top_;
  std::map<Expr, std::string> arrays_;  ///< Nodes whose elements can be read by index.
  int name_count_ = 0;
};

}  // namespace

std::string emit(const PointFunction& function, ConstantPool& pool) { return Writer(function, pool).write(); }

}  // namespace fieldwalk::formula
