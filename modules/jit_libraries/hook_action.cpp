#include "modules/jit_libraries/hook_action.hpp"

#include <cstdio>

#include "hawk/config.hpp"
#include "modules/explain/explain.hpp"
#include "modules/launcher/stored_run.hpp"
#include "util/format.hpp"
#include "util/machine.hpp"

namespace hawk::jit_libraries {
namespace {

using Clock = std::chrono::steady_clock;
using launcher::Duration;
using launcher::Event;

// A program may compile thousands of kernels, and each would raise the same warning.
void warn_once(const std::string& name, const std::string& message) {
  static auto& mutex = *new std::mutex;
  static auto& raised = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (!raised.insert(name).second) return;
  std::fputs(printable("hawk: warning: " + message + "\n").c_str(), stderr);
}

}  // namespace

const Context& process_context() {
  static const auto* const context = [] {
    std::vector<Warning> warnings;
    const auto file = config::find(".", warnings);
    return new Context({.project = file ? std::optional(config::read(*file)) : std::nullopt});
  }();
  return *context;
}

void report_fault(const std::exception& fault) {
  warn_once("fault", std::string("the cache is not used: ") + fault.what());
}

HookAction::HookAction(Session& session, const RequestContext& context, Subject subject)
    : RecordAction({record_type::entry, subject.key, std::string(8, '\0')},
                   {.max_wait = context.settings().duration("timeout")}, subject.roots,
                   context.cache()),
      context_(context),
      subject_(std::move(subject)),
      session_(session) {}

void HookAction::run() {
  const auto start = Clock::now();
  InputChecker checker(context_.cache(), context_.system);
  if (!context_.actions().look_up(*this, checker)) context_.actions().get_or_compute(*this);
  if (source != Source::computation) {
    const auto spent = std::chrono::floor<Duration>(Clock::now() - start);
    event_ = {.kind = Event::hit,
              .saved = std::max(launcher::duration_of(result()) - spent, Duration())};
  }
  launcher::count_event(session_, event_);
  for (const auto& [name, message] : session_.warnings()) {
    warn_once(name, format_text("{} [{}]", message, name));
  }
}

bool HookAction::compute() {
  if (!context_.settings().is_on("compile")) {
    throw Error(ErrorKind::cancelled,
                format_text("{} would have to be built, and {} is false", subject_.label,
                            context_.settings().describe("compile")));
  }
  const auto start = Clock::now();
  if (auto refusal = compile()) {
    event_ = std::move(*refusal);
    event_.kind = Event::passed_through;
    event_.label = subject_.label;
    return false;
  }
  Record& made = result();
  made.source = subject_.label;
  made.plugin = subject_.library;
  made.stored_at = nanoseconds_since_1970();
  launcher::set_duration(made, std::chrono::floor<Duration>(Clock::now() - start));

  InputChecker checker(context_.cache(), context_.system);
  const auto is_users = [](const std::string&) { return true; };
  event_ = {
      .label = subject_.label,
      .changed = explain::explain({context_.cache(), key, subject_.label, context_.system.cwd(),
                                   roots, facts_, history_prefix(), is_users, unfit},
                                  checker)};
  return true;
}

std::string HookAction::history_prefix() const {
  return explain::history_prefix({subject_.library, subject_.label});
}

std::vector<Put> HookAction::records() {
  constexpr std::size_t compiles_per_history = 16;
  auto all = RecordAction::records();
  if (facts_.empty()) return all;
  all.push_back(explain::history_record(history_prefix(), key.digest, facts_, context_.system.cwd(),
                                        compiles_per_history));
  return all;
}

}  // namespace hawk::jit_libraries
