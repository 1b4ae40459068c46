#include "cli/build_step.hpp"

#include <fcntl.h>

#include <algorithm>

#include "cli/depfile.hpp"
#include "cli/embed.hpp"
#include "hawk/bundle.hpp"
#include "util/files.hpp"

namespace hawk::cli {
namespace {

void touch(const std::string& path) {
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

}  // namespace

std::string path_of(const Artifact& artifact, const std::string& target, const Options& options) {
  if (options.out.empty()) return options.embed;
  return std::filesystem::path(options.out) / bundle::file_name(artifact, target);
}

Result BuildStep::build(const BuildOptions& hooks) {
  if (options_.embed.empty() && options_.depfile.empty())
    return invocation_.context.build(requests_, hooks);
  return invocation_.context.build(requests_, hooks, inputs_);
}

void BuildStep::refuse_if_input(const std::string& output) const {
  const auto own = status_of(output);
  const auto is_it = [&](const std::string& input) {
    const auto other = status_of(input);
    return other && other->st_dev == own->st_dev && other->st_ino == own->st_ino;
  };
  if (own && S_ISREG(own->st_mode) && std::ranges::any_of(inputs_.files, is_it)) {
    throw Error(ErrorKind::usage,
                quote(output) + " is an input of this build, and is left as it is");
  }
}

void BuildStep::write_depfile(const Result& result) const {
  Strings binaries;
  for (const auto& artifact : result.artifacts) {
    for (const auto& [target, entry] : artifact.entries)
      binaries.push_back(path_of(artifact, target, options_));
  }
  const auto text = depfile_text(
      options_.depfile, options_.embed.empty() ? binaries : Strings{options_.embed}, inputs_);
  // On most hits the file is as it should be. It then needs neither a write nor a look at each
  // input.
  if (has_content(options_.depfile, text)) {
    touch(options_.depfile);
  } else {
    refuse_if_input(options_.depfile);
    replace_file(options_.depfile, {text});
  }
  // A binary that has not changed would stay older than its inputs for good.
  if (!options_.out.empty()) std::ranges::for_each(binaries, touch);
}

void BuildStep::write(const Result& result) const {
  if (options_.embed.empty() && options_.depfile.empty()) return;
  const auto cwd = real_path(".");
  if (absolute_path(options_.embed, cwd) == absolute_path(options_.depfile, cwd)) {
    throw Error(ErrorKind::usage, "--embed and --depfile name the same file");
  }
  refuse_if_input(options_.embed);
  if (!options_.depfile.empty()) write_depfile(result);
  if (!options_.embed.empty()) write_embedded(result, options_.embed);
}

}  // namespace hawk::cli
