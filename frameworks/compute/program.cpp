#include "frameworks/compute/program.hpp"

#include <fmt/core.h>

#include <chrono>

#include "frameworks/compute/binary_cache.hpp"
#include "frameworks/compute/runtime.hpp"
#include "frameworks/support/error.hpp"

namespace fieldwalk::compute {
namespace {

std::string build_options(const DeviceInfo& info, const Source& source) {
  const bool is_limited = info.is_nvidia && source.register_limit() > 0;
  return "-cl-std=CL1.2 -w" +
         (is_limited ? fmt::format(" -cl-nv-maxrregcount={}", source.register_limit()) : "");
}

cl::Program compile(const Runtime& runtime, const Source& source, const std::string& text) {
  cl::Program program(runtime.context, text);
  try {
    program.build(runtime.device, build_options(runtime.info, source).c_str());
  } catch (const cl::BuildError&) {
    const std::string log =
        source.with_origins(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(runtime.device), text);
    if (source.user_path().empty()) {
      throw DeviceError(
          fmt::format("the program '{}' does not compile on {}:\n{}", source.name(), runtime.info.name, log));
    }

    throw InputError(fmt::format("{} does not compile:\n{}", source.user_path(), log));
  }
  return program;
}

std::optional<cl::Program> load(const Runtime& runtime, const CacheEntry& entry, const std::string& options) {
  const auto binary = entry.load();
  if (!binary) return {};
  try {
    cl::Program program(runtime.context, {runtime.device}, {*binary});
    program.build(runtime.device, options.c_str());
    return program;
  } catch (const cl::Error&) {
    return {};  // A driver may refuse its own binary after an update that kept the version string.
  }
}

cl::Program load_or_compile(Runtime& runtime, const Source& source, const std::string& text) {
  const DeviceInfo& info = runtime.info;
  const bool is_cached = !runtime.options.cache_folder.empty();
  const std::string options = build_options(info, source);
  const CacheEntry entry(runtime.options.cache_folder, fmt::format("{}\n{}\n{}\n{}\n{}", info.platform,
                                                                   info.name, info.driver, options, text));
  if (auto program = is_cached ? load(runtime, entry, options) : std::nullopt) {
    runtime.build_counts.from_cache += 1;
    return *program;
  }
  cl::Program program = compile(runtime, source, text);
  runtime.build_counts.compiled += 1;
  if (is_cached) entry.store(program.getInfo<CL_PROGRAM_BINARIES>().front());
  return program;
}

}  // namespace

Program Device::build(const Source& source) const {
  require(source.precision());
  const auto start = std::chrono::steady_clock::now();
  // Oclgrind cannot run the alias scopes that `restrict` leaves in inlined functions.
  const char* const workaround = info().platform == "Oclgrind" ? "#define restrict\n" : "";
  const std::string text =
      fmt::format("#define HAS_FLOAT64 {:d}\n#define IS_GPU {:d}\n#define IS_NVIDIA {:d}\n{}{}",
                  info().has_float64, info().is_gpu, info().is_nvidia, workaround, source.text());
  if (!runtime_->programs.contains(text)) {
    runtime_->programs.emplace(
        text, guarded("compiling", [&] { return load_or_compile(*runtime_, source, text); }));
  }
  runtime_->build_counts.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  Program program;
  program.handle_ = std::make_shared<Program::Handle>(
      Program::Handle{runtime_, source.precision(), text, runtime_->programs[text]});
  return program;
}

const std::string& Program::text() const { return handle_->text; }

std::vector<unsigned char> Program::binary() const {
  return guarded("compiling", [&] { return handle_->program.getInfo<CL_PROGRAM_BINARIES>().front(); });
}

Kernel Program::kernel(const std::string& name) const {
  Kernel kernel;
  kernel.handle_ = guarded(name, [&] {
    return std::make_shared<Kernel::Handle>(Kernel::Handle{handle_->runtime, handle_->precision, name,
                                                           cl::Kernel(handle_->program, name.c_str())});
  });
  return kernel;
}

void Kernel::set_bytes(unsigned index, std::size_t size, const void* value) const {
  try {
    handle_->kernel.setArg(index, size, value);
  } catch (const cl::Error& error) {
    throw_device_error(error, fmt::format("argument {} of {}", index, handle_->name));
  }
}

void Kernel::set_floating(unsigned index, double value, bool is_wide) const {
  const bool is_double =
      is_wide ? handle_->runtime->info.has_float64 : handle_->precision == Precision::Double;
  is_double ? set(index, value) : set(index, static_cast<float>(value));
}

void Kernel::enqueue(const Launch& launch) const {
  const auto& items = launch.items;
  const auto& group = launch.group;
  if (items[0] * items[1] * items[2] == 0) return;
  Runtime& runtime = *handle_->runtime;
  guarded(handle_->name, [&] {
    cl::Event event;
    runtime.compute_queue.enqueueNDRangeKernel(
        handle_->kernel, cl::NullRange, {items[0], items[1], items[2]},
        group[0] == 0 ? cl::NullRange : cl::NDRange(group[0], group[1], group[2]), nullptr,
        runtime.options.profile ? &event : nullptr);
    if (runtime.options.profile) runtime.profiler.record(handle_->name, event);
  });
}

std::size_t Kernel::largest_group() const {
  const Runtime& runtime = *handle_->runtime;
  return std::min(runtime.info.largest_group, guarded(handle_->name, [&] {
                    return handle_->kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device);
                  }));
}

}  // namespace fieldwalk::compute
