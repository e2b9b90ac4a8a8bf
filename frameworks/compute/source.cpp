#include "frameworks/compute/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "kernels/embedded.hpp"

namespace fieldwalk::compute {

Source::Source(std::string name, Precision precision, int lanes)
    : name_(std::move(name)), precision_(precision), lanes_(lanes) {
  define("REAL_BYTES", bytes_per_real(precision));
  define("LANES", lanes);
  include("compute/lanes.cl");
}

Source& Source::define(std::string_view macro, std::string_view value) {
  text_ += fmt::format("#define {} {}\n", macro, value);
  return *this;
}

Source& Source::include(std::string_view path) {
  if (included_once_.contains(path)) return *this;
  const auto files = kernel_files();
  const auto file = std::ranges::find(files, path, &EmbeddedFile::name);
  if (file == files.end()) throw std::logic_error(fmt::format("there is no file kernels/{}", path));

  constexpr std::string_view directive = "#include \"";
  std::istringstream lines{std::string(file->text)};
  text_ += fmt::format("#line 1 \"{}\"\n", path);
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    if (line.starts_with(directive)) {
      include(line.substr(directive.size(), line.rfind('"') - directive.size()));
      line = fmt::format("#line {} \"{}\"", number + 1, path);
    } else if (line == "#pragma once") {
      included_once_.emplace(path);
      line.clear();
    }
    text_ += line + '\n';
  }
  return *this;
}

Source& Source::append(std::string_view code, std::string_view origin) {
  text_ += fmt::format("#line 1 \"{}\"\n{}\n\n", origin, code);
  return *this;
}

Source& Source::append_user_code(std::string_view code, std::string_view path) {
  // The path stays out of the text: it could hold quotes, and moving a model must not recompile it.
  user_path_ = path;
  return append(code, user_origin);
}

}  // namespace fieldwalk::compute
