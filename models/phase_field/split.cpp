#include "models/phase_field/split.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/formula/derivative.hpp"
#include "frameworks/formula/emit.hpp"
#include "frameworks/formula/library.hpp"
#include "frameworks/support/error.hpp"
#include "models/phase_field/passes.hpp"

namespace fieldwalk::phase_field {
namespace {

class Splitter {
 public:
  Splitter(const System& system, Precision precision)
      : system_(system),
        graph_(*system.graph),
        precision_(precision),
        terms_(system),
        builder_(system, terms_) {
    for (std::size_t f = 0; f < system.fields.size(); ++f) {
      const Field& field = system.fields[f];
      rates_.push_back(field.flow ? -apply_flow(f, formula::derivative(system.free_energy, field.value) -
                                                       graph_.number(field.flow->kappa) *
                                                           graph_.operation("lap", {field.value}))
                                  : field.rate);
      mobilities_.push_back(field.flow ? terms_.magnitude({.flow = static_cast<int>(f)}) : graph_.literal(0));
      equations_.noisy = equations_.noisy || (field.flow && field.flow->temperature > 0);
    }
    all_flow_ = std::ranges::all_of(system.fields, [](const Field& field) { return field.flow.has_value(); });
  }

  Equations run() {
    equations_.fields = system_.fields.size();
    equations_.data_arrays = system_.data.size();
    equations_.integral_count = system_.integrals.size();
    equations_.dissipative = all_flow_ && !equations_.noisy && !depends_on(system_.free_energy, system_.time);
    add_rates();
    add_jacobian();
    add_stiffness();
    if (!system_.integrals.empty()) {
      equations_.integrals = builder_.add_chain({}, system_.integrals);
      builder_.plans()[equations_.integrals.back()].pass.first_tally = 1;
    }
    write_code();
    return std::move(equations_);
  }

 private:
  void add_rates() {
    for (const Expr rate : rates_) {
      // A term that ends turned is no cosine series, or moves power between slots: it goes by the cells.
      Expr series = graph_.literal(0), at_cells = graph_.literal(0);
      for (const Term& term : terms_.of(rate, true)) {
        if (term.turned_after != 0 || (term.monomial == Monomial{} && !terms_.is_field(term.source))) {
          at_cells = at_cells + term.constant * term.monomial.applied_to(term.source);
        } else {
          series = series + term.symbol * builder_.series_of(term, outputs_);
        }
      }
      if (!at_cells->is_literal(0)) series = series + builder_.series_of({.source = at_cells}, outputs_);
      rate_series_.push_back(series);
    }
    const std::vector<Expr> energy =
        system_.free_energy ? std::vector{system_.free_energy} : std::vector<Expr>();
    equations_.rate = builder_.add_chain(outputs_, energy, all_flow_);
    equations_.rate_with_energy = equations_.rate.back();
    if (system_.free_energy) {
      PassPlan plain = builder_.plans()[equations_.rate.back()];
      plain.tallies.clear();
      equations_.rate.back() = builder_.add(plain);
    }
    equations_.nyquist_axes = builder_.turned_periodic_axes();
  }

  /// One field's rate A u + B g(u) is a gradient flow too, with mobility |B|.
  bool is_gradient_flow() {
    if (all_flow_) return true;
    const Expr field = system_.fields.front().value;
    const PassPlan& plan = builder_.plans()[equations_.rate_with_energy];
    if (system_.fields.size() > 1 || plan.inputs != std::vector{field} || equations_.nyquist_axes != 0 ||
        plan.pass.turned_inputs != Pass().turned_inputs) {
      return false;
    }
    int nonlinear = 0;
    for (std::size_t c = 0; c < outputs_.size(); ++c) {
      if (!depends_on(outputs_[c].expression, field)) continue;
      nonlinear += outputs_[c].turned == 0 ? 1 : 2;
      mobilities_.front() =
          formula::call("abs", {formula::derivative(rate_series_.front(), builder_.channel(c))});
    }
    return nonlinear == 1;
  }

  void add_jacobian() {
    if (!is_gradient_flow()) return;
    PassPlan plan = builder_.plans()[equations_.rate_with_energy];
    equations_.residual = builder_.add(plan);
    plan.tallies.clear();
    for (std::size_t c = 0; c < outputs_.size(); ++c) {
      plan.outputs[c] = graph_.literal(0);
      for (std::size_t f = 0; f < system_.fields.size(); ++f) {
        const Expr slope = formula::derivative(outputs_[c].expression, system_.fields[f].value);
        plan.outputs[c] = plan.outputs[c] + slope * builder_.channel(f);
      }
    }
    equations_.jacobian = builder_.add(plan);
  }

  /// L holds the even terms of each rate's linearisation by its own field: exactly where the coefficient is
  /// constant, and otherwise with a constant that the stepper fits to the coefficient's extremes.
  void add_stiffness() {
    std::vector<Expr> extremes;
    for (std::size_t f = 0; f < rates_.size(); ++f) {
      Expr linear = graph_.literal(0);
      for (const auto& [monomial, coefficient] : linearize(rates_[f], system_.fields[f].value)) {
        if (!monomial.is_even()) continue;
        Expr damping = monomial.sign() > 0 ? -coefficient : coefficient;
        if (damping->varies) {
          extremes.insert(extremes.end(), {damping, -damping});
          damping =
              stiffness_.emplace_back(graph_.variable("stiffness " + std::to_string(stiffness_.size())));
        }
        linear = linear - damping * terms_.magnitude(monomial);
      }
      linear_.push_back(linear);
      equations_.spatial.push_back(std::ranges::any_of(nodes_below(rates_), [&](Expr node) {
        return node->kind == formula::Kind::Operator && depends_on(node, system_.fields[f].value);
      }));
    }
    equations_.stiff_terms = stiffness_.size();
    if (stiffness_.size() > Equations::most_stiff_terms) {
      throw InputError(fmt::format("the rates have more than {} stiff terms whose coefficients vary",
                                   Equations::most_stiff_terms));
    }
    if (extremes.empty() && !system_.free_energy) return;
    extremes.push_back(energy_size());
    equations_.stiffness = builder_.add_chain({}, extremes);
    Pass& pass = builder_.plans()[equations_.stiffness.back()].pass;
    pass.first_tally = 1 + static_cast<int>(system_.integrals.size());
    pass.maxima = true;
  }

