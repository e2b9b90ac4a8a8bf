#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "frameworks/support/error.hpp"

namespace fieldwalk::formula {

/// A formula as the user wrote it, and where.
struct Text {
  /// From byte `offset` on, the code stands unchanged in its file, starting at `where`.
  struct Anchor {
    std::size_t offset = 0;
    Location where;
  };

  std::string code;
  std::vector<Anchor> anchors;  ///< In order of offset; an escape in the file needs a new one after it.

  /// The place of a byte of the code.
  Location at(std::size_t offset = 0) const;
};

}  // namespace fieldwalk::formula
