#include "models/signal/trace.hpp"

#include <fmt/core.h>

#include <cmath>

#include "frameworks/io/data_file.hpp"
#include "frameworks/io/raw.hpp"
#include "inputs/keys.hpp"

namespace fieldwalk::signal {
namespace {

using inputs::Entry;
using inputs::Keys;

enum class Polarity { Positive, Negative };
enum class ByteOrder { Little, Big };

struct TimestampKeys {
  std::optional<std::size_t> offset;
  io::Type type = io::Type::UInt32;
  Entry dataset;
  double tick = 1;
  std::optional<int> bits;

  void declare(Keys& keys) {
    keys.add("offset", offset, "Raw binary: the counter's first byte in each record's header");
    keys.choice("type", type, io::type_names(), "Raw binary: the counter's type");
    keys.add("dataset", dataset, "Other files: the array with one value for each record");
    keys.add("tick", tick, "The time of one count").above(0);
    keys.add("bits", bits, "The bits that count; the counter wraps around after them")
        .at_least(1)
        .at_most(52);
  }
};

struct TraceKeys {
  std::filesystem::path file;
  Entry dataset, column, time_column, type, clip, table;
  std::optional<double> period;
  Polarity polarity = Polarity::Positive;
  ByteOrder byte_order = ByteOrder::Little;
  std::optional<std::size_t> file_header_bytes, record_header_bytes, record_samples;
  std::optional<TimestampKeys> timestamp;

