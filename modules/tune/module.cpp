// The tuner's settings, and how a config reaches the compiler.
#include <cmath>

#include "hawk/ext.hpp"
#include "modules/kernel/portable.hpp"
#include "modules/tune/compare.hpp"
#include "modules/tune/space.hpp"
#include "modules/tune/subject.hpp"
#include "modules/tune/tuning_store.hpp"
#include "util/quantities.hpp"

namespace hawk::tuning {
namespace {

// Converts one of Python's logging levels to its number.
Strings read_log_level(std::string_view text) {
  const std::map<std::string, std::string> levels = {
      {"notset", "0"}, {"debug", "10"}, {"info", "20"},     {"warning", "30"},
      {"warn", "30"},  {"error", "40"}, {"critical", "50"}, {"fatal", "50"}};
  const auto word = lower(trim(text));
  if (word.empty()) return {};
  if (levels.contains(word)) return {levels.at(word)};
  if (const auto number = integer_in(word).value_or(-1); number >= 0)
    return {std::to_string(number)};
  throw Error(ErrorKind::setting,
              quote(text) + " is not debug, info, warning, error, critical or a number from 0");
}

Strings read_tolerance(std::string_view text) {
  if (trim(text).empty()) return {};
  [[maybe_unused]] const Tolerances checked(trim(text));
  return {std::string(trim(text))};
}

// A count, or a time with its unit.
Strings read_budget(std::string_view text) {
  const auto word = trim(text);
  if (word.empty()) return {};
  const auto count = parse_fraction(word);
  if (count && *count == std::floor(*count) && *count < 0x1p63)
    return {std::to_string(static_cast<std::uint64_t>(*count))};
  if (!count && parse_seconds(word).value_or(0) > 0) return {std::string(word)};
  throw Error(ErrorKind::setting,
              quote(text) + " is not a whole number, 0 or more, nor a time such as 90s or 10m");
}

std::vector<SettingSpec> tuning_settings() {
  using enum SettingType;
  constexpr auto none = Effect::none;
  return {
      {.name = "tunables",
       .type = defines,
       .help =
           "Macros for the autotuner to choose, as NAME=FIRST,SECOND. The first is the default.",
       .affects_key = true,
       .has_value_lists = true},
      {"constraints", list, none, "",
       "Conditions that a config must meet, such as TILE * TILE <= 1024."},
      {.name = "config",
       .type = defines,
       .help = "The tunables' values, as NAME=VALUE. With these there is no search.",
       .affects_key = true},
      {.name = "allow_warp_specialize",
       .type = boolean,
       .default_value = "true",
       .help = "False removes the configs that set warp_specialize.",
       .affects_key = true},
      {"use_default_config", boolean, none, "false", "Never search, and use no stored config."},
      {"force_autotune", boolean, none, "false", "Search although a config is given or stored."},
      {"disallow_autotuning", boolean, none, "false", "A search is an error. For production."},
      {.name = "autotune_budget",
       .type = integer,
       .default_value = "200",
       .help =
           "The most candidates to try, or a time such as 90s. A smaller space is searched whole.",
       .split = read_budget},
      {"autotune_outputs", list, none, "",
       "The arrays to compare, by position from 0 or by parameter, or none. By default all."},
      {"autotune_shapes",
       choice,
       none,
       "auto",
       "Which lengths share a winner. auto is power-of-two for a portable kernel, and else exact.",
       {"auto", "exact", "power-of-two", "any"}},
      {"autotune_key", text, none, "", "Any text. Searches with different texts share no winner."},
      {"autotune_seed", integer, none, "0", "Seeds the search of a larger space."},
      {"autotune_compile_timeout", seconds, none, "60",
       "A candidate that takes longer to compile is dropped."},
      {"autotune_precompile", boolean, none, "true",
       "Compile candidates in parallel before any of them is timed."},
      {.name = "autotune_tolerance",
       .type = text,
       .help = "How far a candidate's floats may be from the right ones, relatively: one number, "
               "or the "
               "like of float16=1e-3,float32=0. Each type has a default of its own.",
       .split = read_tolerance},
      {.name = "autotune_log_level",
       .type = integer,
       .default_value = "20",
       .help = "One of Python's levels, by name or number: 10 is debug, 20 info and 30 warning. 0 "
               "is silent.",
       .split = read_log_level},
  };
}

// A portable kernel's macros have a prefix, so that no name can clash with the header's.
void define_config(const MutableRequest& request) {
  const auto& settings = request.resolved.settings;
  if (settings.at("tunables").items.empty() && settings.at("config").items.empty()) return;
  const bool has_prefix = kernel::is_portable(request.resolved, request.sources);
  for (const auto& [name, value] : Space(settings, has_prefix).chosen()) {
    kernel::set_define(request.resolved, (has_prefix ? "HAWK_CONFIG_" : "") + name, value);
  }
}

// The GPU of a call's arrays counts as one that was probed. So an arch among the flags replaces it,
// and a compiler that is too old for it builds PTX.
void mark_arch_of_call(ResolvedSettings& settings) {
  for (const auto* name : {"cuda.arch", "hip.arch"}) {
    const auto arch = settings.all.find(name);
    if (arch != settings.all.end() && arch->second.where == arch_of_call)
      arch->second.from = Origin::probe;
  }
}

void rewrite_request(const MutableRequest& request) {
  mark_arch_of_call(request.resolved.settings);
  define_config(request);
}

}  // namespace

extern constexpr Module module{.settings = tuning_settings,
                               .result_types = {&winner_type, 1},
                               .rewrite_request = rewrite_request};

}  // namespace hawk::tuning
