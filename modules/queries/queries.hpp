#pragma once

#include "hawk/ext.hpp"

namespace hawk {

/// Returns a target's archs in canonical form. A non-empty `text` overrides the arch setting.
Strings read_archs(Session& session, const std::string& target, const std::string& text,
                   Evidence* evidence = nullptr);

/// What `Setting::type` calls the type.
std::string_view type_name(SettingType type);

}  // namespace hawk