  void declare(Keys& keys) {
    keys.place(table);
    keys.add("file", file, "The trace").required();
    keys.add("dataset", dataset, "Its array in an HDF5 or NPZ file: one trace, or [records, samples]");
    keys.add("column", column,
             "Its column in a table, or channel in a WAV file: a name, or a position from 0");
    keys.add("time_column", time_column, "The evenly spaced times of its samples");
    keys.add("period", period, "The time from one sample to the next").above(0);
    keys.choice("polarity", polarity, {"positive", "negative"}, "Which way pulses go");
    keys.add("clip", clip, "[min, max]: raw values at or beyond these are clipped");
    keys.add("type", type, "Raw binary: the samples' type");
    keys.choice("byte_order", byte_order, {"little", "big"}, "Raw binary: the order of bytes");
    keys.add("file_header_bytes", file_header_bytes, "Raw binary: bytes before the first record");
    keys.add("record_header_bytes", record_header_bytes, "Raw binary: bytes before each record's samples");
    keys.add("record_samples", record_samples, "Raw binary: samples in each record").at_least(1);
    keys.add("timestamp", timestamp, "Where each record's starting time is");
  }
};

io::Array select_array(const io::DataFile& file, const Entry& choice) {
  if (!choice) return file.select();
  if (choice.is_text()) return file.select({.name = choice.as<std::string>()});
  return file.select({.position = choice.as<std::size_t>()});
}

Timestamps timestamps_of(io::Array counts, const TimestampKeys& keys) {
  const bool may_wrap = is_integer(counts.type()) && size_of(counts.type()) <= 4;
  const int bits = keys.bits.value_or(may_wrap ? 8 * static_cast<int>(size_of(counts.type())) : 0);
  return {std::move(counts), keys.tick, bits};
}

Trace open_raw(const TraceKeys& keys) {
  for (const Entry& entry : {keys.dataset, keys.column, keys.time_column}) {
    if (entry) entry.fail("does not apply to raw binary, which `type` asks for");
  }
  if (io::DataFile::describes_itself(keys.file))
    keys.type.fail("is for raw binary, and this file states its own type");
  if (keys.record_header_bytes.value_or(0) > 0 && !keys.record_samples) {
    keys.table["record_samples"].fail("is needed with record_header_bytes");
  }
  const io::RawFile file(keys.file,
                         {static_cast<io::Type>(Keys::choose(keys.type, io::type_names())),
                          keys.byte_order == ByteOrder::Big ? std::endian::big : std::endian::little,
                          keys.file_header_bytes.value_or(0), keys.record_header_bytes.value_or(0),
                          keys.record_samples.value_or(0)});
  Trace trace{file.samples()};
  if (file.leftover_bytes() > 0) {
    keys.table["file"].warn(fmt::format(
        "the last {0} is cut off: its {1} bytes are left out, and the {2} whole {0}s are used",
        keys.record_samples ? "record" : "sample", file.leftover_bytes(), trace.samples.shape()[0]));
  }
  if (keys.timestamp) {
    const Entry offset = keys.table["timestamp"]["offset"];
    if (!keys.timestamp->offset) offset.fail("is needed for raw binary");
    if (*keys.timestamp->offset + size_of(keys.timestamp->type) > keys.record_header_bytes.value_or(0)) {
      offset.fail("puts the counter beyond record_header_bytes");
    }
    trace.timestamps =
        timestamps_of(file.header_field(*keys.timestamp->offset, keys.timestamp->type), *keys.timestamp);
  }
  return trace;
}

/// How far rounding may have moved a time: half of its last digit, which is at most `coarsest`.
double rounding_of(double time, io::Type type, double coarsest) {
  const double stored = std::abs(time) * (type == io::Type::Float32 ? 0x1p-23 : 0x1p-52);
  double digit = std::pow(10, std::floor(std::log10(coarsest)));
  while (digit > stored && std::abs(std::remainder(time, digit)) > 1e-3 * digit) digit /= 10;
  return 0.501 * digit + stored;
}

/// Takes the start and the period from a column of times, which may be rounded but must not jump.
void use_times(const io::Array& times, const Entry& entry, Trace& trace) {
  const std::size_t count = trace.samples.shape().back();
  if (times.size() != count || count < 2)
    entry.fail(fmt::format("has {} times for {} samples", times.size(), count));
  double end = 0;
  times.read(0, std::span(&trace.start, 1));
  times.read(count - 1, std::span(&end, 1));
  trace.period = (end - trace.start) / static_cast<double>(count - 1);
  if (!(trace.period > 0)) entry.fail("must increase");
  const double tolerance = std::max(0.4 * trace.period, 1e-5 * (end - trace.start));
  const auto rounding = [&](double time) { return rounding_of(time, times.type(), 4 * tolerance); };
  double previous = trace.start - trace.period;
  std::vector<double> block;
  for (std::size_t first = 0; first < count; first += block.size()) {
    block.resize(std::min<std::size_t>(count - first, 1 << 22));
    times.read(first, block);
    for (std::size_t index = first; index < first + block.size(); ++index) {
      const double time = block[index - first];
      const double slip = std::abs(time - previous - trace.period);
      const bool jumps = slip > 0.8 * trace.period && slip > rounding(previous) + rounding(time);
      const double even =
          jumps ? previous + trace.period : trace.start + trace.period * static_cast<double>(index);
      previous = time;
      if (!jumps && std::abs(time - even) <= tolerance) continue;
      entry.fail(fmt::format(
          "is not evenly spaced: sample {} is at {} instead of {:.9g}. Filters need even steps; to "
          "ignore the times, give `period` instead",
          index, time, even));
    }
  }
}

Trace open_described(const TraceKeys& keys) {
  for (const char* key : {"file_header_bytes", "record_header_bytes", "record_samples"}) {
    if (keys.table[key]) keys.table[key].fail("is for raw binary, which needs the samples' `type` too");
  }
  if (keys.dataset && keys.column) keys.column.fail("give either `dataset` or `column`");
  if (keys.period && keys.time_column) keys.time_column.fail("give either `period` or `time_column`");
  const auto file = io::DataFile::open(keys.file);
  Trace trace{select_array(*file, keys.dataset ? keys.dataset : keys.column)};
  const io::Shape& shape = trace.samples.shape();
  if (shape.empty() || shape.size() > 2 || trace.samples.size() == 0) {
    keys.table["file"].fail(fmt::format("the trace's shape is {}; it must be [samples] or [records, samples]",
                                        io::to_string(shape)));
  }
  if (shape.size() == 2 && shape[1] == 2 && shape[0] > 2) {
    keys.table["file"].fail(
        fmt::format("the trace's shape is {}, and a record of two samples holds no peak; save the channel "
                    "alone, or transpose it to [records, samples]",
                    io::to_string(shape)));
  }
  if (shape.size() == 2 && shape[1] == 1) trace.samples = trace.samples.reshaped({trace.samples.size()});
  if (file->sample_rate()) trace.period = 1 / *file->sample_rate();
  if (keys.time_column) use_times(select_array(*file, keys.time_column), keys.time_column, trace);
  if (keys.timestamp) {
    if (!keys.timestamp->dataset) keys.timestamp->dataset.fail("is needed, unless the file is raw binary");
    trace.timestamps = timestamps_of(select_array(*file, keys.timestamp->dataset), *keys.timestamp);
  }
  return trace;
}

}  // namespace

std::optional<Interval> read_interval(const Entry& entry) {
  if (!entry) return std::nullopt;
  const auto ends = entry.as<std::vector<double>>();
  if (ends.empty() || ends.size() > 2) entry.fail("must be a number, or [min, max]");
  Interval interval{ends[0]};
  if (ends.size() == 2) interval.upper = ends[1];
  if (!(interval.lower <= interval.upper)) entry.fail("its min is above its max");
  return interval;
}

Trace read_trace(const Entry& table) {
  const auto keys = table.as<TraceKeys>();
  Trace trace = keys.type ? open_raw(keys) : open_described(keys);
  trace.period = keys.period.value_or(trace.period);
  if (!keys.period && !keys.time_column) table["period"].fill({trace.period});
  const auto samples = static_cast<std::int64_t>(trace.samples.shape().back());
  trace.format = {trace.samples.type(), static_cast<std::int64_t>(trace.samples.size()) / samples, samples,
                  keys.polarity == Polarity::Negative ? -1 : 1, read_interval(keys.clip)};
  if (keys.clip && keys.clip.as<std::vector<double>>().size() != 2)
    keys.clip.fail("must be [min, max]; either may be inf");
  if (trace.timestamps && std::cmp_not_equal(trace.timestamps->counts.size(), trace.format.records)) {
    table["timestamp"].fail(
        fmt::format("has {} values for {} records", trace.timestamps->counts.size(), trace.format.records));
  }
  return trace;
}

}  // namespace fieldwalk::signal
