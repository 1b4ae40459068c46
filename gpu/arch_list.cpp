#include "gpu/arch_list.hpp"

namespace hawk::gpu {

Strings split_arch_list(std::string_view text) {
  return split(text, ";, \t\r\n\"'[]");
}

bool is_native(std::string_view item) {
  return item == "native" || item.starts_with("native:");
}

Native resolve_native(std::string_view item, const DeviceProbe& probe) {
  Native native{probe(), ""};
  if (native.devices.empty()) {
    refuse_arch(item, "needs a visible GPU, and there is none; name the archs instead");
  }
  const auto all = native.devices;
  for (const auto& part : split(item.substr(6), ":")) {
    if (!is_digits(part)) {
      native.suffix += part;
    } else if (part.size() < 6 && std::stoul(part) < all.size()) {
      native.devices = {all[std::stoul(part)]};
    } else {
      refuse_arch(item, "names no device: the visible ones are numbered 0 to " +
                            std::to_string(all.size() - 1));
    }
  }
  return native;
}

void refuse_arch(std::string_view item, const std::string& why) {
  throw Error(ErrorKind::setting, quote(item.substr(0, 100)) + " " + why);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace hawk::gpu
