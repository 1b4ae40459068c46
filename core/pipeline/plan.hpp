#pragma once

#include <optional>
#include <vector>

#include "core/pipeline/choose.hpp"

namespace hawk::inline core::inline pipeline {

/// A source of a request, read and hashed.
struct SourceFile {
  std::string name;   ///< The file's own name; for one from memory, the name that it was given.
  std::string shown;  ///< Relative to the project, if it lies there.
  std::string dir;    ///< Empty for one from memory.
  const std::string* bytes = nullptr;  ///< Only for one from memory.
  Digest digest{};
  std::shared_ptr<const std::string> file_bytes{};

  std::string_view text() const { return bytes ? *bytes : *file_bytes; }
};

/// Checks a request's names and sizes, and reads its sources. It notes no evidence, because a
/// source is often too young for that until it has been compiled.
std::vector<SourceFile> read_sources(const RequestContext& context, const Request& request);
/// The request's own name, else its first source's stem.
std::string artifact_name(const Request& request);

/// Whether only a link can make one output of them.
bool needs_link(const PluginSet& plugins, const std::vector<SourceFile>& sources);

/// How one request is built for one target.
struct Plan {
  RequestContext context;
  const Request& request;
  std::vector<SourceFile> sources;
  const Plugin& plugin;
  const Toolchain& toolchain;
  const Output& output;
  bool is_linked = false;
  std::string plugin_version = plugin.api.version;  ///< As it enters the keys.
  std::vector<std::size_t> compiled{};     ///< The indices of the sources that are source code.
  std::map<std::size_t, Blob> prebuilt{};  ///< The others, which go to the link as they are.
  Strings asked_archs{};
  Strings images{};
  std::map<std::string, std::string> details{};
  std::vector<PlannedUnit> units{};
};

/// Chooses a plugin, and asks it for the units.
Plan make_plan(const RequestContext& context, const Request& request,
               std::vector<SourceFile> sources, const std::string& target);

}  // namespace hawk::inline core::inline pipeline
