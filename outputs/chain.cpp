#include "outputs/chain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace fieldwalk::outputs {
namespace {

/// The quantity of this name goes to the group in which ArviZ looks for the pointwise log likelihood.
constexpr std::string_view pointwise_name = "log_likelihood";

std::size_t column_count(const std::vector<Quantity>& quantities) {
  std::size_t columns = 0;
  for (const Quantity& quantity : quantities) columns += io::element_count(quantity.shape);
  return columns;
}

std::vector<std::int64_t> indices(std::size_t first, std::size_t end) {
  std::vector<std::int64_t> values(end - first);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Declares the dimension scale 0, 1, ... and returns its path.
std::string index_scale(ResultFile& result, const std::string& path, std::size_t length) {
  const std::vector<std::int64_t> values = indices(0, length);
  result.constant(path, io::Array::view({length}, io::Type::Int64, values.data()));
  return path;
}

/// Declares [draw, walker, column] in /mcmc, and a view of each quantity in /posterior.
Dataset declare_columns(ResultFile& result, const ChainLayout& layout, const std::string& path,
                        const std::vector<Quantity>& quantities) {
  const std::size_t columns = column_count(quantities);
  Dataset values = result.stream(path, layout.type, {layout.walkers, columns}, layout.expected_draws);
  result.dimensions(path, {"/mcmc/draw", "/mcmc/walker", index_scale(result, path + "_column", columns)});
  Json shapes = Json::object();
  std::size_t column = 0;
  for (const Quantity& quantity : quantities) {
    shapes[quantity.name] = quantity.shape;
    const bool is_dimension = quantity.name == "chain" || quantity.name == "draw";
    const std::string group = quantity.name == pointwise_name ? "/log_likelihood/" : "/posterior/";
    const std::string name = group + quantity.name + (is_dimension ? "_" : "");
    const std::size_t size = io::element_count(quantity.shape);
    View view{.row_shape = {layout.walkers}, .start = {0, column}, .count = {layout.walkers, size}};
    std::vector<std::string> scales{group + "draw", group + "chain"};
    for (const std::size_t length : quantity.shape) {
      scales.push_back(index_scale(result, fmt::format("{}_dim_{}", name, scales.size() - 2), length));
      view.row_shape.push_back(length);
    }
    result.view(name, values, view);
    result.dimensions(name, scales);
    column += size;
  }
  result.attribute(path, "quantities", shapes.dump());
  return values;
}

std::vector<Quantity> read_quantities(const ResultReader& result, const std::string& path) {
  const Json shapes = Json::parse(result.text_attribute(path, "quantities"));
  std::vector<Quantity> quantities;
  for (const std::string& name : shapes.keys()) {
    Quantity& quantity = quantities.emplace_back(Quantity{name, {}});
    for (const Json& length : shapes[name].items()) quantity.shape.push_back(length.integer());
  }
  return quantities;
}

}  // namespace

std::vector<std::string> column_names(const std::vector<Quantity>& quantities) {
  std::vector<std::string> names;
  for (const auto& [name, shape] : quantities) {
    for (std::size_t element = 0; element < io::element_count(shape); ++element) {
      std::string index;
      for (std::size_t axis = shape.size(), rest = element; axis-- > 0; rest /= shape[axis]) {
        index.insert(0, fmt::format("{}{}", axis == 0 ? '[' : ',', rest % shape[axis]));
      }
      names.push_back(shape.empty() ? name : fmt::format("{}{}]", name, index));
    }
  }
  return names;
}

StoredChain StoredChain::read(const ResultReader& result) {
  const io::Array parameters = result.array("/mcmc/chain");
  const std::size_t draws = parameters.shape().at(0);
  const bool has_derived = result.contains("/mcmc/derived");
  ChainLayout layout{.walkers = parameters.shape().at(1),
                     .ensembles = static_cast<std::size_t>(result.integer_attribute("/mcmc", "ensembles")),
                     .parameters = read_quantities(result, "/mcmc/chain"),
                     .type = parameters.type()};
  if (has_derived) layout.derived = read_quantities(result, "/mcmc/derived");
  return {.layout = layout,
          .draws = draws,
          .thin = static_cast<std::size_t>(result.integer_attribute("/mcmc", "thin")),
          .parameters = parameters,
          .derived = has_derived ? result.array("/mcmc/derived")
                                 : io::Array({draws, layout.walkers, 0}, std::vector<double>()),
          .log_prob = result.array("/mcmc/log_prob"),
          .accepted = result.array("/mcmc/accepted")};
}

ChainWriter::ChainWriter(ResultFile& result, ChainLayout layout)
    : result_(&result), layout_(std::move(layout)) {
  const std::size_t walkers = layout_.walkers;
  // netCDF readers want every axis of every dataset named by a scale in the dataset's own group.
  std::vector<std::string> groups{"/mcmc", "/posterior", "/sample_stats"};
  for (const auto* quantities : {&layout_.parameters, &layout_.derived}) {
    if (std::ranges::count(*quantities, pointwise_name, &Quantity::name) > 0)
      groups.emplace_back("/log_likelihood");
  }
  for (const std::string& group : groups) {
    draw_numbers_.push_back(result.stream(group + "/draw", io::Type::Int64, {}, layout_.expected_draws));
    index_scale(result, group + (group == "/mcmc" ? "/walker" : "/chain"), walkers);
  }
  parameters_ = declare_columns(result, layout_, "/mcmc/chain", layout_.parameters);
  if (!layout_.derived.empty()) derived_ = declare_columns(result, layout_, "/mcmc/derived", layout_.derived);

  log_prob_ = result.stream("/mcmc/log_prob", layout_.type, {walkers}, layout_.expected_draws);
  result.dimensions("/mcmc/log_prob", {"/mcmc/draw", "/mcmc/walker"});
  result.view("/sample_stats/lp", log_prob_, {.row_shape = {walkers}});
  result.dimensions("/sample_stats/lp", {"/sample_stats/draw", "/sample_stats/chain"});
  accepted_ = result.fixed("/mcmc/accepted", io::Type::Float64, {walkers});
  result.dimensions("/mcmc/accepted", {"/mcmc/walker"});
  if (accepted_.size() == 0) accepted_.append(std::vector<double>(walkers));

  result.attribute("/mcmc", "nwalkers", static_cast<std::int64_t>(walkers));
  result.attribute("/mcmc", "ndim", static_cast<std::int64_t>(column_count(layout_.parameters)));
  result.attribute("/mcmc", "ensembles", static_cast<std::int64_t>(layout_.ensembles));
  for (const char* name : {"has_blobs", "burn_in", "thin"}) result.attribute("/mcmc", name, std::int64_t{0});
  result.row_counter("/mcmc", "iteration", log_prob_);
}

void ChainWriter::set_acceptance(std::span<const double> fractions) {
  std::vector<double> accepted(fractions.begin(), fractions.end());
  for (double& count : accepted) count *= static_cast<double>(draws());
  accepted_.write(0, accepted);
}

void ChainWriter::set_schedule(std::size_t burn_in, std::size_t thin) {
  result_->set_counter("/mcmc", "burn_in", static_cast<std::int64_t>(burn_in));
  result_->set_counter("/mcmc", "thin", static_cast<std::int64_t>(thin));
}

void ChainWriter::number_draws() {
  for (const Dataset& numbers : draw_numbers_) numbers.append(indices(numbers.rows(), draws()));
}

}  // namespace fieldwalk::outputs
