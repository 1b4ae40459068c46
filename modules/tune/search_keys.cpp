#include "modules/tune/search_keys.hpp"

#include <algorithm>

#include "modules/tune/tuning_run.hpp"
#include "modules/tune/upgrade.hpp"

namespace hawk::tuning {

SearchKeys::SearchKeys(const Context& context, const RequestContext& resolved,
                       const Subject& subject, const Space& space)
    : context_(context),
      resolved_(resolved),
      subject_(subject),
      space_(space),
      space_identity_(space.identity()),
      of_default_(explain_default(subject.request())) {}

Sharing SearchKeys::sharing() const {
  return subject_.is_command() ? Sharing::exact
                               : sharing_of(resolved_.settings(), subject_.is_portable());
}

// Explains a build of the default config, optionally as an earlier hawk or plugin would key it.
Entry SearchKeys::explain_default(Request request, PipelineOptions earlier) const {
  request = with_config(std::move(request), space_.default_config());
  request.settings.erase("cache_remote_mode");
  request.settings["cache.remote_mode"] = "off";
  Session session(context_);
  earlier.goal = Goal::explain;
  const auto result = run_pipeline(session, {&request, 1}, earlier);
  // A later build raises the other warnings again, but finds nothing left to repair.
  for (const auto& warning : result.warnings) {
    if (warning.name == "cache-repaired") resolved_.warn(warning);
  }
  return result.artifacts.front().entries.at(subject_.target());
}

// A kernel that is not portable gets its sizes as integer arguments, so they count as lengths.
std::string SearchKeys::shapes(Sharing sharing) const {
  return shapes_of(subject_.workload().arguments, sharing, !subject_.is_portable());
}

// It is empty unless these are used, so that keys without them stay as they were stored.
std::string SearchKeys::further_terms() const {
  const ResolvedSettings& settings = resolved_.settings();
  Strings terms;
  for (const auto& name : settings.at("autotune_outputs").items) terms.push_back("output " + name);
  for (const auto& [name, array] : subject_.options().expected) terms.push_back("expected " + name);
  if (subject_.options().check) terms.emplace_back("check");
  if (const auto& key = settings.text("autotune_key"); !key.empty()) terms.push_back("key " + key);
  return join(terms, "\n");
}

// The default config's key covers the sources, the toolchain and the settings that affect a build.
Digest SearchKeys::key_of(const Entry& of_default, const std::string& shapes,
                          bool is_earlier) const {
  const Workload& workload = subject_.workload();
  Sha256 key;
  key.add_field(of_default.key);
  if (!is_earlier && has_new_bytes(of_default)) key.add_field("revised");
  key.add_field(space_identity_).add_field(workload.kernel).add_field(join(workload.command, "\n"));
  key.add_field(resolved_.settings().text("autotune_tolerance"));
  key.add_field(shapes).add_field(join(subject_.device_archs(), " "));
  if (const auto terms = further_terms(); !terms.empty()) key.add_field(terms);
  return key.add_field(subject_.device_model()).finish();
}

void SearchKeys::visit_earlier(const std::function<bool(const Digest&, Sharing)>& visit) const {
  const auto visit_versions = [&](const Request& request) {
    const auto& plugins = resolved_.request.plugins.plugins;
    const auto plugin = std::ranges::find(plugins, explain_default(request).plugin, &Plugin::name);
    if (plugin == plugins.end()) return false;
    Strings versions = earlier_versions(plugin->api.version);
    versions.insert(versions.begin(), plugin->api.version);
    const auto visit_entry = [&](const PipelineOptions& earlier) {
      const Entry entry = explain_default(request, earlier);
      const auto visit_one = [&](Sharing each) {
        return visit(key_of(entry, shapes(each), true), each);
      };
      return visit_one(Sharing::exact) || (sharing() != Sharing::exact && visit_one(sharing()));
    };
    return std::ranges::any_of(versions, [&](const auto& version) {
      return visit_entry({.plugin_version = version, .adapt = nullptr}) ||
             (subject_.is_portable() &&
              visit_entry({.plugin_version = version, .adapt = with_released_headers}));
    });
  };
  if (visit_versions(subject_.request()) || subject_.device().target == Device::host) return;

  // hawk 0.1 built a call for all visible GPUs, with the first compiler that it found.
  Request unfitted = subject_.request();
  unfitted.settings.erase("cuda.driver_version");
  std::erase_if(unfitted.project_settings,
                [](const auto& each) { return each.where == arch_of_call; });
  try {
    visit_versions(unfitted);
  } catch (const BuildError& error) {
    // No winner was stored for a request that cannot be planned.
    if (error.kind() != ErrorKind::setting) throw;
  }
}

}  // namespace hawk::tuning
