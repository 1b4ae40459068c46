#include "modules/runtime/function.hpp"

#include <algorithm>

#include "modules/runtime/driver.hpp"
#include "modules/runtime/layout.hpp"

namespace hawk {
namespace {

using runtime::Form;

[[noreturn]] void refuse_call(const Function::State& function, const std::string& why) {
  throw Error(ErrorKind::usage, function.name + ": " + why);
}

Strings targets_of(const Function::State& function) {
  Strings targets;
  for (const Form& form : function.forms) add_unique(targets, runtime::target_name(form.target));
  return targets;
}

Device choose_device(const Function::State& function, std::span<const Argument> arguments,
                     const Launch& how) {
  if (how.device) return *how.device;
  const Device device = runtime::device_of(arguments);
  if (device.target != Device::host || how.grid.x == 0) return device;
  auto gpus = targets_of(function);
  std::erase(gpus, "host");
  if (gpus.size() > 1)
    refuse_call(function, "no array is on a GPU, so say which device it is to run on");
  if (gpus.empty()) return device;
  const auto target = runtime::target_named(gpus.front());
  return {target, runtime::Driver::of(target).current_device()};
}

const Form& choose_form(const Function::State& function, const Device& device,
                        std::span<const Argument> arguments) {
  const Form* best = nullptr;
  std::size_t best_fit = 0;
  for (const Form& form : function.forms) {
    if (form.target != device.target) continue;
    const auto fit = form.signature ? runtime::fit_of(*form.signature, arguments) : 0;
    if (best && fit <= best_fit) continue;
    best = &form;
    best_fit = fit;
  }
  if (!best) {
    refuse_call(function, "it is called on " + to_string(device) + ", but was built only for " +
                              join(targets_of(function), " and "));
  }
  if (!best->code) refuse_call(function, best->why_unloadable);
  return *best;
}

void check_plain(const Function::State& function, std::span<const Argument> arguments,
                 const Device& device) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Array* array = runtime::array_in(arguments[i]);
    std::string why = array ? runtime::why_unusable(*array, device) : "";
    if (!array && !std::get<Bytes>(arguments[i]).is_typed) {
      why =
          "is a Python number, and the binary does not say which C type it must become; pass "
          "the like of numpy.int32(n) or ctypes.c_float(x)";
    }
    if (runtime::samples_in(arguments[i]))
      refuse_call(function, "only a portable kernel takes `samples`");
    if (!why.empty()) refuse_call(function, "argument " + std::to_string(i + 1) + " " + why);
  }
}

}  // namespace

Device runtime::device_of(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    const Array* array = array_in(argument);
    if (array && array->device.target != Device::host) return array->device;
  }
  return {};
}

void Function::call(std::span<const Argument> arguments, const Launch& how) const {
  const Device device = choose_device(*state_, arguments, how);
  const Form& form = choose_form(*state_, device, arguments);
  const LaunchAttributes& attributes = state_->attributes;
  const bool has_shape = how.grid.x || how.block.x || how.cluster.x || how.shared_bytes ||
                         attributes.cooperative || attributes.pdl;
  if (has_shape && (form.signature || device.target == Device::host)) {
    refuse_call(*state_,
                std::string(form.signature ? "a portable kernel" : "a host function") +
                    " takes no grid, block, cluster or shared memory, nor cooperative or pdl");
  }
  if (form.signature) {
    runtime::Packed packed(*form.signature, arguments, device);
    return form.code->find(form.kernel, device).run(*form.signature, packed, how);
  }
  check_plain(*state_, arguments, device);
  form.code->find(form.kernel, device).run(arguments, how, attributes);
}

Function Function::with(const LaunchAttributes& attributes) const {
  return Function(std::make_shared<State>(state_->name, state_->forms, attributes));
}

NativeHandles Function::native(const Device& device) const {
  const Form& form = choose_form(*state_, device, {});
  if (std::ranges::count(state_->forms, device.target, &Form::target) > 1) {
    refuse_call(*state_, "it has an entry point for each dtype; ask the library for one, such as " +
                             quote(form.kernel.symbol));
  }
  return form.code->find(form.kernel, device).handles();
}

const std::string& Function::name() const {
  return state_->name;
}

std::vector<std::string> Function::parameters() const {
  Strings names;
  if (const auto& signature = state_->forms.front().signature) {
    for (const auto& parameter : signature->parameters) names.push_back(parameter.name);
  }
  return names;
}

}  // namespace hawk
