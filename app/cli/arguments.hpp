#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fieldwalk::cli {

/// In the order of image::Edge.
inline const std::vector<std::string> edge_names{"reflect", "mirror", "nearest", "wrap", "zero"};

/// The options of analyze, plot, export and filter.
struct PostArguments {
  std::string output;
  std::vector<std::string> only, names;
  std::string group = "mcmc";
  std::size_t discard = 0, thin = 1;
  std::optional<double> time;

  bool covariance = false, histograms = false, autocorrelation = false;
  bool statistics = false, structure = false, all = false, convergence = false;
  std::size_t bins = 30;
  std::optional<double> threshold;
  std::vector<double> fit;

  std::string kind, title, slice;
  std::vector<double> range;
  std::size_t record = 0;
  double dots_per_inch = 150;
  bool follow = false;

  std::string data;

  std::vector<std::pair<std::string, std::string>> steps;  ///< Options and their values, in order.
  std::string edges, type, precision;
  std::optional<int> levels;
  bool colour = false, clip = false;
};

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
  PostArguments post;
};

}  // namespace fieldwalk::cli
