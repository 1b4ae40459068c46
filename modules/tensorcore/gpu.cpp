// A real GPU as a black box.
#include "hawk/context.hpp"
#include "hawk/runtime.hpp"
#include "modules/runtime/driver.hpp"
#include "modules/runtime/function.hpp"
#include "modules/tensorcore/instructions.hpp"
#include "util/text.hpp"

namespace hawk::tensorcore {
namespace {

Device parse_device(std::string_view name) {
  const auto parts = split(lower(name), ":");
  const auto number = parts.size() == 2 ? parts[1] : "0";
  if (parts.empty() || parts.size() > 2 || !contains({"cuda", "hip"}, parts[0]) ||
      !gpu::is_digits(number) || number.size() > 6)
    throw Error(ErrorKind::usage,
                quote(name) + " is no GPU; write one such as 'cuda:0' or 'hip:0'");
  return {runtime::target_named(parts[0]), std::stoi(number)};
}

// Returns the device and its arch.
std::pair<Device, std::string> find_device(std::string_view name) {
  if (!name.empty()) {
    const Device device = parse_device(name);
    auto& driver = runtime::Driver::of(device.target);
    const auto entered = driver.enter(device.index);
    return {device, gpu::arch_name(driver.arch(device.index))};
  }
  std::string reasons;
  for (const char* first : {"cuda:0", "hip:0"}) {
    try {
      return find_device(first);
    } catch (const Error& error) {
      reasons += "\n" + (first + std::string(": ")) + error.what();
    }
  }
  throw Error(ErrorKind::toolchain,
              "there is no GPU to probe; a program or a function can be the black box" + reasons);
}

void launch(const Function& kernel, const Device& device, std::size_t threads,
            Registers& registers) {
  const auto on_host = [](std::vector<std::uint32_t>& words) {
    return Array::of(words.data(), words.size());
  };
  const DeviceBuffer a(on_host(registers.a), device), b(on_host(registers.b), device);
  const DeviceBuffer d(on_host(registers.d), device);
  kernel.launch({.grid = {static_cast<std::uint32_t>(registers.tiles)},
                 .block = {static_cast<std::uint32_t>(threads)}},
                a.array(), b.array(), d.array(), static_cast<int>(registers.steps));
  d.copy_to(on_host(registers.d));
}

}  // namespace

Unit gpu_unit(const Context& context, std::string_view device, std::string_view instruction) {
  const auto found = find_device(device);
  InstructionSet set = instruction_set(found.second, instruction);
  const bool is_cuda = found.first.target == Device::cuda;
  const Library library = load(context.build(
      {.sources = {{is_cuda ? "tensorcore_probe.cu" : "tensorcore_probe.hip", kernel_source(set)}},
       .settings = {
           {is_cuda ? "cuda.arch" : "hip.arch", set.arch},
           {"must_run_on", found.second},  // Override the GPUs that the user's project ships for.
           {is_cuda ? "cuda.emit" : "hip.emit", is_cuda ? "cubin" : "codeobject"}}}));
  // An old toolkit does not compile every instruction's kernel.
  std::erase_if(set.instructions, [names = library.names()](const Instruction& each) {
    return !contains(names, each.kernel_name());
  });
  Unit unit{found.second, set.name};
  for (const auto& each : set.instructions) unit.formats.emplace_back(each.input, each.output);
  unit.box = [=](const Tensor& a, const Tensor& b, const Tensor& c) {
    for (const Instruction& each : set.instructions) {
      if (each.input != a.format || each.output != c.format) continue;
      return run_instruction(each, a, b, c, [&](Registers& registers) {
        launch(library[each.kernel_name()], found.first, each.threads(), registers);
      });
    }
    throw Error(ErrorKind::usage, set.name + " on " + found.second + " does not multiply " +
                                      std::string(to_string(a.format)) + " to " +
                                      std::string(to_string(c.format)));
  };
  return unit;
}

}  // namespace hawk::tensorcore
