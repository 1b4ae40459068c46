#include "exec/executor.hpp"

#include "exec/installation.hpp"
#include "exec/process.hpp"

namespace hawk::inline exec {

Outcome LocalExecutor::run(const Command& command, const RunLimits& limits) const {
  if (!command.is_watched) return run_process(command, limits);
  Command watched{command.argv, start_watch(command.cwd, watcher_path()), command.cwd};
  watched.environment.insert(watched.environment.end(), command.environment.begin(),
                             command.environment.end());
  FileAccesses accesses;
  accesses.add_as_it_is(command.argv.front(), AccessKind::program);
  auto outcome = run_process(watched, limits);
  collect_watch(command.cwd, command.argv.front(), accesses);
  outcome.accesses = std::move(accesses);
  return outcome;
}

}  // namespace hawk::inline exec
