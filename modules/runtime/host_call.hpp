#pragma once

#include "modules/runtime/code.hpp"

namespace hawk::runtime {

/// A function in this process.
class HostEntryPoint : public EntryPoint {
 public:
  HostEntryPoint(std::string name, NativeHandles handles)
      : name_(std::move(name)), handles_(handles) {}

  NativeHandles handles() const override { return handles_; }
  void run(const Signature& signature, Packed& packed, const Launch& how) const override;
  void run(std::span<const Argument> arguments, const Launch& how,
           const LaunchAttributes& attributes) const override;

 private:
  std::string name_;
  NativeHandles handles_;
};

}  // namespace hawk::runtime
