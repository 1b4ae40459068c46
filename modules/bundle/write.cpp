#include "hawk/bundle.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <set>

#include "modules/bundle/manifest.hpp"
#include "modules/bundle/provenance.hpp"
#include "util/files.hpp"
#include "util/machine.hpp"
#include "util/sha256.hpp"

namespace hawk::bundle {
namespace {

void check_distinct(const Result& result) {
  std::set<Strings> seen;
  for (const auto& artifact : result.artifacts) {
    for (const auto& [target, entry] : artifact.entries) {
      if (seen.insert({artifact.name, target}).second) continue;
      throw Error(ErrorKind::usage, "two artifacts for " + target + " are named " +
                                        quote(artifact.name) +
                                        ", and one would overwrite the other; name them apart in " +
                                        "hawk.toml, or write them to two folders");
    }
  }
}

// Keeps other writers out of a folder while it lives.
class Writer {
 public:
  explicit Writer(const std::filesystem::path& dir) : dir_(dir.string() + "/") {
    if (make_folders(dir)) lock_ = Fd(::open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock_) {
      throw Error(ErrorKind::input,
                  "cannot write a bundle to " + quote(dir.native()) + ": " + last_error());
    }
    // Under the lock one name will do, so a killed writer's file does not stay for long.
    const bool is_locked = ::flock(lock_.get(), LOCK_EX) == 0;
    partial_ = dir_ + ".hawk-partial" + (is_locked ? "" : std::to_string(thread_id()));
  }

  // By renaming, so that a program which has the old file loaded goes on unharmed.
  void put(const std::string& name, std::string_view bytes, mode_t mode) const {
    const auto path = dir_ + name;
    const auto status = status_of(path);
    const bool has_same_mode = status && (status->st_mode & S_IXUSR) == (mode & S_IXUSR);
    if (has_same_mode && has_content(path, bytes)) return;
    ::unlink(partial_.c_str());
    try {
      write_file(partial_, bytes, mode);
      if (::rename(partial_.c_str(), path.c_str()) != 0) {
        throw Error(ErrorKind::input, "cannot write " + quote(path) + ": " + last_error());
      }
    } catch (const Error& error) {
      ::unlink(partial_.c_str());
      throw Error(error.kind(), replace_all(error.what(), partial_, path));
    }
  }

 private:
  std::string dir_, partial_;
  Fd lock_;
};

Json& entries_of(Json& artifacts, const std::string& name) {
  for (auto& artifact : artifacts) {
    if (artifact["name"] == name) return artifact["entries"];
  }
  artifacts.push_back({{"name", name}, {"entries", Json::object()}});
  return artifacts.back()["entries"];
}

// Kernels that include the same headers share the list.
Json request_json(const Provenance& provenance, Json& manifest) {
  const auto list =
      provenance.inputs.empty() ? "" : short_hex(sha256(join(provenance.inputs, "\n")));
  if (!list.empty() && !manifest["inputs"].contains(list))
    manifest["inputs"][list] = provenance.inputs;
  return {{"digest", provenance.digest},
          {"facts", provenance.facts},
          {"archs", provenance.archs},
          {"inputs", list}};
}

void drop_unused_inputs(Json& manifest) {
  if (!manifest.contains("inputs")) return;
  auto all = std::exchange(manifest["inputs"], Json::object());
  const Json::json_pointer where("/request/inputs");
  for (const auto& artifact : manifest["artifacts"]) {
    for (const auto& entry : artifact["entries"]) {
      if (!entry.contains(where) || !entry[where].is_string()) continue;
      const std::string list = entry[where];
      if (all.contains(list)) manifest["inputs"].emplace(list, std::move(all[list]));
    }
  }
}

}  // namespace

std::string file_name(const Artifact& artifact, const std::string& target) {
  return artifact.name + "." + target + "." + artifact.entries.at(target).extension;
}

void write(const Result& result, const std::filesystem::path& dir) {
  check_distinct(result);
  const Writer writer(dir);
  auto manifest = status_of(dir / manifest_name)
                      ? read_manifest(dir, "remove it, or write to another folder",
                                      SystemView(*Environment::current()))
                      : empty_manifest();
  for (const auto& artifact : result.artifacts) {
    for (const auto& [target, entry] : artifact.entries) {
      const auto file = file_name(artifact, target);
      writer.put(file, entry.binary,
                 entry.emit == "executable" || entry.emit == "shared" ? 0777 : 0666);
      Json item = {{"file", file}, {"sha256", hex(sha256(entry.binary))}};
      item.update(describe_entry(entry));
      if (!entry.provenance.empty()) {
        item["request"] = request_json(decode_provenance(entry.provenance), manifest);
      }
      entries_of(manifest["artifacts"], artifact.name)[target] = std::move(item);
    }
  }
  drop_unused_inputs(manifest);
  writer.put(manifest_name, json_text(manifest), 0666);
}

}  // namespace hawk::bundle
