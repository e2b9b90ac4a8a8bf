#pragma once

#include <span>
#include <string_view>

namespace fieldwalk {

/// A text file compiled into the program by `fieldwalk_embed`.
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// Every .cl file below kernels/, named like "mcmc/step.cl".
std::span<const EmbeddedFile> kernel_files();

}  // namespace fieldwalk
