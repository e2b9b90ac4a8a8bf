#include "frameworks/formula/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "frameworks/support/error.hpp"

namespace fieldwalk::formula {
namespace {

std::string key_of(const Node& node) {
  std::string key =
      fmt::format("{} {} {} {} {} {} {} {} {}", static_cast<int>(node.kind), static_cast<int>(node.op),
                  node.value, static_cast<const void*>(node.array.get()), node.start, node.step,
                  static_cast<int>(node.storage), node.has_rows, io::to_string(node.shape));
  for (const Expr operand : node.operands) key += fmt::format(" {}", operand->id);
  return key + ':' + node.name;
}

}  // namespace

bool Expr::operator<(const Expr& other) const { return node_->id < other->id; }

Expr Graph::data(std::string name, std::shared_ptr<const io::Array> array) {
  Shape shape = array->shape();
  const bool has_rows = !shape.empty();
  return intern({.kind = Kind::Data,
                 .shape = std::move(shape),
                 .name = std::move(name),
                 .array = std::move(array),
                 .has_rows = has_rows});
}

Expr Graph::data(std::string name, Shape shape, std::vector<double> values) {
  return data(std::move(name), std::make_shared<io::Array>(std::move(shape), std::move(values)));
}

Expr Graph::variable(std::string name, Shape shape) {
  return intern({.kind = Kind::Variable, .shape = std::move(shape), .name = std::move(name)});
}

Expr Graph::operation(std::string name, std::vector<Expr> operands) {
  Shape shape = operands.empty() ? Shape() : operands.front()->shape;
  return intern({.kind = Kind::Operator,
                 .operands = std::move(operands),
                 .shape = std::move(shape),
                 .name = std::move(name)});
}

Expr Graph::intern(Node node) {
  std::string key = key_of(node);
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
  node.graph = this;
  node.id = nodes_.size();
  node.depth = 0;
  node.varies = node.kind == Kind::Variable || node.kind == Kind::Operator;
  for (const Expr operand : node.operands) {
    node.varies = node.varies || operand->varies;
    node.depth = std::max(node.depth, operand->depth + 1);
  }
  if (node.id >= most_nodes)
    throw InputError(fmt::format("the formulas have more than {} operations", most_nodes));
  if (node.depth > most_depth) {
    throw InputError(
        fmt::format("the formula chains more than {} operations; use vectors and sum()", most_depth));
  }
  return by_key_[std::move(key)] = Expr(&nodes_.emplace_back(std::move(node)));
}

std::vector<Expr> nodes_below(std::span<const Expr> roots) {
  std::set<Expr> seen;
  for (std::vector<Expr> pending(roots.begin(), roots.end()); !pending.empty();) {
    const Expr node = pending.back();
    pending.pop_back();
    if (seen.insert(node).second) pending.insert(pending.end(), node->operands.begin(), node->operands.end());
  }
  return {seen.begin(), seen.end()};
}

bool depends_on(Expr expression, Expr part) {
  const std::vector<Expr> nodes = nodes_below(expression);
  return std::binary_search(nodes.begin(), nodes.end(), part);
}

}  // namespace fieldwalk::formula
