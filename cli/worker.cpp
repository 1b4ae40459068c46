#include "modules/cluster/worker.hpp"

#include "cli/commands.hpp"
#include "cli/terminal.hpp"

namespace hawk::cli {

void run_worker(const Invocation& invocation) {
  const Strings& files = invocation.options.inputs;
  if (files.empty()) {
    cluster::serve_streams(invocation.context, terminal_hooks());
  } else {
    cluster::serve_file(invocation.context, terminal_hooks(), files.at(0), files.at(1));
  }
  finish_terminal();
}

}  // namespace hawk::cli
