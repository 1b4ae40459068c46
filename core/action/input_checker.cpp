#include "core/action/input_checker.hpp"

#include <algorithm>

#include "database/record_types.hpp"
#include "exec/twins.hpp"
#include "exec/watcher/protocol.h"
#include "util/file_kinds.hpp"

namespace hawk::inline core::inline action {
namespace {

// Smaller files are hashed about as fast as their digest is looked up.
constexpr std::uint64_t worth_remembering = 32 << 10;

}  // namespace

const Root* find_root(const Roots& roots, std::string_view name) {
  const auto found = std::ranges::find(roots, name, &Root::name);
  return found == roots.end() ? nullptr : &*found;
}

void InputSet::add_all(const InputSet& other) {
  std::set<std::tuple<std::string, std::string, AccessKind, Digest>> known;
  for (const Input& each : inputs) known.emplace(each.root, each.path, each.kind, each.digest);
  for (const Input& each : other.inputs) {
    if (!known.contains({each.root, each.path, each.kind, each.digest})) inputs.push_back(each);
  }
  pins.insert(other.pins.begin(), other.pins.end());
  links.insert(other.links.begin(), other.links.end());
  searches.insert(other.searches.begin(), other.searches.end());
}

bool InputChecker::is_current(const InputSet& set, const Roots& roots) {
  for (const auto& [name, path] : set.pins) {
    const Root* root = find_root(roots, name);
    if (!root || root->path != path) return false;
  }
  const auto input_holds = [&](const Input& input) {
    const auto path = locate(input, roots);
    return !path.empty() && matches(input, path);
  };
  const auto link_holds = [&](const Link& link) {
    const auto path = locate(link, roots);
    return !path.empty() && system.link_text(path) == link.text;
  };
  const auto search_holds = [&](const auto& each) {
    return search(each.first.first, each.first.second) == each.second;
  };
  const auto twin_holds = [](const auto& each) { return each.first->twin == each.second; };
  return std::ranges::all_of(set.inputs, input_holds) &&
         std::ranges::all_of(set.links, link_holds) &&
         std::ranges::all_of(set.searches, search_holds) &&
         std::ranges::all_of(twins_now(set, roots), twin_holds);
}

bool InputChecker::matches(const Input& input, const std::string& path) {
  if (input.kind == AccessKind::absent) {
    // One look at a folder stands for all the names that were missing from it.
    auto proof = input.stamp && stamp(parent_of(path)) == input.stamp ? input.stamp : std::nullopt;
    if (system.is_recording()) {
      if (!proof) proof = folder_stamp_proving_absence(path);
      if (proof)
        system.note({path, Condition::absent_by_folder_stamp, std::string(proof->bytes())});
    }
    return proof || !exists(path);
  }
  const auto& status = look(path).status;
  const bool wants_folder = input.kind == AccessKind::folder || input.kind == AccessKind::listed;
  if (!status || (status->type == FileStatus::folder) != wants_folder) return false;
  if (input.kind == AccessKind::listed) system.note_status(path, status, true);
  if (input.kind == AccessKind::file || input.kind == AccessKind::folder) return true;
  // A kind that a later hawk has added does not use the content, and so never matches.
  if (!uses_content(input.kind)) return false;
  if (input.stamp == status->stamp) return true;
  return (input.kind == AccessKind::read ? digest_of_read(path) : digest(path)) == input.digest;
}

std::map<const Input*, std::string> InputChecker::twins_now(const InputSet& set,
                                                            const Roots& roots) {
  std::vector<Twin> twins;
  std::map<const Input*, std::string> relations;
  for (const Input& input : set.inputs) {
    if (input.twin.empty()) continue;
    twins.push_back({input.path, input.digest, stamp(locate(input, roots))});
    relations[&input];
  }
  // The map has the inputs in their own order.
  auto slot = relations.begin();
  for (auto& relation : relate_twins(twins)) (slot++)->second = std::move(relation);
  return relations;
}

Digest InputChecker::search(const std::string& variable, const std::string& name) {
  for (const auto& folder : split(system.variable_for_tool(variable), ":")) {
    const auto path = path_under(folder, name);
    if (matches({AccessKind::absent}, path) || is_folder(path)) continue;
    // Unrecorded, because the file's stamp stands for its permissions.
    if (variable != "PATH" || system.unrecorded_files().is_executable(path)) return digest(path);
  }
  return {};
}

std::optional<Input> InputChecker::confirm(const std::string& path, const FileAccess& access) {
  Input input{access.kind};
  if (!uses_content(access.kind)) return input;
  if (stamp(path) != access.stamp) return std::nullopt;
  if (access.checksum) {
    input.digest = hash_file(path, access.stamp, access.checksum, &look(path).is_data);
  } else {
    input.digest = access.kind == AccessKind::read ? digest_of_read(path) : digest(path);
  }
  if (input.digest.empty()) return std::nullopt;
  input.stamp = settled_stamp(path);
  return input;
}

const Digest& InputChecker::digest(const std::string& path) {
  File& file = look(path);
  if (!file.digest) file.digest = file.status ? compute_digest(path, *file.status) : Digest();
  return *file.digest;
}

// A remembered digest rests on the stamp, so only a file whose name says what it is may have one.
const Digest& InputChecker::digest_of_read(const std::string& path) {
  File& file = look(path);
  const bool is_regular = file.status && file.status->type == FileStatus::regular;
  if (!is_regular || is_named_as_code(path)) return digest(path);
  if (!file.digest) file.digest = hash_file(path, file.status->stamp, 0, &file.is_data);
  if (file.is_data && system.is_users(path)) system.mark_uncacheable();
  return *file.digest;
}

// Only the root file system is trusted, as others, such as cloud buckets, may not stamp their
// folders. A dangling link has no proof either, since its target can appear elsewhere.
std::optional<Stamp> InputChecker::folder_stamp_proving_absence(const std::string& path) {
  const auto& folder = look(parent_of(path)).status;
  if (!folder || folder->type != FileStatus::folder || !folder->is_settled) return std::nullopt;
  if (folder->stamp.device != stamp("/").device) return std::nullopt;
  // Unrecorded, because the folder's stamp stands for this look.
  return system.unrecorded_files().is_absent(path) ? std::optional(folder->stamp) : std::nullopt;
}

std::optional<Stamp> InputChecker::settled_stamp(const std::string& path) {
  const File& file = look(path);
  const bool is_trusted =
      file.status && file.status->is_settled && !(file.is_data && system.is_users(path));
  return is_trusted ? std::optional(file.status->stamp) : std::nullopt;
}

bool InputChecker::is_folder(const std::string& path) {
  const auto& status = look(path).status;
  return status && status->type == FileStatus::folder;
}

InputChecker::File& InputChecker::look(const std::string& path) {
  const auto [slot, is_new] = files_.try_emplace(path);
  File& file = slot->second;
  // Unrecorded here, because it is noted below for each request that shares the look.
  if (is_new) file.status = system.unrecorded_files().status(path);
  system.note_status(path, file.status);
  return file;
}

Digest InputChecker::compute_digest(const std::string& path, const FileStatus& status) {
  if (status.type == FileStatus::folder) return sha256(join(system.list(path), "/"));
  if (status.type != FileStatus::regular) return {};
  if (!status.is_settled || status.stamp.size < worth_remembering)
    return hash_file(path, status.stamp, 0);

  const auto key = record_type::digest + Sha256().add(status.stamp.bytes()).add(path).finish();
  system.note_record(key);
  if (auto known = cache_.get_memo(key)) return std::move(*known);
  auto computed = hash_file(path, status.stamp, 0);
  if (!computed.empty()) cache_.put_memo(key, computed);
  return computed;
}

// The digest is empty unless the file kept this stamp, and has this checksum if one is given.
Digest InputChecker::hash_file(const std::string& path, const Stamp& stamp, std::uint64_t checksum,
                               bool* holds_data) const {
  Sha256 hash;
  std::uint64_t sum = HAWK_WATCH_CHECKSUM_START;
  // Unrecorded, because the file's stamp stands for its content.
  const FileSystem& files = system.unrecorded_files();
  const bool is_read = files.read_unchanged(path, stamp, [&](std::string_view block) {
    if (holds_data) *std::exchange(holds_data, nullptr) = is_data(path, block);
    hash.add(block);
    if (checksum) sum = hawk_watch_checksum(sum, block.data(), block.size());
  });
  return is_read && (!checksum || sum == checksum) ? hash.finish() : "";
}

}  // namespace hawk::inline core::inline action
