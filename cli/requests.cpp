#include "cli/requests.hpp"

#include <algorithm>

#include "hawk/config.hpp"
#include "modules/frontend/routing.hpp"
#include "util/files.hpp"

namespace hawk::cli {

ContextOptions context_options(const Options& options, std::vector<Warning>& warnings) {
  ContextOptions context;
  for (const auto& item : options.sets) {
    const auto equals = item.find('=');
    if (equals == std::string::npos) {
      throw Error(ErrorKind::usage, "--set takes KEY=VALUE, and " + quote(item) + " has no '='");
    }
    const std::string name(trim(item.substr(0, equals)));
    if (!context.settings.emplace(name, item.substr(equals + 1)).second) {
      throw Error(ErrorKind::usage,
                  "--set gives " + quote(name) + " twice; give all of its value at once");
    }
  }
  if (!options.cache_dir.empty()) context.settings["cache.dir"] = options.cache_dir;
  if (!options.max_size.empty()) {
    context.settings[options.remote ? "cache.remote_max_size" : "cache.max_size"] =
        options.max_size;
  }
  if (options.command == "init" || options.command == "worker") return context;
  const auto file = options.project.empty() ? config::find(".", warnings) : options.project;
  if (file) context.project = config::read(is_directory(*file) ? *file / config::file_name : *file);
  return context;
}

std::vector<Request> make_requests(const Options& options, const std::optional<Project>& project) {
  const std::vector<Request> none, &kernels = project ? project->kernels : none;
  if (options.inputs.empty() && (kernels.empty() || !options.link.empty())) {
    throw Error(ErrorKind::usage,
                "there is nothing to build; name a source, or add a [[kernel]] to "
                "hawk.toml, which 'hawk init' writes");
  }
  if (options.inputs.empty()) return kernels;
  if (!options.link.empty()) {
    Request linked{.name = options.link};
    for (const auto& input : options.inputs) linked.sources.push_back({input});
    return {linked};
  }
  std::vector<Request> requests;
  Strings inputs;
  for (const auto& input : options.inputs) add_unique(inputs, input);
  for (const auto& input : inputs) {
    for (auto& request : requests_for(input, kernels)) requests.push_back(std::move(request));
  }
  return requests;
}

void apply_options(const Options& options, const Context& context, std::vector<Request>& requests,
                   std::vector<Warning>& warnings) {
  const Choices choices{options.targets, options.archs, options.plugins,
                        options.emits,   options.flags, !options.link.empty()};
  Settings settings = route(choices, context, requests, warnings, options.command == "build");
  settings["opt_level"] = options.opt_level;
  settings["jobs"] = options.jobs;
  settings["include_dirs"] = options.include_dirs;
  settings["defines"] = options.defines;
  for (auto& request : requests) request.settings = settings;
}

}  // namespace hawk::cli
