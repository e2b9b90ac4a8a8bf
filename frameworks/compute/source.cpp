#include "frameworks/compute/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <iomanip>
#include <sstream>
#include <stdexcept>

#include "kernels/embedded.hpp"

namespace fieldwalk::compute {
namespace {

constexpr std::string_view user_origin = "user_model.cl";

/// "file:line" for a line of a program, by its #line directives.
std::string origin_of_line(const std::string& program, long wanted) {
  std::istringstream lines(program);
  std::string file;
  long number = 1;
  for (std::string line; wanted > 1 && std::getline(lines, line); --wanted) {
    ++number;
    if (line.starts_with("#line ")) std::istringstream(line.substr(6)) >> number >> std::quoted(file);
  }
  return fmt::format("{}:{}", file, number);
}

}  // namespace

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

std::string Source::with_origins(const std::string& log, const std::string& compiled) const {
  constexpr std::string_view whole_program = "<kernel>:";
  std::istringstream lines(log);
  std::string placed;
  for (std::string line; std::getline(lines, line); placed += line + '\n') {
    if (!line.starts_with(whole_program)) continue;
    char* rest = nullptr;
    const long number = std::strtol(line.c_str() + whole_program.size(), &rest, 10);
    line = origin_of_line(compiled, number) + rest;
  }
  return boost::replace_all_copy(placed, user_origin, user_path_);
}

}  // namespace fieldwalk::compute
