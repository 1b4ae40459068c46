#include "modules/launcher/launcher.hpp"

#include "exec/watcher/protocol.h"
#include "modules/fastpath/self_check.hpp"
#include "modules/launcher/command_action.hpp"
#include "modules/launcher/movable.hpp"
#include "modules/launcher/run_outputs.hpp"
#include "modules/launcher/shortcut.hpp"

namespace hawk::launcher {
namespace {

using Clock = std::chrono::steady_clock;

// A build may put hawk before a compiler that no plugin knows. But a mistyped command of hawk's own
// must not start the program of that name.
bool looks_like_compile(const Strings& argv, const SystemView& system) {
  return (holds(argv.front(), "/") || contains(argv, "-c") || contains(argv, "-o")) &&
         !system.find_program(argv.front()).empty();
}

std::string require_compiler(const std::string& program, const SystemView& system) {
  auto path = find_compiler(program, system);
  if (!path.empty()) return path;
  throw Error(ErrorKind::toolchain,
              holds(program, "/") && system.find_program(program).empty()
                  ? quote(program) + " is not a program that can be run"
                  : "there is no " + quote(name_of(program)) + " on PATH, other than a cache's");
}

Launched replay(const Record& entry, const Folders& folders, Clock::time_point start) {
  restore_files(entry.blobs, folders);
  const auto saved = duration_of(entry) - std::chrono::floor<Duration>(Clock::now() - start);
  return {.event = {.kind = Event::hit, .saved = std::max(saved, Duration())},
          .out = stdout_of(entry.blobs, folders.movable),
          .err = stderr_of(entry.blobs, folders.movable)};
}

// Whatever goes wrong here, the long way reports it or does without.
std::optional<Launched> replay_shortcut(Session& session, const Strings& argv) try {
  const auto start = Clock::now();
  const auto found = take_shortcut(session, argv);
  if (!found) return std::nullopt;
  return replay(found->entry, {session.system.cwd(), "", "", found->movable}, start);
} catch (const std::runtime_error&) {
  return std::nullopt;
}

// A file may have changed since the shortcut was taken, and then it is not taken again.
void check_shortcut(const Context& context, const Strings& argv) {
  const auto event = explain(context, argv);
  Session again(context);
  if ((!event || event->kind != Event::hit) && take_shortcut(again, argv)) {
    throw Stopped({ErrorKind::check, "a fast hit for " + quote(join(argv, " ")) + " is wrong"});
  }
}

// One command line, from the compiler's name to its result.
class Launcher {
 public:
  Launcher(Session& session, const Strings& argv) : session_(session), given_(argv), argv_(argv) {
    argv_.front() = without_own_prefix(argv_.front());
  }

  // Returns false if the program is no compiler.
  bool read(bool takes_any_program) {
    const auto& plugins = request_.plugins.plugins;
    const auto knows = [&](const Plugin& plugin) { return is_compiler_of(plugin, argv_.front()); };
    const bool is_compiler = std::ranges::any_of(plugins, knows) ||
                             (takes_any_program && looks_like_compile(argv_, context_.system));
    if (!is_compiler) return false;
    // Until its first word is the real compiler's path, the command could lead back to hawk.
    argv_.front() = require_compiler(argv_.front(), context_.system);
    variables_ = variables_for(argv_.front(), *session_.environment);
    for (const Plugin& plugin : plugins) {
      auto reading = knows(plugin) ? read_command(context_, plugin, argv_) : std::nullopt;
      if (!reading) continue;
      reason_ = request_.settings.text("cache.mode") == "off" ? "cache-off" : reading->pass_through;
      if (!reading->sources.empty()) source_ = reading->sources.front();
      if (reason_.empty()) command_.emplace(context_, plugin, std::move(*reading), variables_);
      break;
    }
    return true;
  }

  Launched run() {
    if (!command_) return pass_through(reason_);
    try {
      return run_cached(*command_);
    } catch (const Error& error) {
      if (is_asked_for(error, request_.settings)) throw Stopped(error);
      return pass_through("fault", error.what());
    }
  }

