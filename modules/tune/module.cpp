// The tuner's settings, and how a config reaches the compiler.
#include "hawk/ext.hpp"
#include "modules/kernel/portable.hpp"
#include "modules/tune/space.hpp"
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
  if (!parse_fraction(trim(text)))
    throw Error(ErrorKind::setting, quote(text) + " is not a number from 0, such as 1e-3");
  return {std::string(trim(text))};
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
      {"autotune_budget", integer, none, "200",
       "The most candidates to try. A smaller space is searched whole."},
      {"autotune_seed", integer, none, "0", "Seeds the search of a larger space."},
      {"autotune_compile_timeout", seconds, none, "60",
       "A candidate that takes longer to compile is dropped."},
      {"autotune_precompile", boolean, none, "true",
       "Compile candidates in parallel before any of them is timed."},
      {.name = "autotune_tolerance",
       .type = text,
       .help =
           "How far a candidate's floats may be from the default config's, relatively. By default "
           "1e-2 for 16 bits, 1e-4 for 32 bits and for printed numbers, and 1e-9 for 64 bits.",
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

}  // namespace

extern constexpr Module module{.settings = tuning_settings,
                               .result_types = {&winner_type, 1},
                               .rewrite_request = define_config};

}  // namespace hawk::tuning