  /// In a well the density is a small difference of terms about as large as f'' c^2.
  Expr energy_size() const {
    if (!system_.free_energy) return graph_.literal(0);
    Expr size = formula::call("abs", {system_.free_energy});
    for (const Field& field : system_.fields) {
      const Expr curvature =
          formula::derivative(formula::derivative(system_.free_energy, field.value), field.value);
      size = size + formula::call("abs", {curvature}) * power(field.value, 2);
    }
    return size;
  }

  /// In the order of Symbols, kernels/spectral/modes.cl.
  std::vector<Expr> symbols() const {
    const double volume = system_.grid.cell_volume() * static_cast<double>(system_.grid.cell_count());
    std::vector<Expr> list;
    for (std::size_t f = 0; f < system_.fields.size(); ++f) {
      const Flow flow = system_.fields[f].flow.value_or(Flow());
      list.insert(list.end(),
                  {linear_[f], mobilities_[f], graph_.number(flow.kappa / 2) * terms_.magnitude({.laps = 1}),
                   graph_.number(2 * flow.temperature / volume) * mobilities_[f]});
    }
    return list;
  }

  /// Adds a function to `code`, and returns the case of a switch that calls it.
  std::string add_function(std::string& code, const std::string& kind, int number,
                           const std::vector<Expr>& extra_inputs, std::vector<Expr> outputs) {
    formula::PointFunction function = {
        fmt::format("{}_{}{}", kind, number < 0 ? "of_" : "", std::abs(number))};
    function.inputs = {system_.coordinates[0], system_.coordinates[1], system_.coordinates[2], system_.time};
    for (std::size_t c = 0; c < equations_.channels; ++c) function.inputs.push_back(builder_.channel(c));
    for (const Field& field : system_.fields) function.inputs.push_back(field.value);
    function.inputs.insert(function.inputs.end(), extra_inputs.begin(), extra_inputs.end());
    function.outputs = std::move(outputs);
    function.precision = precision_;
    code += formula::emit(function, pool_);
    return fmt::format("    case {}: {}(constants, in, out); break;\n", number, function.name);
  }

  /// A point function gets the cell's position in cells.
  Expr for_kernel(Expr expression) const {
    std::map<Expr, Expr> places;
    for (int axis = 0; axis < system_.grid.dimensions; ++axis) {
      const Expr position = system_.coordinates[axis];
      places[position] =
          graph_.number(system_.grid.lower[axis]) + graph_.number(system_.grid.spacing[axis]) * position;
    }
    return substitute(expression, places);
  }

  void write_code() {
    for (const PassPlan& plan : builder_.plans()) {
      equations_.passes.push_back(plan.pass);
      equations_.channels =
          std::max<int>({static_cast<int>(equations_.channels), plan.pass.inputs, plan.pass.outputs});
    }
    equations_.inputs.fields = equations_.inputs.channels + static_cast<int>(equations_.channels);
    equations_.inputs.data = equations_.inputs.fields + static_cast<int>(equations_.fields);

    std::string &points = equations_.point_code, &modes = equations_.mode_code, point_cases;
    std::string mode_cases = add_function(modes, "mode", Equations::RatesFunction, stiffness_, rate_series_);
    mode_cases += add_function(modes, "mode", Equations::SymbolsFunction, stiffness_, symbols());
    for (int number = Equations::StorePass; number < static_cast<int>(equations_.passes.size()); ++number) {
      const PassPlan& plan = builder_.plans()[number];
      mode_cases += add_function(modes, "mode", number, stiffness_, plan.inputs);
      std::vector<Expr> values = plan.outputs;
      values.resize(equations_.channels, graph_.literal(0));
      values.insert(values.end(), plan.tallies.begin(), plan.tallies.end());
      for (Expr& value : values) value = for_kernel(value);
      point_cases += add_function(points, "point", number, system_.data, values);
    }
    constexpr auto choice =
        "INLINE void {}_function(int number, Constants constants, const lane* in, lane* out) {{\n"
        "  switch (number) {{\n{}  }}\n}}\n";
    points += fmt::format(choice, "point", point_cases);
    modes += fmt::format(choice, "mode", mode_cases);
    equations_.constants = pool_.words();
  }

  const System& system_;
  formula::Graph& graph_;
  Precision precision_;
  Terms terms_;
  PassBuilder builder_;
  formula::ConstantPool pool_;
  Equations equations_;
  bool all_flow_ = false;
  std::vector<Output> outputs_;  ///< Of the rate's last pass.
  std::vector<Expr> rates_, rate_series_, mobilities_, linear_, stiffness_;
};

}  // namespace

Equations split(const System& system, Precision precision) { return Splitter(system, precision).run(); }

}  // namespace fieldwalk::phase_field
