#include <algorithm>
#include <mutex>

#include "gpu/read/interface.hpp"
#include "gpu/read/scan.hpp"
#include "gpu/run/judge.hpp"
#include "modules/runtime/gpu_launch.hpp"

namespace hawk::runtime {
namespace {

class GpuCode : public Code {
 public:
  GpuCode(std::string title, const Entry& entry)
      : title_(std::move(title)), fatbins_{gpu::unpack(entry.binary)} {
    std::erase_if(fatbins_.front().images, [](const auto& image) { return image.code.empty(); });
    if (images().empty())
      throw Error(ErrorKind::input, "it holds only code that has yet to be linked");
  }

  std::string_view image() const override { return images().front().code; }

  const EntryPoint& find(const Kernel& kernel, const Device& device) override {
    Driver& driver = Driver::of(device.target);
    const auto entered = driver.enter(device.index);
    const std::lock_guard lock(mutex_);
    Module& module = module_in(entered.context, device);
    if (const auto known = module.entry_points.find(kernel.symbol);
        known != module.entry_points.end()) {
      return known->second;
    }
    // The driver may load a function's code only when it is first looked up.
    const RelaxedCapture relaxed(driver);
    const NativeHandles handles{module.handle, driver.function(module.handle, kernel.symbol)};
    return module.entry_points
        .try_emplace(kernel.symbol, kernel.name, device, handles,
                     gpu::parameter_sizes(*module.code, kernel.symbol))
        .first->second;
  }

  Memory find(const gpu::Variable& variable, const Device& device) override {
    Driver& driver = Driver::of(device.target);
    const auto entered = driver.enter(device.index);
    const std::lock_guard lock(mutex_);
    const RelaxedCapture relaxed(driver);
    return driver.variable(module_in(entered.context, device).handle, variable.symbol);
  }

 private:
  struct Module {
    const std::string* code;
    void* handle;
    std::map<std::string, GpuEntryPoint> entry_points{};
  };

  const std::vector<gpu::Image>& images() const { return fatbins_.front().images; }

  Module& module_in(std::uint64_t context, const Device& device) {
    if (const auto found = modules_.find(context); found != modules_.end()) return found->second;
    Driver& driver = Driver::of(device.target);
    const std::string& code = choose_image(driver, device);
    const RelaxedCapture relaxed(driver);
    return modules_.try_emplace(context, &code, driver.load_module(code)).first->second;
  }

  const std::string& choose_image(Driver& driver, const Device& device) const {
    const auto arch = driver.arch(device.index);
    const auto verdict = gpu::judge(fatbins_, arch, driver.version());
    for (const auto& image : images()) {
      if (gpu::arch_name(image.arch) == verdict.image) return image.code;
    }
    const auto hint =
        "; add " + verdict.add + " to " + gpu::target_of(arch) + ".arch and build it again";
    throw Error(ErrorKind::check, title_ + " does not run on " + to_string(device) + " (" +
                                      driver.name(device.index) + ", " + gpu::arch_name(arch) +
                                      "): " + verdict.reason + (verdict.add.empty() ? "" : hint));
  }

  const std::string title_;
  std::vector<gpu::Fatbin> fatbins_;
  std::mutex mutex_;
  std::map<std::uint64_t, Module> modules_;  // The key identifies the GPU context.
};

}  // namespace

std::unique_ptr<Code> gpu_code(std::string title, const Entry& entry) {
  return std::make_unique<GpuCode>(std::move(title), entry);
}

}  // namespace hawk::runtime
