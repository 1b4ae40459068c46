#include "modules/tune/tuning_run.hpp"

#include <algorithm>
#include <limits>

#include "modules/tune/search.hpp"
#include "util/quantities.hpp"

namespace hawk::tuning {
namespace {

constexpr std::size_t finalists = 5, final_rounds = 5;
constexpr const char* compile_timeout = "compile-timeout";

// Prefers the compiler's first error line, which says more than the generic failure message.
std::string reason_of(const Error& error) {
  for (const auto& line : split(error.log(), "\n")) {
    if (holds(line, "error")) return line.substr(0, 300);
  }
  return replace_all(error.what(), "\n", "; ");
}

void sort_by_time(std::vector<Trial>& trials) {
  std::ranges::stable_sort(
      trials, {}, [](const Trial& each) { return std::pair(!each.dropped.empty(), each.seconds); });
}

std::string default_must_work(const Config& config) {
  return "the default config, " + to_string(config) +
         ", must work for others to be compared with it, but it ";
}

[[noreturn]] void refuse_default(const Trial& trial, const char* if_wrong) {
  throw Error(ErrorKind::check, default_must_work(trial.config) +
                                    (trial.dropped == "wrong" ? if_wrong : trial.dropped) + ": " +
                                    trial.reason);
}

}  // namespace

std::size_t TuningRun::read_budget() {
  const auto& budget = settings_.text("autotune_budget");
  if (integer_in(budget)) return settings_.integer("autotune_budget");
  const std::chrono::duration<double> time(parse_seconds(budget).value_or(0));
  deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(time);
  return Search::open_ended;
}

Result TuningRun::build_default(const Config& config) const try {
  return context_.build(with_config(request_, config), hooks_);
} catch (const BuildError& error) {
  if (error.kind() == ErrorKind::cancelled) throw;
  const Error named(error.kind(), default_must_work(config) + "did not build: " + error.what(),
                    error.log());
  throw BuildError(named, error.partial(), error.failures(), error.places());
}

std::vector<Trial> TuningRun::run(const Space& space, const std::vector<Config>& hints) {
  Search search(space, read_budget(), settings_.integer("autotune_seed"));
  log_.expect(search.length());
  log_.say(Log::info, (search.is_exhaustive() ? "trying all " : "trying at most ") +
                          std::to_string(search.length()) + " configs" +
                          (deadline_ ? " in " + settings_.text("autotune_budget") : ""));

  const auto default_config = space.default_config();
  const auto built = build_default(default_config);
  auto baseline = runner_.run(default_config, built);
  if (!baseline.dropped.empty()) refuse_default(baseline, "is wrong");
  if (const auto earlier = journal_.resume(binary_digest(built))) {
    log_.say(Log::info, "resuming after " + std::to_string(earlier) + " configs");
  }
  // Reuse the earlier baseline time, so that a resumed search makes the same choices.
  if (const auto* earlier = journal_.find(default_config)) baseline = earlier->trial;
  journal_.add({baseline});
  add(baseline);

  std::vector<Point> starts;
  for (const Config& hint : hints) {
    if (const auto point = space.point_of(hint)) starts.push_back(*point);
  }
  const auto measure = [&](const std::vector<Point>& points) {
    std::vector<Config> configs;
    configs.reserve(points.size());
    for (const auto& point : points) configs.push_back(space.config_at(point));
    try_all(configs);
    std::vector<double> seconds;
    for (const auto& config : configs) {
      if (!trials_.contains(config)) break;
      const Trial& trial = trials_.at(config);
      seconds.push_back(trial.dropped.empty() ? trial.seconds
                                              : std::numeric_limits<double>::infinity());
    }
    return seconds;
  };
  search.run(baseline.seconds, measure, starts);
  remeasure_finalists(default_config);
  return std::move(ranking_);
}

std::vector<std::variant<Result, Error>> TuningRun::build(std::span<const Config> configs) const {
  std::vector<Request> requests;
  for (const auto& config : configs) {
    auto& settings = requests.emplace_back(with_config(request_, config)).settings;
    settings["timeout"] = settings_.text("autotune_compile_timeout");
    settings["print_output_code"] = false;
  }
  Result batch;
  std::map<std::size_t, Error> failures;
  try {
    batch = context_.build(requests, hooks_);
  } catch (const BuildError& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    batch = error.partial();
    failures = error.failures();
  }
  std::vector<std::variant<Result, Error>> built;
  for (auto artifact = batch.artifacts.begin(); built.size() < configs.size();) {
    const auto failure = failures.find(built.size());
    failure == failures.end() ? built.emplace_back(Result{{std::move(*artifact++)}, {}})
                              : built.emplace_back(failure->second);
  }
  return built;
}

void TuningRun::try_all(std::span<const Config> configs) {
  std::vector<Config> waiting;
  for (const auto& config : configs) {
    const auto* earlier = journal_.find(config);
    earlier && earlier->trial.dropped == compile_timeout ? add(earlier->trial)
                                                         : waiting.push_back(config);
  }
  const std::size_t step = settings_.is_on("autotune_precompile") ? waiting.size() : 1;
  for (std::size_t first = 0; first < waiting.size() && !is_out_of_time(); first += step) {
    const auto batch = std::span(waiting).subspan(first, step);
    log_.say(
        step > 1 ? Log::info : Log::debug,
        "building " + (step > 1 ? std::to_string(step) + " configs" : to_string(batch.front())));
    const auto built = build(batch);
    for (std::size_t i = 0; i < step && !is_out_of_time(); ++i) try_one(batch[i], built[i]);
  }
}

void TuningRun::try_one(const Config& config, const std::variant<Result, Error>& built) {
  if (const auto* error = std::get_if<Error>(&built)) {
    if (error->kind() != ErrorKind::timeout) {
      return add(
          {config, 0, error->kind() == ErrorKind::check ? "check" : "compile", reason_of(*error)});
    }
    const Trial trial{config, 0, compile_timeout,
                      "it took longer than autotune_compile_timeout allows"};
    journal_.add({trial});
    return add(trial);
  }
  const auto binary = binary_digest(std::get<Result>(built));
  const auto* earlier = journal_.find(config);
  if (!earlier || earlier->binary != binary)
    journal_.add({runner_.run(config, std::get<Result>(built)), binary});
  add(journal_.find(config)->trial);
}

void TuningRun::add(const Trial& trial) {
  trials_[trial.config] = trial;
  log_.add(trial);
}

// The fastest of many candidates is likely to have been lucky, so the best are timed again. The
// finalists and the default take turns, so that a temporary slowdown affects them all equally.
void TuningRun::remeasure_finalists(const Config& default_config) {
  std::vector<Trial> all, others;
  for (const auto& [config, trial] : trials_) all.push_back(trial);
  sort_by_time(all);
  std::vector<Config> configs;
  for (const Trial& trial : all) {
    const bool is_finalist =
        trial.dropped.empty() && (configs.size() < finalists || trial.config == default_config);
    is_finalist ? configs.push_back(trial.config) : others.push_back(trial);
  }
  log_.say(Log::info, "timing the best " + std::to_string(configs.size()) + " again");
  std::vector<Result> built;
  for (const auto& config : configs) {
    auto request = with_config(request_, config);
    request.settings["print_output_code"] = false;
    built.push_back(context_.build(request, hooks_));
  }
  std::vector<std::vector<Trial>> rounds(configs.size());
  for (std::size_t turn = 0; turn < final_rounds * configs.size(); ++turn) {
    const auto i = turn % configs.size();
    if (i == 0 && turn > 0 && is_out_of_time()) break;
    if (rounds[i].empty() || rounds[i].back().dropped.empty())
      rounds[i].push_back(runner_.run(configs[i], built[i]));
  }
  for (auto& trials : rounds) {
    sort_by_time(trials);
    if (trials.back().dropped.empty()) {
      ranking_.push_back(trials[trials.size() / 4]);
      continue;
    }
    if (trials.back().config == default_config)
      refuse_default(trials.back(), "gave another output each time");
    log_.say(Log::warning, to_string(trials.back().config) + ": dropped (" + trials.back().dropped +
                               "): " + trials.back().reason);
    others.push_back(trials.back());
  }
  sort_by_time(ranking_);
  ranking_.insert(ranking_.end(), others.begin(), others.end());
}

Request with_config(Request request, const Config& config) {
  request.settings["config"] = to_items(config);
  return request;
}

}  // namespace hawk::tuning
