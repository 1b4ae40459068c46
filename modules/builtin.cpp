// The modules that are built into hawk. This is the only place that names them all.
#include <array>

#include "hawk/ext.hpp"

namespace hawk {

// Each is defined in its module's own folder.
// clang-format off
namespace bundle { extern const Module module; }
namespace checks { extern const Module module; }
namespace cluster { extern const Module module; }
namespace explain { extern const Module module; }
namespace fastpath { extern const Module module; }
namespace flags { extern const Module module; }
namespace frontend { extern const Module module; }
namespace kernel { extern const Module module; }
namespace launcher { extern const Module module; }
namespace old_plugins { extern const Module module; }
namespace pch { extern const Module module; }
namespace remote { extern const Module module; }
namespace tensorcore { extern const Module module; }
namespace tuning { extern const Module module; }
// clang-format on

namespace {

// Shared project files ignore warnings by name. So these names must be known even without the
// plugins and the hawk.toml reader that raise them.
constexpr Module other_warnings{
    .warnings = "arch-lowered arch-raised arch-skipped no-ptx-fallback project-untrusted"};

// Hooks run in this order. The tuner defines its macros before the kernel module prints them.
// The cluster module takes a compile before those that would help with it on this machine.
constexpr std::array all = {
    &checks::module,      &tensorcore::module, &tuning::module,   &kernel::module,
    &old_plugins::module, &bundle::module,     &remote::module,   &cluster::module,
    &explain::module,     &pch::module,        &fastpath::module, &frontend::module,
    &launcher::module,    &flags::module,      &other_warnings,
};

}  // namespace

std::span<const Module* const> pipeline::modules() {
  return all;
}

}  // namespace hawk
