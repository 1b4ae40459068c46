#pragma once

#include "modules/remote/backend.hpp"
#include "util/files.hpp"

namespace hawk::remote {

/// Returns a connected, non-blocking socket. Throws Fault.
Fd connect_socket(const Options& options, const Deadline& deadline);
/// Waits for any of poll's `events`, and returns those that came. Throws Fault at the deadline.
int wait_for(const Fd& socket, int events, const Deadline& deadline);

}  // namespace hawk::remote
