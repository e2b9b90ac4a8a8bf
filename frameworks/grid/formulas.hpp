#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/compute/device_info.hpp"
#include "frameworks/compute/source.hpp"
#include "frameworks/formula/constant_pool.hpp"
#include "frameworks/formula/scope.hpp"
#include "frameworks/grid/grid.hpp"

namespace fieldwalk::grid {

/// A constant, or else one of a `Formulas`. Constants cost no compilation.
struct Formula {
  std::optional<double> constant = 0.0;
  int index = -1;
};

/// What a formula may use besides the coordinates, constants, data, uniform(a, b) and normal(mean, sd).
struct Uses {
  bool time = false;         ///< t
  bool fields = false;       ///< The solver's fields.
  bool derivatives = false;  ///< dx(), dy() and dz() of anything.
};

/// A value that a formula reads in each cell.
struct CellInput {
  enum class Kind { Data, Field, Uniform, Normal, Derivative };

  Kind kind;
  formula::Expr variable;
  formula::Expr data;    ///< Of the grid's shape, and free of variables.
  std::size_t number;    ///< Of the field, the draw or the derivative's axis.
  Formula operand = {};  ///< Of the derivative.
};

/// The formulas of a deck that have a value in each cell. They share one program.
class Formulas {
 public:
  static constexpr std::size_t most_inputs = 16;

  struct Definition {
    formula::Expr value;  ///< A scalar.
    std::vector<CellInput> inputs;
  };

  Formulas(const Grid& grid, formula::Scope scope, std::vector<std::string> fields = {});

  /// Reads and checks a formula. Arrays in it must have the grid's shape.
  Formula add(const formula::Text& text, Uses uses = {});

  const Grid& grid() const { return grid_; }
  const Definition& operator[](const Formula& formula) const { return definitions_.at(formula.index); }
  /// The program of kernels/grid/evaluate.cl, for fields stored in `precision`.
  compute::Source source(const compute::DeviceInfo& device, Precision precision) const;
  compute::Source source(const compute::DeviceInfo& device, Precision precision,
                         formula::ConstantPool& pool) const;

 private:
  Formula define(formula::Expr expression, const Location& where);
  formula::Expr at_one_cell(formula::Expr node, std::vector<CellInput>& inputs, const Location& where);
  formula::Scope scope_for(Uses uses);

  Grid grid_;
  formula::Scope scope_;
  std::vector<std::string> fields_;
  std::shared_ptr<formula::Graph> graph_ = std::make_shared<formula::Graph>();
  std::map<formula::Expr, CellInput> variables_;  ///< The fields and the draws.
  std::vector<Definition> definitions_;
};

/// The work-items in a group of that program.
std::size_t evaluation_group_size(const compute::DeviceInfo& device);

}  // namespace fieldwalk::grid
