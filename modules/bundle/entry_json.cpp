#include "modules/bundle/entry_json.hpp"

namespace hawk {

Json describe_kernels(const std::vector<Kernel>& kernels) {
  auto list = Json::array();
  for (const auto& kernel : kernels) {
    Json item = {{"name", kernel.name}, {"symbol", kernel.symbol}, {"arch", kernel.arch}};
    if (kernel.registers) item["registers"] = *kernel.registers;
    if (kernel.shared_bytes) item["shared_bytes"] = *kernel.shared_bytes;
    if (kernel.spill_bytes) item["spill_bytes"] = *kernel.spill_bytes;
    list.push_back(std::move(item));
  }
  return list;
}

Json describe_entry(const Entry& entry) {
  return {{"key", entry.key},
          {"plugin", entry.plugin},
          {"toolchain", entry.toolchain},
          {"emit", entry.emit},
          {"opt_level", entry.opt_level},
          {"ignored", entry.ignored},
          {"images", entry.images},
          {"details", entry.details},
          {"kernels", describe_kernels(entry.kernels)}};
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace hawk
