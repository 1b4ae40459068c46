#include "core/pipeline/tool_runner.hpp"

#include "core/action/record_action.hpp"

namespace hawk::inline core::inline pipeline {

using Clock = std::chrono::steady_clock;

constexpr std::array search_variables{"PATH", "LD_LIBRARY_PATH"};

// A command whose output is remembered for as long as what it read is unchanged.
class ToolRunner::Question : public RecordAction {
 public:
  Question(const ToolRunner& asker, Digest digest, std::function<Outcome(ToolRunner&)> run)
      : RecordAction({record_type::run, std::move(digest)}, {.is_memo = true}, {},
                     asker.context_.cache()),
        asker_(asker),
        run_(std::move(run)) {}

  bool compute() override {
    // Unrecorded, because the inputs of the answer are its evidence.
    const auto context = asker_.context_.with(asker_.context_.system.unrecorded());
    ToolRunner apart(context, asker_.plugin_);
    // The limit is meant for compiles, and can be too short for any tool to start in.
    apart.time_left = std::max<Clock::duration>(asker_.time_left, std::chrono::minutes(1));
    auto outcome = run_(apart);
    status = outcome.status;
    Record& answer = record.emplace();
    answer.log = std::move(outcome.output);
    Site site = apart.site({});
    site.search_paths.clear();
    return status == 0 && record_inputs(apart.accesses, site, apart.checker(), answer).empty();
  }

  int status = 0;

 private:
  const ToolRunner& asker_;
  std::function<Outcome(ToolRunner&)> run_;
};

ToolRunner::ToolRunner(RequestContext context, const Plugin& plugin)
    : time_left(context.settings().duration("timeout")),
      context_(std::move(context)),
      plugin_(plugin) {}

const std::string& ToolRunner::work_dir() {
  if (!work_dir_) work_dir_.emplace(context_.request.temp_dir(context_.system));
  return work_dir_->path();
}

// The two search paths are not in the key. The tools that they lead to are.
Strings ToolRunner::whole_environment(const Strings& extra) const {
  auto variables = context_.request.keyed_variables(plugin_, context_.system);
  for (const auto* name : search_variables) {
    const auto value = context_.system.variable_for_tool(name);
    if (!value.empty()) variables[name] = value;
  }
  variables["LC_ALL"] = "C";
  // A cache that poses as the compiler would hide the inputs, and could answer with a stale result.
  variables["CCACHE_DISABLE"] = "1";
  for (const auto* own : {"TMPDIR", "LD_PRELOAD"}) variables.erase(own);
  for (auto& [name, value] : from_items(extra)) variables[name] = std::move(value);
  return to_items(variables);
}

Outcome ToolRunner::run(const Strings& argv, const Strings& environment, std::uint32_t flags) {
  context_.system.mark_uncacheable();
  Command command{argv, whole_environment(environment), work_dir(), true};
  command.environment.insert(command.environment.begin(), "TMPDIR=" + work_dir());

  const Span span(context_.diagnostics, "run " + name_of(argv.front()));
  RunLimits limits{Clock::now() + time_left, context_.settings().bytes("max_memory"),
                   context_.diagnostics.hooks.cancelled};
  auto outcome = delegate ? delegate(command, limits, flags) : run_here(command, limits);
  time_left = limits.deadline - Clock::now();
  accesses.add_all(std::move(outcome.accesses));
  checker_.reset();
  if ((flags & HAWK_RUN_IGNORE_STATUS) && outcome.status < 128) outcome.status = 0;
  return {outcome.status, std::move(outcome.output)};
}

Outcome ToolRunner::run_here(const Command& command, RunLimits& limits) const {
  const JobSlots::Slot slot(context_.services.job_slots, context_.request.jobs(), limits.cancelled);
  limits.deadline = Clock::now() + time_left;
  return context_.services.executor.run(command, limits);
}

Outcome ToolRunner::ask(const Strings& argv, const Strings& environment, std::uint32_t flags) {
  Sha256 key;
  key.add_field(plugin_.name).add_field(plugin_.api.version);
  key.add_field(flags & HAWK_RUN_ABOUT_MACHINE ? context_.system.boot_identity() : "");
  key.add_field(std::to_string(argv.size()));
  for (const auto& word : argv) key.add_field(word);
  for (const auto& item : whole_environment(environment)) key.add_field(item);

  Question question(*this, key.finish(),
                    [&](ToolRunner& apart) { return apart.run(argv, environment, flags); });
  ActionCache& actions = context_.actions();
  if (!actions.look_up(question, checker())) {
    actions.get_or_compute(question);
    checker_.reset();
    question.note_evidence(checker());
  }
  Record& answer = question.result();
  for (const auto& input : answer.inputs) {
    if (input.kind == AccessKind::program) programs_[input.path] = input.digest;
  }
  return {question.status, std::move(answer.log)};
}

InputChecker& ToolRunner::checker() {
  return checker_ ? *checker_ : checker_.emplace(context_.cache(), context_.system);
}

Site ToolRunner::site(Roots roots) {
  Site site{work_dir(), std::move(roots), {}, plugin_.helpers()};
  for (const auto* name : search_variables) {
    site.search_paths[name] = split(context_.system.variable_for_tool(name), ":");
  }
  return site;
}

}  // namespace hawk::inline core::inline pipeline
