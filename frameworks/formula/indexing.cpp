#include "frameworks/formula/indexing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frameworks/formula/evaluate.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::formula {
namespace {

/// The positions that a subscript picks along one axis.
struct Picks {
  std::vector<double> positions;
  Shape shape;
  std::ptrdiff_t step = 1;
};

std::string element_note(Expr indices, std::size_t element) {
  return indices->is_scalar() ? "" : fmt::format(" (element {} of the indices)", element);
}

std::vector<double> whole_numbers(Expr indices) {
  if (indices->varies) throw InputError("an index may depend only on constants and data");
  for (const Expr part : nodes_below(indices)) {
    if (part->is_stand_in)
      throw InputError(fmt::format("an index cannot use '{}', which differs between fits", part->name));
  }
  std::vector<double> values = evaluate(indices);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == std::trunc(values[i]) && std::abs(values[i]) < 0x1p53) continue;
    throw InputError(fmt::format("index {}{} is not a whole number", values[i], element_note(indices, i)));
  }
  return values;
}

/// A single index may count from the end. Indices in data may not: there, -1 is nearly always a mistake.
Picks pick_indices(Expr indices, std::ptrdiff_t length) {
  Picks picks{whole_numbers(indices), indices->shape};
  const auto end = static_cast<double>(length);
  for (std::size_t i = 0; i < picks.positions.size(); ++i) {
    double& position = picks.positions[i];
    if (position >= end || position < (indices->is_scalar() ? -end : 0)) {
      throw InputError(fmt::format("index {}{} is outside 0 to {}; indices start at 0", position,
                                   element_note(indices, i), length - 1));
    }
    if (position < 0) position += end;
  }
  return picks;
}

Picks pick_range(const Subscript& range, std::ptrdiff_t length) {
  const auto single = [](Expr part) {
    if (!part->is_scalar()) throw InputError("the parts of a range must be single numbers");
    return static_cast<std::ptrdiff_t>(whole_numbers(part)[0]);
  };
  const auto bound = [&](Expr part, std::ptrdiff_t absent) {
    if (!part) return absent;
    const std::ptrdiff_t value = single(part);
    if (std::abs(value) > length)
      throw InputError(fmt::format("{} is outside a range of length {}", value, length));
    return value < 0 ? value + length : value;
  };
  Picks picks{.step = range.step ? single(range.step) : 1};
  if (picks.step == 0) throw InputError("the step of a range cannot be 0");
  const bool rises = picks.step > 0;
  const std::ptrdiff_t start =
      rises ? bound(range.start, 0) : std::min(bound(range.start, length), length - 1);
  const std::ptrdiff_t stop = bound(range.stop, rises ? length : -1);
  for (std::ptrdiff_t i = start; rises ? i < stop : i > stop; i += picks.step) {
    picks.positions.push_back(static_cast<double>(i));
  }
  picks.shape = {picks.positions.size()};
  return picks;
}

Picks pick(const Subscript& subscript, std::size_t length) {
  const auto signed_length = static_cast<std::ptrdiff_t>(length);
  return subscript.index ? pick_indices(subscript.index, signed_length)
                         : pick_range(subscript, signed_length);
}

}  // namespace

Expr select(Expr array, std::span<const Subscript> subscripts) {
  const Shape& shape = array->shape;
  if (shape.empty()) throw InputError("a single number cannot be indexed");
  if (subscripts.size() > shape.size()) {
    throw InputError(
        fmt::format("{} indices are too many for shape {}", subscripts.size(), io::to_string(shape)));
  }
  const auto is_list = [](const Subscript& subscript) {
    return subscript.index && !subscript.index->is_scalar();
  };
  if (shape.size() == 1 && !is_list(subscripts[0])) {
    const Picks picks = pick(subscripts[0], shape[0]);
    return slice(array, picks.positions.empty() ? 0 : static_cast<std::ptrdiff_t>(picks.positions[0]),
                 picks.step, picks.shape);
  }

  // As in NumPy, adjacent lists of indices pair up element by element, and ranges add axes.
  Picks flat{{0}, {}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Subscript subscript = axis < subscripts.size() ? subscripts[axis] : Subscript();
    const Picks picks = pick(subscript, shape[axis]);
    const bool pairs = is_list(subscript) && std::ranges::any_of(subscripts.first(axis), is_list);
    if (pairs && picks.shape != flat.shape) throw InputError("lists of indices must have the same length");
    std::vector<double> positions;
    for (std::size_t i = 0; i < flat.positions.size(); ++i) {
      const std::span<const double> partners =
          pairs ? std::span(picks.positions).subspan(i, 1) : picks.positions;
      for (const double position : partners) {
        positions.push_back(flat.positions[i] * static_cast<double>(shape[axis]) + position);
      }
    }
    flat.positions = std::move(positions);
    if (!pairs) flat.shape.insert(flat.shape.end(), picks.shape.begin(), picks.shape.end());
  }
  return gather(array, array->graph->data("", flat.shape, std::move(flat.positions)));
}

}  // namespace fieldwalk::formula
