#include "models/signal/filter_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inputs/deck.hpp"
#include "models/signal/formulas.hpp"

namespace fieldwalk::signal {
namespace {

using filters::Filter;
using inputs::Entry;
using inputs::Keys;

constexpr std::size_t most_filters = 32;

/// One table of [[filters]], whose keys depend on its kind.
class FilterTable {
 public:
  FilterTable(const Entry& entry, const Trace& trace) : entry(entry), trace(trace) {
    keys.add("kind", kind_, "The filter");
  }

  inputs::Key& length(const char* name, std::int64_t& target, const char* help) {
    return keys.add(name, target, help).at_least(1).at_most(filters::longest_filter);
  }
  void read() const { keys.read(entry); }
  void require_within_record(const char* key, std::int64_t span) const {
    if (span <= trace.format.samples) return;
    entry[key].fail(
        fmt::format("the filter spans {} samples, and a record has only {}", span, trace.format.samples));
  }

  Keys keys;
  const Entry& entry;
  const Trace& trace;

 private:
  std::string kind_;
};

Filter read_baseline(FilterTable& table) {
  std::int64_t samples = 0;
  bool running = false;
  table.length("samples", samples, "Samples in the mean").required();
  table.keys.add("running", running, "Average the samples before each one, not each record's first");
  table.read();
  table.require_within_record("samples", samples);
  return running ? Filter(filters::RunningBaseline{samples}) : filters::Baseline{samples};
}

Filter read_pole_zero(FilterTable& table) {
  filters::PoleZero filter{};
  table.keys.add("tau", filter.tau, "The pulses' decay time, in samples").required().above(0);
  table.read();
  if (filter.tau < 0.1) table.entry["tau"].fail("is in samples; divide a time by the period");
  return filter;
}

Filter read_trapezoid(FilterTable& table) {
  filters::Trapezoid filter{};
  table.length("rise", filter.rise, "Samples in each mean").required();
  table.length("flat", filter.flat, "Samples between the means").at_least(0);
  table.read();
  table.require_within_record("rise", 2 * filter.rise + filter.flat);
  return filter;
}

Filter read_second_derivative(FilterTable& table) {
  filters::SecondDerivative filter{32};
  table.length("length", filter.length, "Samples in each of the three boxes");
  table.read();
  table.require_within_record("length", 3 * filter.length);
  return filter;
}

Filter read_gaussian(FilterTable& table) {
  double sigma = 0;
  table.keys.add("sigma", sigma, "The standard deviation, in samples")
      .required()
      .at_least(0.125)
      .at_most(filters::most_weights / 8.0 - 1);
  table.read();
  return filters::gaussian(sigma);
}

Filter read_fir(FilterTable& table) {
  std::vector<double> kernel;
  std::vector<double> shape;
  std::optional<double> delay;
  table.keys.add("kernel", kernel, "The impulse response: a list, or the name of data");
  table.keys.add("template", shape, "Or the shape of a pulse, whose amplitude the filter gives");
  table.keys.add("delay", delay, "The kernel's delay in samples; absent: its middle").at_least(0);
  table.read();
  if (kernel.empty() == shape.empty()) table.entry.fail("give either `kernel` or `template`");
  const Entry given = table.entry[kernel.empty() ? "template" : "kernel"];
  const std::vector<double>& weights = kernel.empty() ? shape : kernel;
  if (std::cmp_greater(weights.size(), filters::most_weights))
    given.fail(fmt::format("has more than {} values", filters::most_weights));
  if (std::ranges::all_of(weights, [](double weight) { return weight == 0; })) given.fail("is all zeros");
  if (delay && (kernel.empty() || *delay > kernel.size() - 1.0))
    table.entry["delay"].fail("must lie within a `kernel`");
  return kernel.empty() ? filters::matched(shape)
                        : filters::convolution(kernel, delay.value_or((kernel.size() - 1) / 2.0));
}

Filter read_bandpass(FilterTable& table) {
  const double nyquist = 0.5 / table.trace.period;
  std::optional<double> low;
  std::optional<double> high;
  int order = 2;
  table.keys.add("low", low, "The lower edge, in cycles per unit of the period").above(0);
  table.keys.add("high", high, "The upper edge").above(0);
  table.keys.add("order", order, "Of the Butterworth filter, which runs both ways").at_least(1).at_most(16);
  table.read();
  if (!low && !high) table.entry.fail("give `low`, `high` or both");
  if ((high ? *high : *low) >= nyquist) {
    table.entry[high ? "high" : "low"].fail(
        fmt::format("must be below {:g}, half of the sampling rate 1 / trace.period", nyquist));
  }
  if (low && high && *low >= *high) table.entry["low"].fail("must be below `high`");
  filters::Fir filter =
      filters::bandpass(low.value_or(0) * table.trace.period, high ? *high * table.trace.period : 0.5, order);
  if (filter.weights.empty()) {
    table.entry.fail(fmt::format(
        "its response lasts more than {} samples; widen the band or raise its edges, which are in "
        "cycles per unit of trace.period",
        filters::most_weights));
  }
  return filter;
}

Filter read_window(FilterTable& table) {
  Entry range;
  table.keys.add("range", range, "[min, max]: other values become 0").required();
  table.read();
  const Interval kept = *read_interval(range);
  return filters::window(kept.lower, kept.upper);
}

Filter read_formula(FilterTable& table) {
  formula::Text text;
  table.keys.add("formula", text, "The new value, from the sample x").required();
  table.read();
  return pointwise_formula(text, table.entry);
}

}  // namespace

std::vector<Filter> read_filters(const Entry& list, const Trace& trace) {
  const std::vector<std::string> kinds{"baseline",          "pole_zero", "trapezoid",
                                       "second_derivative", "gaussian",  "fir",
                                       "bandpass",          "window",    "formula"};
  constexpr std::array readers{read_baseline,          read_pole_zero, read_trapezoid,
                               read_second_derivative, read_gaussian,  read_fir,
                               read_bandpass,          read_window,    read_formula};
  if (list && !list.is_list()) list.fail("must be a list of tables: write [[filters]] before each");
  if (list.items().size() > most_filters) list.fail(fmt::format("has more than {} filters", most_filters));
  std::vector<Filter> chain;
  for (const Entry& entry : list.items()) {
    FilterTable table(entry, trace);
    chain.push_back(readers[Keys::choose(entry["kind"], kinds)](table));
  }
  return chain;
}

}  // namespace fieldwalk::signal
