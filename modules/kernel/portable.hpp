#pragma once

#include "hawk/ext.hpp"

namespace hawk::kernel {

/// Whether any of the sources, or a header from memory, uses hawk/kernel.hpp.
bool is_portable(const ResolvedRequest& request, const std::vector<SourceFile>& sources);

/// Adds the flags from hawk_plugin_portable_flags, so that every compiler gives bit-identical
/// results. If the user set a flag for the same option, it replaces the plugin's flag.
void add_portable_flags(ResolvedSettings& settings, const std::string& plugin,
                        const Strings& pairs);

/// Sets a macro, in place of any that the user defined under its name.
void set_define(ResolvedRequest& request, const std::string& name, const std::string& value);

}  // namespace hawk::kernel
