// Adapts a request that was written for a compiler, and not for hawk, to the plugin that builds it.
#include <algorithm>

#include "modules/flags/implied_settings.hpp"
#include "util/format.hpp"
#include "util/source_checks.hpp"

namespace hawk::flags {
namespace {

using Headers = decltype(ResolvedRequest::headers);

bool has_flags(const RequestContext& context, const Plugin& plugin) {
  return plugin.api.read_flags && !context.settings().at(plugin.name + ".flags").items.empty();
}

// The names that no file can have, or that another header needs for a folder.
Strings odd_names(const Headers& headers) {
  Strings names;
  for (const auto& [name, bytes] : headers) {
    const auto folder = std::string(name) + "/";
    const auto next = headers.lower_bound(folder);
    if (!is_plain_name(name) || (next != headers.end() && next->first.starts_with(folder))) {
      names.emplace_back(name);
    }
  }
  return names;
}

void rename_odd_headers(ResolvedRequest& request) {
  const auto odd = odd_names(request.headers);
  Strings names;
  for (std::size_t i = 0; i < odd.size(); ++i) {
    names.push_back(format_text("hawk-named/{}", i));
    names.push_back(format_text("hawk-named/{}.name", i));
  }
  request.header_names = std::make_shared<const Strings>(std::move(names));
  for (std::size_t i = 0; i < odd.size(); ++i) {
    const auto header = request.headers.extract(odd[i]);
    request.headers[request.header_names->at(2 * i)] = header.mapped();
    request.headers[request.header_names->at((2 * i) + 1)] = header.key();
  }
}

void warn_of_unused_host_flags(const TargetRequest& wanted) {
  if (wanted.target == "host" || wanted.sources.size() < 2) return;
  const RequestContext& context = wanted.context;
  for (const Plugin& plugin : context.request.plugins.plugins) {
    const auto setting = plugin.name + ".flags";
    if (plugin.target != "host" || context.settings().at(setting).from == Origin::built_in)
      continue;
    for (const SourceFile& source : wanted.sources) {
      if (!contains(plugin.extensions, std::filesystem::path(source.name).extension().native()))
        continue;
      return context.warn(
          {"flags-ignored",
           format_text("{} does not reach {}, which is compiled for {}; give the flags "
                       "to that target's plugin",
                       context.settings().describe(setting), source.shown, wanted.target)});
    }
  }
}

// A flag can name a program that decides whether its plugin is available.
ResolvedRequest with_programs_from_flags(const TargetRequest& wanted) {
  ResolvedRequest request = wanted.context.request;
  for (const Plugin* plugin : request.plugins.of_target(wanted.target)) {
    if (!has_flags(wanted.context, *plugin)) continue;
    try {
      // The warnings and errors are for the plugin that is chosen to raise.
      ResolvedRequest quiet = wanted.context.request;
      quiet.settings.all.at("ignore_warnings").items = {"opt-level-ignored"};
      const auto implied = with_implied_settings(wanted.context.with(quiet), *plugin);
      for (const SettingSpec& spec : plugin->specs) {
        if (spec.type != SettingType::program) continue;
        request.settings.all.at(spec.name) = implied.settings.at(spec.name);
      }
    } catch (const Error&) {
      continue;
    }
  }
  return request;
}

std::optional<ResolvedRequest> adapt_request(const TargetRequest& wanted) {
  const RequestContext& context = wanted.context;
  warn_of_unused_host_flags(wanted);
  const auto plugins = context.request.plugins.of_target(wanted.target);
  const bool has_odd_headers = !odd_names(context.request.headers).empty();
  if (!has_odd_headers && std::ranges::none_of(plugins, [&](const Plugin* each) {
        return has_flags(context, *each);
      })) {
    return std::nullopt;
  }
  const bool is_linked = needs_link(context.request.plugins, wanted.sources);
  const Plugin& plugin =
      plugins.size() == 1
          ? *plugins.front()
          : choose_plugin(context.with(with_programs_from_flags(wanted)), wanted.target, is_linked)
                .plugin;
  auto request =
      has_flags(context, plugin) ? with_implied_settings(context, plugin) : context.request;
  if (plugin.api.flags & HAWK_PLUGIN_TAKES_ANY_HEADER_NAME) rename_odd_headers(request);
  request.as_given = &context.request;
  return request;
}

}  // namespace

extern constexpr Module module{.warnings = "flags-ignored", .adapt_request = adapt_request};

}  // namespace hawk::flags
