// Keeps the binaries of hawk's own plugins from ABI 1.0 giving the same results. They could not yet
// declare their flags for portable kernels. No other plugin belongs here.
#include "hawk/ext.hpp"
#include "modules/kernel/portable.hpp"

namespace hawk::old_plugins {
namespace {

Strings portable_flags_of(std::string_view plugin) {
  if (plugin == "nvcc" || plugin == "nvrtc") return {"--fmad=false", "fmad"};
  if (plugin == "hipcc") return {"-ffp-contract=off", "fp-contract"};
  if (plugin != "host_gcc") return {};
  return {"-ffp-contract=off", "fp-contract",        "-fno-math-errno",
          "math-errno",        "-fno-trapping-math", "trapping-math"};
}

void add_missing_flags(const MutableRequest& request) {
  for (const Plugin& plugin : request.resolved.plugins.plugins) {
    if (!plugin.portable_flags.empty()) continue;
    const Strings flags = portable_flags_of(plugin.name);
    if (!flags.empty() && kernel::is_portable(request.resolved, request.sources)) {
      kernel::add_portable_flags(request.resolved.settings, plugin.name, flags);
    }
  }
}

}  // namespace

extern constexpr Module module{.rewrite_request = add_missing_flags};

}  // namespace hawk::old_plugins
