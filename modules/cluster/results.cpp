#include "modules/cluster/results.hpp"

#include "exec/outputs.hpp"
#include "exec/watcher/protocol.h"
#include "util/file_kinds.hpp"

namespace hawk::cluster {
namespace {

std::string describe(const Input& input, InputChecker& checker) {
  if (input.kind == AccessKind::absent) return quote(input.path) + " is missing there";
  return quote(input.path) + (checker.exists(input.path) ? " differs there" : " is only there");
}

Mismatch find_differences(const InputSet& set, const Manifest& manifest, InputChecker& checker) {
  Mismatch found;
  for (const Input& input : set.inputs) {
    if (checker.matches(input, input.path)) continue;
    if (input.kind == AccessKind::program)
      return {"it has another toolchain: " + describe(input, checker)};
    if (found.description.empty()) found.description = describe(input, checker);
    if (input.kind != AccessKind::listed && manifest.may_send(input.path)) {
      found.remedies.insert(input.path);
    }
  }
  for (const Link& link : set.links) {
    if (link_text(link.path) == link.text) continue;
    if (found.description.empty())
      found.description = "the link " + quote(link.path) + " differs there";
    if (manifest.may_send(link.path)) found.remedies.insert(link.path);
  }
  if (found.description.empty()) found.description = "equal headers have other times there";
  return found;
}

// Debug information can hold the times of sources and headers.
Mismatch compare_times(const InputSet& set, const Manifest& manifest, InputChecker& checker) {
  Mismatch found;
  for (const Input& input : set.inputs) {
    const bool counts = is_named_as_code(input.path) && !is_shared_library(name_of(input.path)) &&
                        !manifest.is_temporary(input.path);
    if (!counts ||
        input.stamp.value_or(Stamp()).modified_ns == checker.stamp(input.path).modified_ns) {
      continue;
    }
    found.description = quote(input.path) + " has another time there";
    found.remedies.insert(input.path);
  }
  return found;
}

// hawk itself has written these, and replaces rather than changes them. Many are megabytes long.
bool is_own_file(const Input& input, const Manifest& manifest) {
  const auto node = manifest.nodes().find(input.path);
  return manifest.is_temporary(input.path) && node != manifest.nodes().end() &&
         node->second.content == input.digest;
}

void add_stamps_of_temporary_files(InputSet& set, const Manifest& manifest) {
  for (Input& input : set.inputs) {
    if (input.kind == AccessKind::read && is_own_file(input, manifest))
      input.stamp = manifest.nodes().at(input.path).stamp;
  }
}

// A file that is too young for its stamp to tell a change needs a checksum, as the watcher gives
// it.
std::optional<FileAccess> as_seen_here(const Input& input, const Manifest& manifest,
                                       InputChecker& checker) {
  FileAccess access{input.kind};
  if (!uses_content(input.kind)) return access;
  access.stamp = checker.stamp(input.path);
  if (input.kind != AccessKind::read || checker.settled_stamp(input.path) ||
      is_own_file(input, manifest))
    return access;
  Sha256 hash;
  access.checksum = HAWK_WATCH_CHECKSUM_START;
  const bool is_read =
      FileSystem::real().read_unchanged(input.path, access.stamp, [&](std::string_view block) {
        hash.add(block);
        access.checksum = hawk_watch_checksum(access.checksum, block.data(), block.size());
      });
  return is_read && hash.finish() == input.digest ? std::optional(access) : std::nullopt;
}

}  // namespace

Mismatch check_inputs(Reply& reply, const Task& task, const Manifest& manifest, FileIndex& index) {
  InputSet& set = reply.record;
  if (set.inputs.empty()) throw Fault("its result does not say what it was made from");
  InputChecker checker(task.context.cache(),
                       task.context.system.unrecorded().with_users_paths(task.is_users));
  auto times = task.uses_file_times ? compare_times(set, manifest, checker) : Mismatch();
  set.forget_stamps();
  index.add_checked_stamps(set);
  add_stamps_of_temporary_files(set, manifest);
  if (!checker.is_current(set, {})) return find_differences(set, manifest, checker);
  if (!times.description.empty()) return times;
  index.note_checked(set, checker);

  FileAccesses& seen = reply.outcome.accesses;
  const auto named_absolutely = std::exchange(seen.paths, {});
  for (const Input& input : set.inputs) {
    auto access = as_seen_here(input, manifest, checker);
    if (!access) return {quote(input.path) + " changed during the compile", {input.path}};
    access->is_named_absolutely = named_absolutely.contains(input.path);
    seen.add(input.path, *access);
  }
  for (const Link& link : set.links) seen.add_link(link.path, link.text);
  return {};
}

void write_outputs(const Reply& reply, const Manifest& manifest) try {
  for (const auto& [name, bytes] : reply.record.blobs) {
    const auto path = name.substr(std::min<std::size_t>(1, name.size()));
    if (!path.starts_with('/') || holds(path + "/", "/../")) throw Fault("its result is damaged");
    struct stat status;
    if (name.starts_with('d')) {
      make_folders(path);
    } else if (manifest.is_temporary(path) || is_regular_or_absent(path, status)) {
      write_output(path, bytes, name.starts_with('x'));
    } else {
      throw Fault(quote(path) + " is not a regular file");
    }
  }
} catch (const Error& error) {
  throw Fault(error.what());
}

}  // namespace hawk::cluster
