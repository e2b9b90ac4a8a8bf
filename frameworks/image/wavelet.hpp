#pragma once

#include <optional>
#include <vector>

#include "frameworks/image/volume.hpp"

namespace fieldwalk::image {

/// The Cohen-Daubechies-Feauveau wavelets, scaled as PyWavelets' bior2.2 and bior4.4, and the unscaled 5/3
/// of JPEG 2000 that maps integers to integers.
enum class Wavelet { Cdf53, Cdf97, Integer53 };

/// A transform in place. Each level splits the smooth corner that the last one left, along every axis that
/// has more than one value, into a smooth first half and its details.
class WaveletTransform {
 public:
  /// With no `levels`, up to 4 that leave 8 values along the longest axis.
  WaveletTransform(const Volume& volume, Wavelet wavelet, std::optional<int> levels);

  void forward(Volume& volume) const;
  void inverse(Volume& volume) const;
  /// Moves the details towards zero. With no threshold each band gets noise variance / signal sd (Chang, Yu
  /// and Vetterli 2000), and the noise comes from the median of the finest details.
  void shrink(Volume& volume, std::optional<double> threshold) const;

 private:
  struct Band {
    Extent corner, box;
  };

  void transform_level(Volume& volume, const Extent& box, bool is_forward) const;
  std::vector<Band> details(std::size_t level) const;
  double mean_square(const Volume& volume, const Band& band) const;
  static double noise_of(const Volume& volume, const Band& band);

  compute::Program program_;
  std::vector<Extent> boxes_;  ///< What each level splits.
};

}  // namespace fieldwalk::image
