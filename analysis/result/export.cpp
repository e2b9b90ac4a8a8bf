#include "analysis/result/export.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frameworks/io/writers.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::analysis {
namespace {

void write_table(const Table& table, const io::NewFile& file, bool is_csv) {
  is_csv ? table.write_csv(file) : table.write_npy(file);
}

void export_chain(const Contents& contents, const io::NewFile& file, bool is_csv) {
  const Chain& chain = contents.draws_for("--data chain");
  const Choice& choice = contents.choice;
  if (!is_csv) return io::write_npy(file, chain.columns(chain.expand(choice.only)));
  const std::size_t walkers = chain.layout.walkers, rows = chain.draws * walkers;
  const std::vector<std::string> names = choice.only.empty() ? chain.names() : chain.expand(choice.only);
  Table table;
  table.add("draw", rows, io::Type::Int64, [&](std::size_t row) -> double {
    const std::size_t draw = choice.discard + (row / walkers + 1) * choice.thin - 1;
    return draw;
  });
  table.add("walker", rows, io::Type::Int64, [&](std::size_t row) -> double { return row % walkers; });
  table.add(names, chain.columns(names), chain.layout.type);
  table.add({"log_prob"}, chain.log_prob);
  table.write_csv(file);
}

void export_fields(const Contents& contents, const io::NewFile& file, bool is_csv) {
  const Fields& fields = contents.fields_for("--data fields");
  const Choice& choice = contents.choice;
  const std::size_t snapshot = fields.snapshot_at(choice.time);
  const std::vector<Field> chosen = is_csv && choice.only.empty() ? fields.all : fields.named(choice.only);
  if (!is_csv) {
    if (chosen.size() != 1) contents.fail("an NPY file holds one field; choose it with --only");
    return io::write_npy(file,
                         fields.has_time && !choice.time ? chosen[0].stored : chosen[0].stored.row(snapshot));
  }
  const grid::Grid& grid = fields.grid;
  const std::size_t cells = grid.cell_count(), first = choice.time ? snapshot : 0,
                    count = snapshot + 1 - first;
  Table table;
  if (fields.has_time)
    table.add("time", count * cells, io::Type::Float64,
              [&](std::size_t row) { return fields.times[first + row / cells]; });
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    table.add(grid::axis_name(axis), count * cells, io::Type::Float64,
              [&, axis](std::size_t row) { return grid.centre(grid.cell_at(row % cells))[axis]; });
  }
  for (const Field& field : chosen) table.add({field.name}, field.stored.rows(first, count));
  table.write_csv(file);
}

void export_dataset(const Contents& contents, const std::string& path, const io::NewFile& file, bool is_csv) {
  const std::vector<std::string> known =
      contents.result ? contents.result->datasets_in("/") : std::vector<std::string>();
  if (!contents.result || !contents.result->contains(path))
    contents.fail(fmt::format("it has no dataset {}{}", path, suggestion(path.substr(1), known)));
  const io::Array values = contents.result->array(path);
  if (!is_csv) return io::write_npy(file, values);
  Table table;
  std::size_t stride = values.size();
  for (std::size_t axis = 0; values.shape().size() > 1 && axis < values.shape().size(); ++axis) {
    const std::size_t length = std::max<std::size_t>(values.shape()[axis], 1);
    stride /= length;
    table.add(fmt::format("index_{}", axis), values.size(), io::Type::Int64, [=](std::size_t row) -> double {
      const std::size_t index = row / stride % length;
      return index;
    });
  }
  table.add({path.substr(path.rfind('/') + 1)}, values);
  table.write_csv(file);
}

}  // namespace

void export_data(const Contents& contents, const std::string& data, const io::NewFile& file) {
  const std::string extension = io::extension_of(file.path());
  if (extension == ".xdmf" || extension == ".xmf") return write_xdmf(contents, file);
  if (extension != ".csv" && extension != ".npy")
    throw InputError({file.path().string()}, "export writes .csv, .npy or .xdmf");
  const bool is_csv = extension == ".csv";
  if (data.starts_with('/')) return export_dataset(contents, data, file, is_csv);
  if (data == "chain" || (data.empty() && contents.chain)) return export_chain(contents, file, is_csv);
  if (data == "fields" || (data.empty() && contents.fields)) return export_fields(contents, file, is_csv);
  std::string held = contents.chain ? "chain, " : contents.fields ? "fields, " : "";
  for (const auto& [name, table] : {std::pair{"peaks", &contents.peaks},
                                    {"spectrum", &contents.spectrum},
                                    {"series", &contents.series}}) {
    if (!table->has_value()) continue;
    const std::vector<std::string>& only = contents.choice.only;
    if (data.empty() || data == name)
      return write_table(only.empty() ? **table : (*table)->select(only), file, is_csv);
    held += fmt::format("{}, ", name);
  }
  contents.fail(fmt::format("it holds no '{}'; --data takes {}or a dataset's path", data, held));
}

}  // namespace fieldwalk::analysis
