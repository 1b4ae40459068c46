#include "modules/bundle/prebuilt.hpp"

#include "gpu/read/scan.hpp"
#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "modules/bundle/manifest.hpp"
#include "modules/bundle/provenance.hpp"
#include "util/cpu_features.hpp"

namespace hawk::bundle {
namespace {

// A parsed manifest. It is cached, so that a library that asks for many kernels parses it once.
struct ManifestIndex {
  Stamp stamp;
  Json manifest;
  std::multimap<std::string, const Json*> by_digest{};
};

std::shared_ptr<const ManifestIndex> open_index(const std::string& dir, const SystemView& system) {
  struct Known {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<const ManifestIndex>> by_folder;
  };
  static auto* const per_process = new PerProcess<Known>;
  Known& known = per_process->get();
  const std::lock_guard lock(known.mutex);
  const auto status = system.status(dir + "/" + manifest_name);
  const auto stamp = status && status->is_settled ? status->stamp : Stamp();
  auto& slot = known.by_folder[dir];
  if (slot && slot->stamp == stamp && stamp != Stamp()) return slot;
  const auto index =
      std::make_shared<ManifestIndex>(stamp, read_manifest(dir, build_again, system));
  for (const auto& artifact : index->manifest["artifacts"]) {
    for (const auto& entry : artifact["entries"]) {
      if (entry.contains("request"))
        index->by_digest.emplace(entry["request"].at("digest"), &entry);
    }
  }
  return slot = index;
}

std::string first_difference(const Strings& theirs, const Strings& ours) {
  const auto [their, our] = std::ranges::mismatch(theirs, ours);
  const auto is_shared = [&](auto item, const Strings& own, const Strings& other) {
    return item == own.end() || contains(other, *item);
  };
  if (their != theirs.end() && !is_shared(their, theirs, ours) && is_shared(our, ours, theirs)) {
    return "it was built with " + quote(*their);
  }
  if (our == ours.end()) return "it was built for another request";
  if (their == theirs.end() || is_shared(their, theirs, ours)) {
    return "it was built without " + quote(*our);
  }
  return "it was built with " + quote(*their) + ", not " + quote(*our);
}

class Search {
 public:
  explicit Search(const TargetRequest& request)
      : request_(request),
        wanted_(describe_request(context_.request, request.request, request.sources, target_)) {}

  std::optional<Entry> run() {
    for (const auto& dir : context_.settings().at("bundle_path").items) {
      try {
        if (auto entry = search_in(dir)) return entry;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::input) throw;
        context_.warn({"bundle-skipped", error.what()});
      } catch (const Json::exception&) {
        context_.warn({"bundle-skipped", damaged_manifest(dir, build_again).what()});
      }
    }
    if (fallback_) return fallback_;
    for (const auto& reason : near_misses_) context_.warn({"bundle-skipped", reason});
    Strings reasons = near_misses_.empty() ? namesakes_ : near_misses_;
    if (reasons.empty()) reasons.push_back("no bundle on bundle_path has " + title());
    request_.why_unanswered += "\n" + join(reasons, "\n");
    return std::nullopt;
  }

 private:
  std::string title() const { return artifact_name(request_.request) + " (" + target_ + ")"; }
  std::string passed_over(const std::string& dir, const std::string& why) const {
    return "the bundle " + quote(dir) + " does not answer " + title() + ": " + why;
  }

  std::optional<Entry> search_in(const std::string& dir) {
    const auto index = open_index(dir, users_files_);
    if (request_.inputs) request_.inputs->files.insert(dir + "/" + manifest_name);
    const bool is_known = index->by_digest.contains(wanted_.digest);
    const auto [first, last] =
        index->by_digest.equal_range(is_known ? wanted_.digest : released_digest(wanted_));
    for (auto each = first; each != last; ++each) {
      auto entry = read_entry(dir, index->manifest, *each->second, users_files_);
      const auto provenance = decode_provenance(entry.provenance);
      needs_jit_ = false;
      auto why = misfit(entry, provenance);
      if (why.empty()) why = changed_header(provenance);
      if (!why.empty()) {
        near_misses_.push_back(passed_over(dir, why));
      } else if (!needs_jit_) {
        return entry;
      } else if (!fallback_) {
        fallback_ = std::move(entry);
      }
    }
    note_namesake(dir, index->manifest);
    return std::nullopt;
  }

