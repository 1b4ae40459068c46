#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// The first line of a log that tells of an error, or nothing.
std::string first_complaint(const std::string& log);

/// Keeps a tool's log. If it failed, throws an error that quotes the first complaint and, where the
/// symptom is a known one, gives the mend.
void conclude(const Host& host, const std::string& tool, const Reply& reply);

}  // namespace hawk::plugin
