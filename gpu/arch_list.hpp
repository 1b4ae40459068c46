// What the arch grammars of both vendors share.
#pragma once

#include <functional>
#include <string>

#include "hawk/error.hpp"
#include "util/text.hpp"

namespace hawk::gpu {

/// Returns the arch of each visible device, in order. It is called only for `native`.
using DeviceProbe = std::function<Strings()>;

/// The items of a list. People separate them with semicolons, commas and white space, and paste
/// quotes and brackets along with them.
Strings split_arch_list(std::string_view text);

/// What `native[:INDEX][:SUFFIX]` asks for.
struct Native {
  Strings devices;
  std::string suffix;
};
bool is_native(std::string_view item);
/// Throws a setting error if there is no such device.
Native resolve_native(std::string_view item, const DeviceProbe& probe);

/// Throws a setting error that says `item` is wrong, and why.
[[noreturn]] void refuse_arch(std::string_view item, const std::string& why);

bool is_digits(std::string_view text);

}  // namespace hawk::gpu