  void note_namesake(const std::string& dir, const Json& manifest) {
    const Json name = artifact_name(request_.request);
    for (const auto& artifact : manifest["artifacts"]) {
      if (artifact["name"] != name || !artifact["entries"].contains(target_)) continue;
      const Json& entry = artifact["entries"][target_];
      namesakes_.push_back(
          passed_over(dir, entry.contains("request")
                               ? first_difference(entry["request"].at("facts"), wanted_.facts)
                               : "it could not be cached, so what it depends on is not known"));
    }
  }

  std::string changed_header(const Provenance& provenance) const {
    const auto path = changed_input(provenance.inputs, request_);
    return path.empty() ? "" : quote(path) + " is not as it was when the bundle was built";
  }

  // Returns why the entry cannot be used here, or an empty string if it can.
  std::string misfit(const Entry& entry, const Provenance& provenance) {
    const auto& plugin = context_.settings().text(target_ + ".plugin");
    if (!plugin.empty() && plugin != entry.plugin) return "it was built by " + entry.plugin;
    // Plugins of one target can differ in what they link by default.
    const auto& emit = context_.settings().text(target_ + ".emit");
    if (!emit.empty() && emit != entry.emit) return "its output is " + entry.emit;
    const auto archs = choose_archs(context_, preferred_plugin(context_.request, target_));
    const bool is_for_this_cpu = target_ == "host" && archs.items == Strings{"native"};
    if (is_for_this_cpu) return misfit_for_cpu(entry);
    if (archs.from == Origin::built_in) return {};
    if (archs.from == Origin::probe && (target_ == "cuda" || target_ == "hip")) {
      return misfit_for_gpus(entry, archs.items);
    }
    for (const auto& arch : archs.items) {
      if (contains(provenance.archs, arch)) continue;
      // The image sm_86 of a request for sm_86(compute_80) has other code.
      for (const auto& asked : provenance.archs) {
        if (asked.starts_with(arch + "(")) return "it holds " + asked + ", and not " + arch;
      }
      if (contains(entry.images, arch)) continue;
      return "it holds " + join(entry.images, " ") + ", and not " + arch;
    }
    return {};
  }

  std::string misfit_for_cpu(const Entry& entry) const {
    context_.system.note_machine();
    const auto features = entry.details.find("features");
    if (!gpu::Elf::matches(entry.binary) || features == entry.details.end()) {
      return "it does not say which CPUs it runs on; name its host.arch";
    }
    return cpu_misfit(gpu::Elf(entry.binary).header().e_machine, features->second);
  }

  std::string misfit_for_gpus(const Entry& entry, const Strings& archs) {
    const auto fatbins = gpu::scan(entry.binary).fatbins;
    for (const auto& device : gpu::resolve_devices(archs, {})) {
      const auto judgement = gpu::judge(fatbins, device.arch);
      needs_jit_ |= judgement.verdict == gpu::Judgement::jit;
      if (judgement.verdict != gpu::Judgement::none) continue;
      return "it does not run on " + device.name + ": " + judgement.reason;
    }
    return {};
  }

  const TargetRequest& request_;
  const RequestContext& context_ = request_.context;
  // A bundle counts as one of the user's files, which are checked on every call.
  const SystemView users_files_ = context_.system.with_users_paths();
  const std::string& target_ = request_.target;
  const Provenance wanted_;
  Strings near_misses_, namesakes_;
  bool needs_jit_ = false;
  std::optional<Entry> fallback_;  // This entry fits, but the driver would have to compile its PTX.
};

}  // namespace

std::optional<Entry> find_prebuilt(const TargetRequest& wanted) {
  if (wanted.context.settings().at("bundle_path").items.empty()) return std::nullopt;
  const Span span(wanted.context.diagnostics, "search the bundles");
  return Search(wanted).run();
}

}  // namespace hawk::bundle
