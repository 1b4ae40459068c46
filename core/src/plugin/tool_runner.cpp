#include "plugin/tool_runner.hpp"

#include "build/session.hpp"
#include "settings/parse.hpp"
#include "util/machine.hpp"

namespace hawk {

using Clock = std::chrono::steady_clock;

std::map<std::string, std::string> keyed_variables(const Setup& setup, const Plugin& plugin) {
  Strings names = setup.settings.at("pass_env").items;
  if (setup.session.options.use_environment) {
    names.insert(names.end(), plugin.environment.begin(), plugin.environment.end());
  }
  std::map<std::string, std::string> variables;
  for (const auto& name : names) {
    const auto value = setup.session.environment.for_tool(name);
    if (!value.empty()) variables[name] = value;
  }
  return variables;
}

ToolRunner::ToolRunner(const Setup& setup, const Plugin& plugin)
    : time_left(std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(setup.timeout_seconds))),
      setup_(setup),
      plugin_(plugin) {}

const std::string& ToolRunner::work_dir() {
  if (!work_dir_) work_dir_.emplace(setup_.temp_dir());
  return work_dir_->path();
}

// The two search paths are not keyed: what they lead to is, as the toolchain's identity.
Strings ToolRunner::environment(const Strings& extra) const {
  auto variables = keyed_variables(setup_, plugin_);
  for (const auto* name : {"PATH", "LD_LIBRARY_PATH"}) {
    const auto value = setup_.session.environment.for_tool(name);
    if (!value.empty()) variables[name] = value;
  }
  variables["LC_ALL"] = "C";
  // A cache that poses as the compiler would hide the inputs, and could answer with a stale result.
  variables["CCACHE_DISABLE"] = "1";
  for (const auto* own : {"TMPDIR", "LD_PRELOAD"}) variables.erase(own);
  for (const auto& item : extra) {
    const auto equals = item.find('=');
    variables[item.substr(0, equals)] = item.substr(equals + 1);
  }
  Strings items;
  for (const auto& [name, value] : variables) items.push_back(join({name, value}, "="));
  return items;
}

Outcome ToolRunner::run(const Strings& argv, const Strings& extra_environment,
                        std::uint32_t flags) {
  Ledger::spoil();
  const auto& dir = work_dir();
  Command command{argv, start_watch(dir, watcher_path()), dir};
  command.environment.push_back("TMPDIR=" + dir);
  for (auto& item : environment(extra_environment)) command.environment.push_back(std::move(item));
  seen_.add_as_it_is(argv.front(), Use::program);

  const auto& cancelled = setup_.session.hooks.cancelled;
  const JobSlots::Slot slot(setup_.session.lasting().job_slots, setup_.jobs(), cancelled);
  const Span span(setup_.session, "run " + name_of(argv.front()));
  const auto deadline = Clock::now() + time_left;
  const auto memory = parse_size(setup_.settings.text("max_memory")).value_or(0);
  auto outcome = run_process(command, {deadline, memory, cancelled});
  time_left = deadline - Clock::now();
  collect_watch(dir, seen_);
  files_.reset();
  if ((flags & HAWK_RUN_IGNORE_STATUS) && outcome.status < 128) outcome.status = 0;
  return outcome;
}

Outcome ToolRunner::ask(const Strings& argv, const Strings& extra_environment,
                        std::uint32_t flags) {
  Sha256 question;
  question.add_field(plugin_.name).add_field(plugin_.api.version);
  question.add_field(flags & HAWK_RUN_ABOUT_MACHINE ? boot_identity() : "")
      .add_field(std::to_string(argv.size()));
  for (const auto& word : argv) question.add_field(word);
  for (const auto& item : environment(extra_environment)) question.add_field(item);
  const auto key = record_type::run + question.finish();

  Cache& cache = setup_.cache();
  const auto stored = cache.recall(key);
  auto answer = stored ? decode(*stored) : std::nullopt;
  if (!answer || !is_current(*answer, {}, files())) {
    ToolRunner apart(setup_, plugin_);
    // The limit is meant for compiles, and can be too short for any tool to start in.
    apart.time_left = std::max<Clock::duration>(time_left, std::chrono::minutes(1));
    auto outcome = apart.run(argv, extra_environment, flags);
    if (outcome.status != 0) return outcome;

    answer.emplace().log = std::move(outcome.output);
    Site site = apart.site({});
    site.search_path.clear();
    files_.reset();
    if (record_inputs(apart.seen_, site, files(), *answer).empty()) {
      cache.remember(key, encode(*answer));
    }
  }
  for (const auto& input : answer->inputs) {
    if (input.use == Use::program) programs_[input.path] = input.digest;
  }
  return {0, std::move(answer->log)};
}

FileView& ToolRunner::files() {
  return files_ ? *files_ : files_.emplace(setup_.cache());
}

Site ToolRunner::site(Roots roots) {
  return {work_dir(), std::move(roots), split(setup_.session.environment.for_tool("PATH"), ":"),
          plugin_.helpers(), watcher_path()};
}

}  // namespace hawk
