#include <fcntl.h>
#include <sys/file.h>

#include "hawk/bundle.hpp"
#include "modules/bundle/manifest.hpp"
#include "modules/bundle/provenance.hpp"
#include "util/files.hpp"
#include "util/limits.hpp"
#include "util/sha256.hpp"

namespace hawk::bundle {
namespace {

constexpr std::uint64_t max_manifest_bytes = 256 << 20;

bool is_manifest(const Json& json) {
  if (!json.is_object() || json.value("hawk_bundle", Json()) != format) return false;
  if (json.contains("inputs") && !json["inputs"].is_object()) return false;
  const auto artifacts = json.find("artifacts");
  return artifacts != json.end() && artifacts->is_array() &&
         std::ranges::all_of(*artifacts, [](const Json& each) {
           return each.contains("name") && each.contains("entries") && each["entries"].is_object();
         });
}

Kernel read_kernel(const Json& json) {
  const auto count = [&](const char* name) {
    return json.contains(name) ? std::optional(json[name].get<std::int64_t>()) : std::nullopt;
  };
  return {json.at("name"),    json.at("symbol"),     json.at("arch"),
          count("registers"), count("shared_bytes"), count("spill_bytes")};
}

}  // namespace

Error damaged_manifest(const std::filesystem::path& dir, const char* hint) {
  return {ErrorKind::input, quote((dir / manifest_name).native()) +
                                " is damaged, or not one that this hawk wrote; " + hint};
}

Entry read_entry(const std::filesystem::path& dir, const Json& manifest, const Json& json,
                 const SystemView& system) {
  const std::string name = json.at("file");
  if (holds(name, "/")) throw damaged_manifest(dir, build_again);
  const auto file = dir / name;
  Entry entry;
  entry.hit = true;
  entry.origin = "bundle";
  entry.binary = system.read(file, limits::image_bytes, "the bundle's file");
  if (hex(sha256(entry.binary)) != json.at("sha256").get<std::string>()) {
    throw Error(ErrorKind::input,
                quote(file.native()) + " is not the file that its manifest lists; " + build_again);
  }
  entry.extension = name.substr(name.rfind('.') + 1);
  json.at("key").get_to(entry.key);
  json.at("plugin").get_to(entry.plugin);
  json.at("toolchain").get_to(entry.toolchain);
  json.at("emit").get_to(entry.emit);
  json.at("opt_level").get_to(entry.opt_level);
  json.at("ignored").get_to(entry.ignored);
  json.at("images").get_to(entry.images);
  json.at("details").get_to(entry.details);
  for (const auto& kernel : json.at("kernels")) entry.kernels.push_back(read_kernel(kernel));
  if (json.contains("request")) {
    const Json& request = json["request"];
    const std::string inputs = request.at("inputs");
    entry.provenance = encode(
        Provenance{request.at("digest"), request.at("facts"), request.at("archs"),
                   inputs.empty() ? Strings() : manifest.at("inputs").at(inputs).get<Strings>()});
  }
  return entry;
}

Json read_manifest(const std::filesystem::path& dir, const char* hint, const SystemView& system) {
  const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth < 32; };
  const auto text = system.read(dir / manifest_name, max_manifest_bytes, "the bundle's manifest");
  auto manifest = Json::parse(text, is_shallow, false);
  if (!is_manifest(manifest)) throw damaged_manifest(dir, hint);
  return manifest;
}

Result read(const std::filesystem::path& dir) try {
  // Lock the folder, because a writer replaces the binaries before it replaces the manifest.
  const Fd lock(::open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) {
    throw Error(ErrorKind::input, "cannot open the bundle " + quote(dir.native()) + ": " +
                                      last_error() + "; name the folder that holds manifest.json");
  }
  ::flock(lock.get(), LOCK_SH);
  const SystemView system(*Environment::current());
  const auto manifest = read_manifest(dir, build_again, system);
  Result result;
  for (const auto& json : manifest["artifacts"]) {
    Artifact& artifact = result.artifacts.emplace_back(Artifact{json["name"], {}});
    for (const auto& [target, entry] : json["entries"].items()) {
      artifact.entries.emplace(target, read_entry(dir, manifest, entry, system));
    }
  }
  return result;
} catch (const Json::exception&) {
  throw damaged_manifest(dir, build_again);
}

}  // namespace hawk::bundle
