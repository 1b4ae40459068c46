#include "modules/bundle/prebuilt.hpp"

#include "gpu/read/scan.hpp"
#include "gpu/run/devices.hpp"
#include "gpu/run/judge.hpp"
#include "modules/bundle/manifest.hpp"
#include "modules/bundle/provenance.hpp"
#include "util/cpu_features.hpp"
#include "util/machine.hpp"

namespace hawk::bundle {
namespace {

// A manifest, which a library that asks for a thousand kernels should parse only once.
struct Shelf {
  Stamp stamp;
  Json manifest;
  std::multimap<std::string, const Json*> by_digest{};
};

std::shared_ptr<const Shelf> open_shelf(const std::string& dir) {
  struct Known {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<const Shelf>> by_folder;
  };
  static auto* const per_process = new PerProcess<Known>;
  Known& known = per_process->get();
  const std::lock_guard lock(known.mutex);
  const auto status = status_of(dir + "/" + manifest_name);
  const auto stamp = status && Stamp::of(*status).is_settled() ? Stamp::of(*status) : Stamp();
  auto& slot = known.by_folder[dir];
  if (slot && slot->stamp == stamp && stamp != Stamp()) return slot;
  const auto shelf = std::make_shared<Shelf>(stamp, read_manifest(dir, build_again));
  for (const auto& artifact : shelf->manifest["artifacts"]) {
    for (const auto& entry : artifact["entries"]) {
      if (entry.contains("request"))
        shelf->by_digest.emplace(entry["request"].at("digest"), &entry);
    }
  }
  return slot = shelf;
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
  Search(const Draft& draft, const std::string& target)
      : draft_(draft),
        target_(target),
        wanted_(describe_request(draft.setup, draft.request, draft.sources, target)) {}

  std::optional<Entry> run() {
    for (const auto& dir : setup_.settings.at("bundle_path").items) {
      try {
        if (auto entry = search_in(dir)) return entry;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::input) throw;
        setup_.warn({"bundle-skipped", error.what()});
      } catch (const Json::exception&) {
        setup_.warn({"bundle-skipped", damaged_manifest(dir, build_again).what()});
      }
    }
    if (fallback_) return fallback_;
    for (const auto& reason : near_misses_) setup_.warn({"bundle-skipped", reason});
    Strings reasons = near_misses_.empty() ? namesakes_ : near_misses_;
    if (reasons.empty()) reasons.push_back("no bundle on bundle_path has " + title());
    setup_.unanswered += "\n" + join(reasons, "\n");
    return std::nullopt;
  }

 private:
  std::string title() const { return artifact_name(draft_.request) + " (" + target_ + ")"; }
  std::string passed_over(const std::string& dir, const std::string& why) const {
    return "the bundle " + quote(dir) + " does not answer " + title() + ": " + why;
  }

  // The bundle and the headers are the user's files, which every call checks.
  template <class Action>
  auto with_users_files(const Action& action) const {
    const Ledger::Scope scope(draft_.ledger, [](const std::string&) { return true; });
    return action();
  }

  std::optional<Entry> search_in(const std::string& dir) {
    auto& dependencies = setup_.session.dependencies;
    const auto shelf = with_users_files([&] { return open_shelf(dir); });
    if (dependencies) dependencies->files.insert(dir + "/" + manifest_name);
    const auto [first, last] = shelf->by_digest.equal_range(wanted_.digest);
    for (auto each = first; each != last; ++each) {
      auto entry =
          with_users_files([&] { return read_entry(dir, shelf->manifest, *each->second); });
      const auto provenance = decode_provenance(entry.provenance);
      needs_jit_ = false;
      auto why = misfit(entry, provenance);
      if (why.empty()) why = with_users_files([&] { return changed_header(provenance); });
      if (!why.empty()) {
        near_misses_.push_back(passed_over(dir, why));
      } else if (!needs_jit_) {
        return entry;
      } else if (!fallback_) {
        fallback_ = std::move(entry);
      }
    }
    note_namesake(dir, shelf->manifest);
    return std::nullopt;
  }

  void note_namesake(const std::string& dir, const Json& manifest) {
    const Json name = artifact_name(draft_.request);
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
    const auto path = changed_input(provenance.inputs, setup_, draft_.sources);
    return path.empty() ? "" : quote(path) + " is not as it was when the bundle was built";
  }

  // Empty if the entry will do here.
  std::string misfit(const Entry& entry, const Provenance& provenance) {
    const auto& plugin = setup_.settings.text(target_ + ".plugin");
    if (!plugin.empty() && plugin != entry.plugin) return "it was built by " + entry.plugin;
    // Plugins of one target can differ in what they link by default.
    const auto& emit = setup_.settings.text(target_ + ".emit");
    if (!emit.empty() && emit != entry.emit) return "its output is " + entry.emit;
    const auto archs = choose_archs(setup_, speaker_for(setup_, target_));
    const bool is_for_this_cpu = target_ == "host" && archs.items == Strings{"native"};
    if (is_for_this_cpu) return misfit_for_cpu(entry);
    if (archs.from == Origin::built_in) return {};
    if (archs.from == Origin::probe && (target_ == "cuda" || target_ == "hip")) {
      return misfit_for_gpus(entry, archs.items);
    }
    for (const auto& arch : archs.items) {
      if (contains(entry.images, arch) || contains(provenance.archs, arch)) continue;
      return "it holds " + join(entry.images, " ") + ", and not " + arch;
    }
    return {};
  }

  static std::string misfit_for_cpu(const Entry& entry) {
    boot_identity();  // The answer is about this machine, and so its shortcut must be.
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

  const Draft& draft_;
  Setup& setup_ = draft_.setup;
  const std::string& target_;
  const Provenance wanted_;
  Strings near_misses_, namesakes_;
  bool needs_jit_ = false;
  std::optional<Entry> fallback_;  // The driver would have to compile its PTX.
};

}  // namespace

std::optional<Entry> find_prebuilt(const Draft& draft, const std::string& target) {
  if (draft.setup.settings.at("bundle_path").items.empty()) return std::nullopt;
  const Span span(draft.setup.session, "search the bundles");
  return Search(draft, target).run();
}

}  // namespace hawk::bundle