  Event explain() {
    if (!command_) return pass_through(reason_).event;
    context_.system = session_.system;
    InputChecker checker = command_->make_checker();
    const auto action = make_action(*command_, checker);
    if (!context_.actions().look_up(*action, checker)) {
      context_.actions().fetch(std::array<Action*, 1>{action.get()}, false);
    }
    if (action->record) {
      const auto& facts = action->result().facts;
      const auto detail = std::ranges::find(facts, "detail", &Fact::what);
      return {Event::hit, command_->title(), "", detail == facts.end() ? "" : detail->value};
    }
    return action->explain_miss();
  }

 private:
  static std::unique_ptr<CommandAction> make_action(const WrappedCommand& command,
                                                    InputChecker& checker) {
    std::vector<Fact> facts;
    auto key = command.key(checker, facts);
    return std::make_unique<CommandAction>(command, std::move(key), std::move(facts));
  }

  Launched run_cached(const WrappedCommand& command) {
    const auto start = Clock::now();
    InputChecker checker = command.make_checker();
    const auto action = make_action(command, checker);
    // A response file that the compiler is not given is no input.
    if (command.reading.argv != argv_) context_.system.mark_uncacheable();
    if (!context_.actions().look_up(*action, checker)) {
      // Only one thread may use a view that records.
      const auto recording = std::exchange(context_.system, session_.system);
      context_.actions().get_or_compute(*action);
      context_.system = recording;
      InputChecker afterwards = command.make_checker();
      action->note_evidence(afterwards);
    }
    const Roots movable = named_roots(command);
    if (action->source != Action::Source::tier)
      leave_shortcut(session_, given_, evidence_, action->stored_key, movable);
    if (action->source == Action::Source::computation) return std::move(action->computed);
    return replay(action->result(), {command.cwd, "", "", movable}, start);
  }

  Launched pass_through(const std::string& reason, const std::string& detail = {}) const {
    const auto& compiler = argv_.front();
    const auto label =
        source_.empty() ? name_of(compiler) : shown_path(source_, context_.system.cwd());
    return {{Event::passed_through, label, reason, detail},
            Replacement{argv_, to_items(variables_)}};
  }

  Session& session_;
  const Strings& given_;
  Evidence evidence_;
  const ResolvedRequest request_ = session_.resolve({}, &evidence_);
  RequestContext context_ = session_.context_for(request_, &evidence_);
  Strings argv_;
  Variables variables_;
  std::string reason_ = "unknown-compiler", source_;
  std::optional<WrappedCommand> command_;
};

}  // namespace

std::optional<Launched> launch(const Context& context, const Strings& argv,
                               const BuildOptions& hooks, bool takes_any_program) {
  Session session(context, hooks);
  auto launched = replay_shortcut(session, argv);
  if (launched && fastpath::checks_fast_hits(*session.environment)) check_shortcut(context, argv);
  if (!launched) {
    Launcher launcher(session, argv);
    if (!launcher.read(takes_any_program)) return std::nullopt;
    launched = launcher.run();
  }
  count_event(session, launched->event);
  launched->warnings = session.warnings();
  return launched;
}

std::optional<Event> explain(const Context& context, const Strings& argv) {
  Session session(context);
  Launcher launcher(session, argv);
  if (!launcher.read(false)) return std::nullopt;
  auto event = launcher.explain();
  event.note_warnings(session.warnings());
  return event;
}

std::optional<Replacement> nested_command(const Strings& argv) {
  const auto& environment = Environment::current();
  if (!environment->find(HAWK_WATCH_VARIABLE)) return std::nullopt;
  Strings words = argv;
  words.front() = require_compiler(without_own_prefix(argv.front()), SystemView(*environment));
  return Replacement{words, to_items(variables_for(words.front(), *environment))};
}

Strings sample_command(const Context& context, const std::string& name) {
  const auto& plugins = Session(context).resolve({}).plugins.plugins;
  const auto plugin = std::ranges::find(plugins, name, &Plugin::name);
  return plugin == plugins.end() ? Strings() : to_strings(plugin->launcher.sample_command);
}

}  // namespace hawk::launcher
