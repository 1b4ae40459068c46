// The command `hawk worker`.
#pragma once

#include "hawk/context.hpp"

namespace hawk::cluster {

/// Answers the jobs on standard input until that ends. Throws an input error.
void serve_streams(const Context& context, const BuildOptions& hooks);
/// Answers the job in one file with another file. An empty job gets only the greeting.
void serve_file(const Context& context, const BuildOptions& hooks, const std::string& job_file,
                const std::string& result_file);

}  // namespace hawk::cluster
