#pragma once

#include "plugins/common/host.hpp"

namespace hawk::plugin {

/// Returns the first line of a log that reports an error, or "" if there is none.
std::string first_complaint(const std::string& log);

/// Passes a tool's log to the host. If the tool failed, throws an error that quotes the first error
/// line, with a remedy if the symptom is a known one.
void conclude(const Host& host, const std::string& tool, const Reply& reply);

}  // namespace hawk::plugin
