#include "modules/bundle/entry_json.hpp"

namespace hawk {

Json describe_kernel(const Kernel& kernel) {
  Json item = {{"name", kernel.name}, {"symbol", kernel.symbol}, {"arch", kernel.arch}};
  if (kernel.registers) item["registers"] = *kernel.registers;
  if (kernel.shared_bytes) item["shared_bytes"] = *kernel.shared_bytes;
  if (kernel.spill_bytes) item["spill_bytes"] = *kernel.spill_bytes;
  return item;
}

Json describe_entry(const Entry& entry) {
  auto kernels = Json::array();
  for (const auto& kernel : entry.kernels) kernels.push_back(describe_kernel(kernel));
  return {{"key", entry.key},       {"plugin", entry.plugin},       {"toolchain", entry.toolchain},
          {"emit", entry.emit},     {"opt_level", entry.opt_level}, {"ignored", entry.ignored},
          {"images", entry.images}, {"details", entry.details},     {"kernels", kernels}};
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace hawk
