#include "frameworks/filters/convolver.hpp"

namespace fieldwalk::filters {

Convolver::Convolver(const compute::Device& device, const compute::Program& program, std::size_t group,
                     const std::vector<double>& weights, std::size_t length, std::size_t lines)
    : transform_(device, Precision::Double, length, lines),
      apply_response_(program.kernel("apply_response")),
      launch_(compute::Launch::groups(lines, group)),
      segments_(device.allocate<double>(2 * length * lines, "a long filter's segments")),
      response_(device.allocate<double>(2 * length, "a long filter's spectrum")) {
  std::vector<double> line(2 * weights.size());
  for (std::size_t k = 0; k < weights.size(); ++k) line[2 * k] = weights[k];
  segments_.zero();
  segments_.write(line);
  transform_.forward(segments_);
  response_.copy_bytes(segments_, response_.bytes(), 0, 0);
}

void Convolver::convolve() const {
  transform_.forward(segments_);
  apply_response_(launch_, segments_, response_, static_cast<std::int32_t>(response_.size() / 2));
  transform_.inverse(segments_);
}

}  // namespace fieldwalk::filters
