#include "build/session.hpp"

#include "plugin/module.hpp"
#include "settings/ignored.hpp"
#include "settings/parse.hpp"
#include "shortcut/question.hpp"

namespace hawk {
namespace {

std::atomic<std::uint64_t> contexts_made = 0;

// The table is complete only once the plugins are loaded, and a setting says where they are.
Strings plugin_path(const Layers& layers) {
  static const auto* const table = new SettingsTable{*core_settings().find("plugin_path")};
  return resolve(*table, layers, nullptr).at("plugin_path").items;
}

// Having none is refused here, before their settings would be as unknown.
const PluginSet& plugins_for(Session& session, const Request& request) {
  const PluginSet& plugins =
      session.plugins(plugin_path({session.options, request, session.environment}));
  if (request.sources.empty() || !plugins.plugins.empty()) return plugins;
  throw Error(ErrorKind::toolchain,
              "hawk has no plugins in " + quote(home() + "/plugins") + "; install all of it");
}

std::uint64_t max_bytes(const ResolvedSettings& settings) {
  return parse_size(settings.text("cache.max_size")).value_or(0);
}

}  // namespace

Context::State::State(ContextOptions its_options)
    : options(std::move(its_options)),
      options_digest(digest_of(options)),
      serial_number(++contexts_made) {}

std::string Context::State::question(const Request& request) const {
  return question_of(request).append(reinterpret_cast<const char*>(&serial_number),
                                     sizeof serial_number);
}

Session::Session(const Context& context, BuildOptions build_options)
    : state(*context.state_),
      hooks(std::move(build_options)),
      lasting_(context.state_->lasting.get()) {}

const PluginSet& Session::plugins(const Strings& plugin_path) {
  const std::lock_guard lock(lasting_.mutex);
  auto& sets = lasting_.plugin_sets;
  if (!sets.contains(plugin_path)) {
    const Span span(*this, "load the plugins");
    sets.emplace(plugin_path, load_plugins(plugin_path));
  }
  Ledger::add_all(sets.at(plugin_path).ledger);
  for (const auto& warning : sets.at(plugin_path).warnings) warnings.add(warning);
  return sets.at(plugin_path);
}

Cache& Session::cache(const ResolvedSettings& settings) {
  return open_cache(settings, true);
}

Cache& Session::cache(const Request& request, bool may_write) {
  static const auto* const table = new SettingsTable(core_settings().lower_bound("cache."),
                                                     core_settings().lower_bound("cache/"));
  return open_cache(resolve(*table, {options, request, environment}, nullptr), may_write);
}

Cache& Session::open_cache(const ResolvedSettings& settings, bool may_write) {
  const auto &dir = settings.text("cache.dir"), &mode = settings.text("cache.mode");
  const Strings id = {dir, mode, settings.text("cache.max_size")};
  const std::lock_guard lock(mutex_);
  if (const auto found = caches_.find(id); found != caches_.end()) return found->second;
  const Ledger::Scope unrecorded(nullptr);
  return caches_
      .try_emplace(id, mode == "off" ? CacheLocation{} : locate_cache(dir, environment),
                   mode == "on" && may_write ? CacheMode::on : CacheMode::read_only,
                   max_bytes(settings), lasting_.memo, warnings)
      .first->second;
}

Tier* Session::tier(const Setup& setup) {
  Strings id;
  const auto& all = setup.settings.all;
  for (auto it = all.lower_bound("cache."); it != all.lower_bound("cache/"); ++it) {
    id.push_back(setup.settings.text(it->first));
  }
  const std::lock_guard lock(tiers_mutex_);
  const auto [slot, is_new] = tiers_.try_emplace(std::move(id));
  for (const Module& module : modules()) {
    if (is_new && module.open_tier) slot->second = module.open_tier(setup);
  }
  return slot->second.get();
}

void Session::print(std::string_view text) const {
  if (hooks.print) return hooks.print(text);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

Span::Span(const Session& session, std::string_view name) : hooks_(session.hooks) {
  if (hooks_.trace) event_ = {std::string(name), std::chrono::steady_clock::now()};
}

Span::~Span() {
  if (!hooks_.trace) return;
  event_.end = std::chrono::steady_clock::now();
  hooks_.trace(event_);
}

Setup::Setup(Session& owner, const Request& request)
    : session(owner),
      plugins(plugins_for(owner, request)),
      settings(
          resolve(plugins.table, {owner.options, request, owner.environment}, &owner.warnings)),
      timeout_seconds(parse_seconds(settings.text("timeout")).value_or(0)),
      headers(request.headers.begin(), request.headers.end()) {
  check_warning_names(settings, plugins);
  for (const auto& item : settings.at("immutable_include_dirs").items) {
    const auto equals = item.rfind('=');
    const auto folder = item.substr(0, equals);
    versions.emplace(folder, item.substr(equals + 1));
    add_unique(settings.all.at("include_dirs").items, folder);
  }
}

std::string Setup::temp_dir() const {
  const auto& chosen = settings.text("temp_dir");
  return chosen.empty() ? session.environment.get("TMPDIR") : chosen;
}

Error Setup::refusal_to_compile(const std::string& what, const std::string& why) const {
  return {ErrorKind::setting, what + " would have to be built, and " +
                                  settings.describe("compile") + " is false: " + why + unanswered};
}

void Setup::warn(const Warning& warning) const {
  if (!contains(settings.at("ignore_warnings").items, warning.name)) session.warnings.add(warning);
}

std::uint64_t Setup::max_cache_bytes() const {
  return max_bytes(settings);
}

unsigned Setup::jobs() const {
  const auto asked = std::strtoull(settings.text("jobs").c_str(), nullptr, 10);
  return asked ? static_cast<unsigned>(std::min(asked, 4096ULL)) : usable_cores();
}

}  // namespace hawk
