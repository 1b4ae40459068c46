#pragma once

#include <mutex>

#include "modules/runtime/code.hpp"
#include "modules/runtime/driver.hpp"

namespace hawk::runtime {

/// A kernel in one GPU context. It checks launch limits itself, because a driver reports only
/// "invalid argument".
class GpuEntryPoint : public EntryPoint {
 public:
  /// The caller must have made the device current with Driver::enter.
  GpuEntryPoint(std::string name, const Device& device, NativeHandles handles,
                std::optional<gpu::ParameterSizes> parameters);

  NativeHandles handles() const override { return handles_; }
  void run(const Signature& signature, Packed& packed, const Launch& how) const override;
  void run(std::span<const Argument> arguments, const Launch& how,
           const LaunchAttributes& attributes) const override;

 private:
  [[noreturn]] void refuse(const std::string& why) const;
  void check_sizes(std::span<const Argument> arguments) const;
  void check_grid(const Launch& how) const;
  void require_sm_90(const std::string& what_needs) const;
  void check_cluster(const Launch& how) const;
  void allow_shared_bytes(std::size_t bytes) const;
  void launch(const Launch& how, const LaunchAttributes& attributes, void** arguments) const;

  const std::string name_;
  const Device device_;
  Driver& driver_;
  const NativeHandles handles_;
  const std::optional<gpu::ParameterSizes> parameters_;
  const gpu::Arch arch_;
  const std::uint64_t most_threads_;
  mutable std::mutex mutex_;
  mutable std::size_t allowed_shared_bytes_ = 0;
};

}  // namespace hawk::runtime
