#include "models/signal/search.hpp"

namespace fieldwalk::signal {

const std::vector<std::string>& flag_names() {
  static const std::vector<std::string> names{"pileup", "clipped", "baseline", "nan", "edge"};
  return names;
}

}  // namespace fieldwalk::signal
