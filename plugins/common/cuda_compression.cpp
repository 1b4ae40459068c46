#include "plugins/common/cuda_compression.hpp"

#include "plugins/common/cuda_packages.hpp"
#include "plugins/common/flags.hpp"

namespace hawk::plugin::cuda {
namespace {

struct CompressionFlags {
  explicit CompressionFlags(Strings flags) {
    for (const auto* name : {"Xfatbin", "fatbin-options"}) {
      flags += split(join(values_of(flags, name), ","), ", ");
    }
    const auto has = [&](const std::string& name) {
      return contains(flags, "-" + name) || contains(flags, "--" + name);
    };
    const auto modes = values_of(flags, "compress-mode"), switches = values_of(flags, "compress");
    if (has("compress-all") || contains(switches, "true")) mode = "default";
    if (!modes.empty()) mode = modes.back();
    if (has("no-compress") || contains(switches, "false")) mode = "none";
    covers_cubins = has("compress-all") || mode == "size" || has("G") || has("device-debug");
  }

  std::string mode;  // It is empty if no flag speaks of compression.
  bool covers_cubins = false;
};

}  // namespace

Strings compression_flags(const Host& host, const Strings& flags) {
  const auto mode = host.text(compress_setting.name), own = CompressionFlags(flags).mode;
  if (mode.empty() || (!own.empty() && own != "default")) return {};
  if (mode == "none") return own.empty() ? Strings{"-no-compress"} : Strings();
  // Before CUDA 12.8 there is no --compress-mode, and the only mode is this one.
  if (mode == "speed" && cuda_version(host) < 128) return {"-Xfatbin=-compress-all"};
  return {"-Xfatbin=-compress-all", "-compress-mode=" + mode};
}

gpu::FatbinMode compression_of(const Host& host, Strings flags, const gpu::CudaArch& image) {
  using enum gpu::FatbinMode;
  const CompressionFlags asked(flags += compression_flags(host, flags));
  if (image.form != gpu::CudaArch::Form::ptx && !asked.covers_cubins) return none;
  if (asked.mode == "default") return cuda_version(host) < 130 ? speed : balance;
  if (asked.mode == "speed") return speed;
  if (asked.mode == "balance") return balance;
  return asked.mode == "size" ? size : none;
}

}  // namespace hawk::plugin::cuda
