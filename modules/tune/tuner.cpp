// Decides whether to search, or which stored winner answers.
#include "modules/tune/tuner.hpp"

#include <algorithm>

#include "modules/tune/search_keys.hpp"
#include "modules/tune/tuning_run.hpp"
#include "modules/tune/upgrade.hpp"
#include "modules/tune/workload.hpp"

namespace hawk {
namespace tuning {
namespace {

void check_allowed(const ResolvedSettings& settings) {
  if (!settings.is_on("disallow_autotuning")) return;
  throw Error(ErrorKind::setting,
              settings.describe("disallow_autotuning") +
                  " forbids a search; give a config, or set use_default_config");
}

class Tuner {
 public:
  Tuner(const Context& context, Request request, const Workload& workload,
        const BuildOptions& options, const TuneOptions& tuning)
      : context_(context),
        session_(context, options),
        subject_(context, session_, std::move(request), workload, tuning) {}

  Tuned run(std::string* summary_text) {
    const auto request = session_.resolve(request_);
    const auto resolved = session_.context_for(request);
    const Space space(request.settings, subject_.is_portable(), subject_.options().constraint);
    Log log(resolved, artifact_name(request_));
    Tuned tuned = choose(resolved, space, log);
    if (summary_text || tuned.origin == "search") {
      const auto text =
          summary(tuned, tuned.origin == "search" ? space.default_config() : Config());
      if (summary_text) {
        *summary_text = text;
      } else {
        log.say(Log::info, "done\n" + text);
      }
    }
    for (auto& warning : session_.diagnostics.warnings.all()) {
      auto& known = tuned.result.warnings;
      if (std::ranges::count(known, warning.message, &Warning::message) == 0)
        known.push_back(std::move(warning));
    }
    drop_ignored(tuned.result.warnings, session_.options, {&request_, 1});
    return tuned;
  }

 private:
  Tuned build(const Config& config, const char* origin) const {
    return {config,
            origin,
            {},
            context_.build(with_config(request_, config), session_.diagnostics.hooks)};
  }

  // Returns nullopt if the winner no longer builds, as after a header change or with a new budget.
  std::optional<Tuned> rebuild(const Remembered& winner, const Space& space) const try {
    if (!space.allows(winner.trial.config)) return std::nullopt;
    Tuned tuned = build(winner.trial.config, "stored");
    tuned.trials = winner.trials;
    return tuned;
  } catch (const BuildError& error) {
    if (error.kind() != ErrorKind::compile && error.kind() != ErrorKind::check) throw;
    return std::nullopt;
  }

  // Adopts the latest winner that was stored under another key. A new version may compile the same
  // source to different bytes, so the config is adopted even if its binary has changed.
  std::optional<Tuned> inherit(const RequestContext& resolved, const Space& space,
                               const SearchKeys& keys) const {
    std::optional<Tuned> stored;
    Remembered winner;
    const auto is_buildable = [&](const Remembered& found) {
      winner = found;
      stored = rebuild(found, space);
      return stored.has_value();
    };
    keys.visit_earlier([&](const Digest& key, Sharing sharing) {
      SearchAction earlier(resolved, key, is_buildable);
      if (earlier.find() && stored) {
        SearchAction(resolved, keys.current(sharing), {})
            .publish({winner.trial, binary_digest(stored->result), winner.trials});
      }
      return earlier.has_met_winner();
    });
    return stored;
  }

  Tuned choose(const RequestContext& resolved, const Space& space, Log& log) const try {
    const ResolvedSettings& settings = resolved.settings();
    const bool is_given = space.is_given();
    if (space.tunables().empty() || settings.is_on("use_default_config") ||
        (is_given && !is_forced(settings))) {
      return build(space.chosen(), is_given ? "given" : "default");
    }
    return find_or_search(resolved, space, log);
  } catch (const Uncheckable&) {
    resolved.warn({"not-checked",
                   "the default config changes no array that is checked, so a wrong candidate "
                   "would pass; there was no search, and the default config is used. Tune on real "
                   "data, or set autotune_outputs to none"});
    return build(space.default_config(), "default");
  }

  Tuned find_or_search(const RequestContext& resolved, const Space& space, Log& log) const {
    const ResolvedSettings& settings = resolved.settings();
    const SearchKeys keys(context_, resolved, subject_, space);
    std::optional<Tuned> tuned;
    // After a header change, the winning config may build a different binary from the one measured.
    const auto holds = [&](const Remembered& winner) {
      if (!is_forced(settings)) tuned = rebuild(winner, space);
      if (tuned && !is_digest_of(winner.binary, tuned->result)) tuned.reset();
      return tuned.has_value();
    };
    const auto winner_of = [](const Tuned& found) {
      return Remembered{found.trials.front(), binary_digest(found.result), found.trials};
    };
    SearchAction action(resolved, keys.current(keys.sharing()), holds, [&] {
      return winner_of(tuned.emplace(search(resolved, keys, space, log)));
    });
    // A winner for these very lengths goes before one that they share with others.
    SearchAction exact(resolved, keys.current(Sharing::exact), holds);
    const bool is_found =
        (keys.sharing() != Sharing::exact && exact.find()) || is_forced(settings) || action.find();
    if (!is_found && !action.has_met_winner() && !exact.has_met_winner()) {
      tuned = inherit(resolved, space, keys);
    }
    if (tuned) return std::move(*tuned);
    check_allowed(settings);
    resolved.actions().get_or_compute(action);
    Tuned found = std::move(tuned).value();  // NOLINT(*-optional-access): the action has set it.
    if (exact.has_met_winner() && found.origin == "search") exact.publish(winner_of(found));
    return found;
  }

  Tuned search(const RequestContext& resolved, const SearchKeys& keys, const Space& space,
               Log& log) const {
    const Workload& workload = subject_.workload();
    const auto runner = subject_.is_command() ? command_runner(resolved, workload)
                                              : call_runner(resolved, workload, subject_.options(),
                                                            subject_.device());
    Journal journal(resolved.cache(), keys.current(keys.sharing()));
    const WinnersByShape others(resolved.cache(), keys.of_all_lengths());
    const auto lengths = lengths_of(workload.arguments, !subject_.is_portable());
    const auto hints = lengths.empty() ? std::vector<Config>() : others.nearest(lengths);
    auto trials = TuningRun(context_, resolved, request_, *runner, journal, log).run(space, hints);
    if (!lengths.empty()) others.add(lengths, trials.front().config);
    auto tuned = build(trials.front().config, "search");
    tuned.trials = std::move(trials);
    return tuned;
  }

  const Context& context_;
  Session session_;
  const Subject subject_;
  const Request& request_ = subject_.request();
};

}  // namespace

Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options, const TuneOptions& tuning, std::string* summary_text) {
  return Tuner(context, request, workload, options, tuning).run(summary_text);
}

}  // namespace tuning

Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options) {
  return tuning::tune(context, request, workload, options, {}, nullptr);
}

Tuned tune(const Context& context, const Request& request, const Workload& workload,
           const BuildOptions& options, const TuneOptions& tuning) {
  return tuning::tune(context, request, workload, options, tuning, nullptr);
}

void check_autotuning_disabled(const Context& context, const Request& request) {
  tuning::check_allowed(Session(context).resolve(request).settings);
}

}  // namespace hawk
