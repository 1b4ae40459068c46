#include "cli/build_step.hpp"

#include <fcntl.h>

#include "build/pipeline.hpp"
#include "cli/depfile.hpp"
#include "cli/embed.hpp"
#include "hawk/bundle.hpp"

namespace hawk::cli {

std::string path_of(const Artifact& artifact, const std::string& target, const Options& options) {
  if (options.out.empty()) return options.embed;
  return std::filesystem::path(options.out) / bundle::file_name(artifact, target);
}

Result BuildStep::build(const BuildOptions& hooks) {
  if (options_.embed.empty() && options_.depfile.empty())
    return invocation_.context.build(requests_, hooks);
  Session session(invocation_.context, hooks);
  Dependencies& dependencies = session.dependencies.emplace();
  if (const auto& project = session.options.project) dependencies.files.insert(project->file);
  for (const Request& request : requests_) {
    for (const Source& source : request.sources) {
      dependencies.files.insert(absolute_path(source.name.native(), session.environment.cwd));
    }
  }
  auto result = run_pipeline(session, requests_, Goal::build);
  dependencies_ = std::move(dependencies);
  return result;
}

void BuildStep::check_outputs() const {
  const auto cwd = real_path(".");
  if (absolute_path(options_.embed, cwd) == absolute_path(options_.depfile, cwd)) {
    throw Error(ErrorKind::usage, "--embed and --depfile name the same file");
  }
  for (const auto& output : {options_.embed, options_.depfile}) {
    const auto own = status_of(output);
    const auto is_it = [&](const std::string& input) {
      const auto other = status_of(input);
      return other && other->st_dev == own->st_dev && other->st_ino == own->st_ino;
    };
    if (own && S_ISREG(own->st_mode) && std::ranges::any_of(dependencies_.files, is_it)) {
      throw Error(ErrorKind::usage,
                  quote(output) + " is an input of this build, and is left as it is");
    }
  }
}

void BuildStep::write(const Result& result) const {
  if (options_.embed.empty() && options_.depfile.empty()) return;
  check_outputs();
  Strings binaries;
  for (const auto& artifact : result.artifacts) {
    for (const auto& [target, entry] : artifact.entries)
      binaries.push_back(path_of(artifact, target, options_));
  }
  if (!options_.depfile.empty()) {
    write_depfile(options_.depfile, options_.embed.empty() ? binaries : Strings{options_.embed},
                  dependencies_);
    // One that has not changed would stay older than its inputs for good.
    for (const auto& path : options_.out.empty() ? Strings() : binaries)
      ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  }
  if (!options_.embed.empty()) write_embedded(result, options_.embed);
}

}  // namespace hawk::cli
