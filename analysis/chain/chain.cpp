#include "analysis/chain/chain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "frameworks/io/hdf5.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {
namespace {

/// An array [draw, walker, column] whose rows of columns `fill(first, rows)` makes, some at a time.
io::Array from_samples(const io::Shape& shape, std::function<void(std::size_t, std::span<double>)> fill) {
  return io::Array::computed(
      shape, [fill = std::move(fill), width = shape[2]](std::size_t first, std::span<double> values) {
        if (first % width == 0 && values.size() % width == 0) return fill(first / width, values);
        std::vector<double> whole((first % width + values.size() + width - 1) / width * width);
        fill(first / width, whole);
        std::copy_n(&whole[first % width], values.size(), values.begin());
      });
}

/// The circular mean of the last draws, within the bounds.
double centre_of(const io::Array& column, const Circle& circle) {
  std::vector<double> values(std::min<std::size_t>(column.size(), 1 << 16));
  column.read(column.size() - values.size(), values);
  const double radians = 2 * std::numbers::pi / circle.period;
  std::complex<double> sum;
  for (const double value : values) sum += std::polar(1.0, radians * (value - circle.lower));
  return circle.lower + (std::arg(-sum) + std::numbers::pi) / radians;
}

}  // namespace

Chain Chain::read(const outputs::ResultReader& result) {
  Chain chain{StoredChain::read(result)};
  if (!result.has_attribute("/mcmc/chain", "periodic")) return chain;
  const outputs::Json ranges = outputs::Json::parse(result.text_attribute("/mcmc/chain", "periodic"));
  for (const std::string& name : ranges.keys()) {
    const double lower = ranges[name].items().at(0).number();
    chain.circles[name] = {lower, ranges[name].items().at(1).number() - lower};
  }
  return chain;
}

Chain Chain::read_emcee(const std::filesystem::path& path, const std::string& group,
                        std::vector<std::string> names) try {
  using io::hdf5::Handle;
  const Handle file = io::hdf5::open_for_reading(path.string());
  if (H5Aexists_by_name(file, group.c_str(), "iteration", H5P_DEFAULT) <= 0)
    throw io::hdf5::Error(
        fmt::format("this is not a fieldwalk result, and has no chain of emcee's in the group '{}'", group));
  const std::int64_t iteration = io::hdf5::integer_attribute(file, group, "iteration");
  const io::Array values = io::hdf5::open_array(file, group + "/chain");
  const io::Array log_prob = io::hdf5::open_array(file, group + "/log_prob");
  const io::Shape& shape = values.shape();
  if (shape.size() != 3 || shape[1] * shape[2] == 0 || log_prob.shape() != io::Shape{shape[0], shape[1]} ||
      static_cast<std::size_t>(iteration) > shape[0]) {
    throw io::hdf5::Error(
        fmt::format("its chain of shape {} does not hold {} draws of walkers with a log_prob each",
                    io::to_string(shape), iteration));
  }
  if (!names.empty() && names.size() != shape[2])
    throw InputError({path.string()}, fmt::format("{} names for {} parameters", names.size(), shape[2]));
  outputs::ChainLayout layout{.walkers = shape[1], .type = values.type()};
  for (std::size_t column = 0; column < shape[2]; ++column) {
    if (!names.empty() && (names[column].empty() || std::ranges::count(names, names[column]) > 1))
      throw InputError({path.string()}, fmt::format("the name '{}' is empty or given twice", names[column]));
    layout.parameters.push_back({names.empty() ? fmt::format("var_{}", column) : names[column]});
  }
  // emcee makes room for a whole run at its start; `iteration` counts the rows that it has filled.
  const auto draws = static_cast<std::size_t>(iteration);
  return {{.layout = layout,
           .draws = draws,
           .thin = 1,
           .parameters = values.rows(0, draws),
           .derived = io::Array({draws, shape[1], 0}, std::vector<double>()),
           .log_prob = log_prob.rows(0, draws),
           .accepted = io::hdf5::open_array(file, group + "/accepted")}};
} catch (const io::hdf5::Error& error) {
  throw InputError({path.string()}, error.what());
}

Chain Chain::part(std::size_t discard, std::size_t every) const {
  if (discard == 0 && every == 1) return *this;
  Chain chain = *this;
  chain.draws = discard < draws ? (draws - discard) / every : 0;
  chain.thin *= every;
  for (io::Array* array : {&chain.parameters, &chain.derived, &chain.log_prob})
    *array = array->rows(discard + every - 1, chain.draws, every);
  return chain;
}

std::vector<std::string> Chain::names() const {
  std::vector<outputs::Quantity> all = layout.parameters;
  all.insert(all.end(), layout.derived.begin(), layout.derived.end());
  return column_names(all);
}

std::vector<std::string> Chain::expand(const std::vector<std::string>& wanted) const {
  if (wanted.empty()) return column_names(layout.parameters);
  const std::vector<std::string> all = names();
  std::vector<std::string> chosen;
  for (const std::string& word : wanted) {
    const std::size_t before = chosen.size();
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const std::string& name) {
      return name == word || name.starts_with(word + '[');
    });
    if (chosen.size() == before)
      throw InputError(fmt::format("the chain has no '{}'{}", word, suggestion(word, all)));
  }
  return chosen;
}

io::Array Chain::columns(const std::vector<std::string>& chosen) const {
  if (chosen == column_names(layout.parameters)) return parameters;
  const std::vector<std::string> all = names();
  std::vector<std::size_t> places;
  places.reserve(chosen.size());
  for (const std::string& name : chosen) places.push_back(std::ranges::find(all, name) - all.begin());
  return from_samples(
      {draws, layout.walkers, chosen.size()},
      [places, sources = std::array{parameters, derived}](std::size_t first, std::span<double> out) {
        const std::size_t samples = out.size() / places.size();
        std::size_t offset = 0;
        for (const io::Array& source : sources) {
          const std::size_t width = source.shape()[2];
          const auto holds = [&](std::size_t place) { return place >= offset && place < offset + width; };
          std::vector<double> block(std::ranges::any_of(places, holds) ? samples * width : 0);
          if (!block.empty()) source.read(first * width, block);
          for (std::size_t k = 0; k < places.size(); ++k) {
            for (std::size_t i = 0; holds(places[k]) && i < samples; ++i)
              out[i * places.size() + k] = block[i * width + places[k] - offset];
          }
          offset += width;
        }
      });
}

io::Array Chain::unwrapped(const std::vector<std::string>& chosen) const {
  struct Cut {
    std::size_t column;
    double centre, period;
  };
  io::Array stored = columns(chosen);
  std::vector<Cut> cuts;
  for (std::size_t column = 0; column < chosen.size(); ++column) {
    if (const auto circle = circles.find(chosen[column]); circle != circles.end())
      cuts.push_back({column, centre_of(stored.channel(column), circle->second), circle->second.period});
  }
  if (cuts.empty()) return stored;
  return from_samples(stored.shape(), [stored, cuts](std::size_t first, std::span<double> out) {
    const std::size_t width = stored.shape()[2];
    stored.read(first * width, out);
    for (const auto& [column, centre, period] : cuts) {
      for (std::size_t i = column; i < out.size(); i += width)
        out[i] -= period * std::rint((out[i] - centre) / period);
    }
  });
}

}  // namespace fieldwalk::analysis
