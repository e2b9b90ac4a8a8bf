#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fieldwalk::cli {

/// What the options of all commands can say.
struct Arguments {
  std::string deck;
  std::string result;
  std::vector<std::string> results;
  std::vector<std::string> assignments;
  std::string device;
  std::string emit;
  std::string example;
  std::optional<double> checkpoint_seconds;
  bool force = false;
  bool quiet = false;
  bool profile = false;
  bool json = false;
  bool measure = false;
};

}  // namespace fieldwalk::cli
