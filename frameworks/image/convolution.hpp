#pragma once

#include <array>
#include <vector>

#include "frameworks/image/volume.hpp"

namespace fieldwalk::image {

/// What lies beyond an edge of a b c d, by SciPy's names: b a, c b, a a, c d or 0 0.
enum class Edge { Reflect, Mirror, Nearest, Wrap, Zero };
/// Along x, y and z.
using Edges = std::array<Edge, 3>;

/// A linear filter for volumes of one shape and precision. Construction compiles; a call only queues kernels.
class Convolution {
 public:
  static constexpr std::size_t most_weights = 1 << 20;

  /// As scipy.ndimage.convolve. The kernel may lack leading axes.
  static Convolution with_kernel(const Volume& volume, const io::Array& kernel, const Edges& edges);
  /// As scipy.ndimage.gaussian_filter, with a standard deviation in cells along x, y and z.
  static Convolution gaussian(const Volume& volume, const std::array<double, 3>& sigma, const Edges& edges);

  void operator()(Volume& volume) const;

 private:
  struct Stencil {
    Extent taps;
    std::vector<double> weights;  ///< [z, x, y]; if separable, those along y and then those along x.
    bool is_separable = false;
  };
  struct Pass {
    compute::Kernel kernel;
    compute::Launch launch;
    std::vector<compute::Memory> arguments;
  };

  void add_pass(const Volume& volume, const Extent& extent, const Stencil& stencil, const Edges& edges);

  std::vector<Pass> passes_;
};

}  // namespace fieldwalk::image
