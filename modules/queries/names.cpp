// The public functions that name the version, the kinds of error and the origins of settings.
#include <array>

#include "hawk/context.hpp"

namespace hawk {

std::string_view version() {
  return HAWK_VERSION;
}

std::string_view to_string(ErrorKind kind) {
  constexpr std::array names = {"compile", "timeout",   "check",     "usage",  "setting",
                                "input",   "toolchain", "cancelled", "runtime"};
  return names.at(static_cast<std::size_t>(kind));
}

std::string_view to_string(Origin origin) {
  constexpr std::array names = {"call", "scope", "env", "project", "probe", "default"};
  return names.at(static_cast<std::size_t>(origin));
}

}  // namespace hawk
