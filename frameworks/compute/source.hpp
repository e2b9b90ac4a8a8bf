#pragma once

#include <concepts>
#include <set>
#include <string>
#include <string_view>

#include "frameworks/support/precision.hpp"

namespace fieldwalk::compute {

/// The text of one OpenCL program. It starts with kernels/compute/lanes.cl; Device::build adds the macros
/// HAS_FLOAT64, IS_GPU and IS_NVIDIA.
class Source {
 public:
  /// `name` labels the program in messages and emitted files. `lanes` is 1, 2, 4, 8 or 16.
  Source(std::string name, Precision precision, int lanes = 1);

  Source& define(std::string_view macro, std::string_view value);
  template <std::integral T>
  Source& define(std::string_view macro, T value) {
    return define(macro, std::to_string(+value));
  }

  /// Adds a file of kernels/, such as "mcmc/step.cl", with its `#include "..."` lines expanded. A file that
  /// holds `#pragma once` is added only the first time.
  Source& include(std::string_view path);

  /// Adds other code. The compiler's messages about it name `origin` and count its lines from 1.
  Source& append(std::string_view code, std::string_view origin = "generated");

  /// Marks the program as holding a user's code, so that failure to compile is an InputError.
  Source& append_user_code(std::string_view code, std::string_view path);

  /// Caps each work-item's registers where the compiler can be told to, so that more of them run at once.
  Source& limit_registers(int count) {
    register_limit_ = count;
    return *this;
  }

  int register_limit() const { return register_limit_; }
  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  const std::string& user_path() const { return user_path_; }
  Precision precision() const { return precision_; }
  int lanes() const { return lanes_; }

  /// A compiler's log about `compiled`, which ends with this text, with each place given by its own file and
  /// line. NVIDIA's compiler ignores #line and counts through the whole program.
  std::string with_origins(const std::string& log, const std::string& compiled) const;

 private:
  std::string name_;
  Precision precision_;
  int lanes_;
  int register_limit_ = 0;
  std::string text_;
  std::string user_path_;
  std::set<std::string, std::less<>> included_once_;
};

}  // namespace fieldwalk::compute
