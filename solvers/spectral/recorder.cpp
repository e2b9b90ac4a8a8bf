#include "solvers/spectral/recorder.hpp"

#include "outputs/vtk/image.hpp"

namespace fieldwalk::spectral {

Recorder::Recorder(outputs::ResultFile& result, const phase_field::Model& model,
                   const compute::Device& device, Precision precision, std::size_t snapshots)
    : result_(result),
      device_(device),
      staging_(device.allocate_pinned(model.field_names.size() * model.system.grid.cell_count() *
                                      bytes_per_real(precision))),
      type_(precision == Precision::Double ? io::Type::Float64 : io::Type::Float32),
      times_(result.stream("/time", io::Type::Float64)),
      row_width_(2 + model.probes.size() + model.events.size() + model.integral_names.size()) {
  for (const std::string& name : model.field_names) {
    fields_.push_back(result.stream("/fields/" + name, type_, model.system.grid.shape(), snapshots));
  }
  outputs::declare_vtk_series(result, model.system.grid, model.field_names, times_);
  const std::array<bool, 3>& walls = model.system.no_flux;
  result.attribute("/fields", "periodic", std::vector<std::int64_t>{!walls[0], !walls[1], !walls[2]});

  const auto add_series = [&](std::size_t column, const std::string& name) {
    series_.emplace_back(column, result.stream("/series/" + name, io::Type::Float64));
  };
  add_series(0, "time");
  if (model.system.free_energy) add_series(1, "free_energy");
  for (std::size_t p = 0; p < model.probes.size(); ++p) add_series(2 + p, "probes/" + model.probes[p].name);
  for (std::size_t i = 0; i < model.integral_names.size(); ++i) {
    add_series(row_width_ - model.integral_names.size() + i, "integrals/" + model.integral_names[i]);
  }
}

void Recorder::wait() const {
  if (last_snapshot_.valid()) last_snapshot_.get();
}

void Recorder::add_snapshot(Pipeline& pipeline, double time) {
  wait();
  pipeline.store();
  const compute::Event arrived =
      device_.start_download(pipeline.cells(), staging_.bytes(), 0, device_.mark());
  last_snapshot_ = result_.in_background([arrived, time, staging = staging_, type = type_, fields = fields_,
                                          times = times_] {
    arrived.wait();
    const std::size_t bytes = staging.bytes().size() / fields.size();
    for (std::size_t f = 0; f < fields.size(); ++f) {
      fields[f].write(fields[f].size(), type, staging.bytes().data() + f * bytes, bytes / io::size_of(type));
    }
    times.append(std::array{time});
  });
}

void Recorder::add_rows(std::vector<double> rows) {
  if (rows.empty()) return;
  result_.in_background([rows = std::move(rows), series = series_, width = row_width_] {
    std::vector<double> values(rows.size() / width);
    for (const auto& [column, dataset] : series) {
      for (std::size_t row = 0; row < values.size(); ++row) values[row] = rows[row * width + column];
      dataset.append(values);
    }
  });
}

}  // namespace fieldwalk::spectral
