#include "frameworks/fft/line_transform.hpp"

#include <fmt/core.h>

#define VKFFT_BACKEND 3
#define CL_TARGET_OPENCL_VERSION 120
#include <vkFFT.h>

namespace fieldwalk::fft {

/// VkFFT keeps pointers to the handles and the size.
struct LineTransform::Application {
  explicit Application(const compute::Device& owner)
      : device(owner),
        id(static_cast<cl_device_id>(owner.native().device)),
        context(static_cast<cl_context>(owner.native().context)),
        queue(static_cast<cl_command_queue>(owner.native().queue)) {}
  Application(const Application&) = delete;
  Application& operator=(const Application&) = delete;
  ~Application() { deleteVkFFT(&plan); }

  compute::Device device;
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer = nullptr;
  uint64_t bytes = 0;
  VkFFTApplication plan = {};
};

LineTransform::LineTransform(const compute::Device& device, Precision precision, std::size_t length,
                             std::size_t lines)
    : application_(std::make_shared<Application>(device)) {
  application_->bytes = 2 * length * lines * bytes_per_real(precision);
  VkFFTConfiguration configuration = {};
  configuration.FFTdim = 1;
  configuration.size[0] = length;
  configuration.numberBatches = lines;
  configuration.doublePrecision = precision == Precision::Double ? 1 : 0;
  configuration.useLUT = 1;
  configuration.device = &application_->id;
  configuration.context = &application_->context;
  configuration.bufferSize = &application_->bytes;
  if (const VkFFTResult result = initializeVkFFT(&application_->plan, configuration);
      result != VKFFT_SUCCESS) {
    application_->plan = {};  // VkFFT has freed it
    throw compute::DeviceError(
        fmt::format("VkFFT cannot transform {} lines of length {} on this device (its error {}); choose a "
                    "length whose prime factors are small",
                    lines, length, static_cast<int>(result)));
  }
}

void LineTransform::queue(const compute::Memory& buffer, int sign) const {
  application_->buffer = static_cast<cl_mem>(buffer.native());
  VkFFTLaunchParams launch = {};
  launch.commandQueue = &application_->queue;
  launch.buffer = &application_->buffer;
  if (const VkFFTResult result = VkFFTAppend(&application_->plan, sign, &launch); result != VKFFT_SUCCESS) {
    throw compute::DeviceError(
        fmt::format("a transform failed (VkFFT's error {})", static_cast<int>(result)));
  }
}

}  // namespace fieldwalk::fft
