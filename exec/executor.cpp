#include "exec/executor.hpp"

#include "exec/installation.hpp"
#include "exec/process.hpp"

namespace hawk::inline exec {

Outcome LocalExecutor::run(const Command& command, const RunLimits& limits) const {
  if (!command.is_watched) return run_process(command, limits);
  Command watched = command;
  start_watch(command.work_dir, watcher_path(), watched.environment);
  FileAccesses accesses;
  accesses.add_as_it_is(command.argv.front(), AccessKind::program);
  auto outcome = run_process(watched, limits);
  collect_watch(command.work_dir, command.argv.front(), accesses);
  outcome.accesses = std::move(accesses);
  return outcome;
}

}  // namespace hawk::inline exec
