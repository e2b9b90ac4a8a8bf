#include "models/signal/model.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/signal/filter_list.hpp"

namespace fieldwalk::signal {
namespace {

using inputs::Entry;
using inputs::Keys;

constexpr double longest_length = 1e15;
constexpr std::int64_t longest_window = std::int64_t{1} << 26;

struct PeakKeys {
  Method method = Method::Maxima;
  Entry height, threshold, prominence, width, plateau_size;
  std::optional<double> distance, wlen;
  double rel_height = 0.5;
  std::optional<std::int64_t> length, pileup, chunk_samples;
  bool save_trace = false;

  void declare(Keys& keys) {
    keys.choice("method", method, {"maxima", "largest", "steps"},
                "All maxima, each record's largest value, or steps");
    keys.add("height", height, "The trigger level, on the filtered trace; for steps, the step's height");
    keys.add("threshold", threshold, "The drop to both neighbouring samples");
    keys.add("distance", distance, "The least number of samples between peaks; the higher one stays")
        .at_least(1)
        .at_most(longest_length);
    keys.add("prominence", prominence, "The height above the higher of its two bases");
    keys.add("width", width, "The width in samples, at rel_height");
    keys.add("wlen", wlen, "Bases are sought in a window of this many samples")
        .above(1)
        .at_most(longest_length);
    keys.add("rel_height", rel_height, "The width is taken this share of the prominence below the top")
        .at_least(0);
    keys.add("plateau_size", plateau_size, "Samples in the flat top");
    keys.add("length", length, "For steps: samples in each of the three boxes")
        .at_least(1)
        .at_most(filters::longest_filter);
    keys.add("pileup", pileup, "Pulses closer than this are flagged; absent: from the filters")
        .at_least(0)
        .at_most(1 << 26);
    keys.add("save_trace", save_trace, "Store the filtered trace");
    keys.add("chunk_samples", chunk_samples, "Samples on the device at a time; it changes no result")
        .at_least(1)
        .at_most(1 << 29);
  }
};

struct SpectrumKeys {
  std::size_t bins = SpectrumSettings().bins;
  Entry range, exclude;
  std::optional<formula::Text> calibration;

  void declare(Keys& keys) {
    keys.add("bins", bins, "Bins of equal width").at_least(1).at_most(1 << 24);
    keys.add("range", range, "[min, max]; absent: that of the peaks");
    keys.add("calibration", calibration, "A peak's energy, from its height and other columns");
    keys.add("exclude", exclude, "Flags that keep a peak out of the spectrum");
  }
};

void check_method(const PeakKeys& keys, const Entry& table, const Trace& trace) {
  const auto refuse = [&](std::initializer_list<const char*> names, const char* cause) {
    for (const char* name : names) {
      if (table[name]) table[name].fail(cause);
    }
  };
  if (keys.method != Method::Steps) refuse({"length"}, "applies only to method = \"steps\"");
  if (keys.method != Method::Maxima)
    refuse({"threshold", "plateau_size"}, "applies only to method = \"maxima\"");
  if (keys.method == Method::Largest) refuse({"distance"}, "does not apply to one peak per record");
  if (keys.method == Method::Steps) {
    refuse({"prominence", "width", "wlen"}, "does not apply to method = \"steps\"");
    if (!keys.height) keys.height.fail("is needed for steps: the least height of a step");
    const std::int64_t length = keys.length.value_or(Search().step_length);
    if (3 * length > trace.format.samples) {
      table["length"].fail(fmt::format("three boxes of {} samples do not fit in a record of {}", length,
                                       trace.format.samples));
    }
    table["length"].fill({length});
  }
  if (keys.wlen && !keys.prominence && !keys.width)
    table["wlen"].warn("has no effect without `prominence` or `width`");
  if (keys.wlen && *keys.wlen > longest_window && *keys.wlen < 2.0 * trace.format.samples) {
    table["wlen"].fail(fmt::format("is above the limit of {}; leave it out for no window", longest_window));
  }
}

std::optional<std::int64_t> rounded_up(std::optional<double> length) {
  return length ? std::optional<std::int64_t>(std::ceil(*length)) : std::nullopt;
}

SpectrumSettings read_spectrum(const Entry& table, const Search& search) {
  const auto keys = table.as<SpectrumKeys>();
  SpectrumSettings settings{keys.bins, read_interval(keys.range)};
  if (settings.range) {
    const double width = settings.range->upper - settings.range->lower;
    if (!std::isfinite(width) || width <= 0)
      keys.range.fail("must be [min, max], finite and with min below max");
  }
  if (keys.calibration) settings.calibration.emplace(*keys.calibration, table["calibration"], search);
  for (const Entry& flag : keys.exclude.is_text() ? std::vector{keys.exclude} : keys.exclude.items()) {
    settings.excluded_flags |= 1U << Keys::choose(flag, flag_names());
  }
  return settings;
}

}  // namespace

Model::Model(inputs::Deck& deck) : trace(read_trace(deck["trace"])) {
  const auto keys = deck["peaks"].as<PeakKeys>();
  check_method(keys, deck["peaks"], trace);
  search = {.filters = read_filters(deck["filters"], trace),
            .method = keys.method,
            .step_length = keys.length.value_or(search.step_length),
            .plateau_size = read_interval(keys.plateau_size),
            .height = read_interval(keys.height),
            .threshold = read_interval(keys.threshold),
            .prominence = read_interval(keys.prominence),
            .width = read_interval(keys.width),
            .distance = rounded_up(keys.distance),
            .wlen = rounded_up(keys.wlen),
            .rel_height = keys.rel_height,
            .pileup = keys.pileup,
            .keeps_trace = keys.save_trace};
  chunk_samples = keys.chunk_samples.value_or(0);
  spectrum = read_spectrum(deck["spectrum"], search);
}

}  // namespace fieldwalk::signal
