#include "build/session.hpp"

#include "settings/parse.hpp"

namespace hawk {
namespace {

// The table is complete only once the plugins are loaded, and a setting says where they are.
Strings plugin_path(const Layers& layers) {
  static const auto* const table = new SettingsTable{*core_settings().find("plugin_path")};
  return resolve(*table, layers, nullptr).at("plugin_path").items;
}

std::uint64_t max_bytes(const ResolvedSettings& settings) {
  return parse_size(settings.text("cache.max_size")).value_or(0);
}

}  // namespace

Session::Session(const Context& context, BuildOptions build_options)
    : options(context.state_->options),
      hooks(std::move(build_options)),
      project_dir(project_folder(options, environment)),
      lasting_(context.state_->lasting.get()) {}

const PluginSet& Session::plugins(const Strings& plugin_path) {
  const std::lock_guard lock(lasting_.mutex);
  auto& sets = lasting_.plugin_sets;
  if (!sets.contains(plugin_path)) sets.emplace(plugin_path, load_plugins(plugin_path));
  for (const auto& warning : sets.at(plugin_path).warnings) warnings.add(warning);
  return sets.at(plugin_path);
}

Cache& Session::cache(const ResolvedSettings& settings) {
  const auto &dir = settings.text("cache.dir"), &mode = settings.text("cache.mode");
  const Strings id = {dir, mode, settings.text("cache.max_size")};
  const std::lock_guard lock(mutex_);
  if (!caches_.contains(id)) {
    caches_.try_emplace(id, mode == "off" ? CacheLocation{} : locate_cache(dir, environment),
                        mode == "on" ? CacheMode::on : CacheMode::read_only, max_bytes(settings),
                        lasting_.memo, warnings);
  }
  return caches_.at(id);
}

Setup::Setup(Session& owner, const Request& request)
    : session(owner),
      plugins(owner.plugins(plugin_path({owner.options, request, owner.environment}))),
      settings(
          resolve(plugins.table, {owner.options, request, owner.environment}, &owner.warnings)),
      timeout_seconds(parse_seconds(settings.text("timeout")).value_or(0)) {}

std::uint64_t Setup::max_cache_bytes() const {
  return max_bytes(settings);
}

unsigned Setup::jobs() const {
  const auto asked = std::strtoull(settings.text("jobs").c_str(), nullptr, 10);
  return asked ? static_cast<unsigned>(std::min(asked, 4096ULL)) : usable_cores();
}

}  // namespace hawk
