#include "modules/remote/tier.hpp"

#include <numeric>

#include "hawk/ext.hpp"
#include "modules/remote/leases.hpp"
#include "modules/remote/seal.hpp"
#include "util/limits.hpp"

namespace hawk::remote {
namespace {

std::string name_as_text(const std::string& name) {
  return name.front() + hex(std::string_view(name).substr(1));
}

// The connection lasts for only one call, so idle machines hold no connections.
class RemoteTier : public Tier {
 public:
  RemoteTier(Options options, LocalCache& local, Warnings& warnings, bool may_compile)
      : options_(std::move(options)),
        sealer_(options_.key_file),
        status_(local.can_store() ? local.tier_folder() : "", options_),
        warnings_(warnings),
        access_(status_.pause_left().count() > 0 ? status_.read().access : Access::full),
        backend_(make_backend(options_, counters_)),
        leases_(std::make_unique<Leases>(
            [this](Access needed, const auto& action) { return guard(needed, action); },
            options_.is_writable, backend_->lease_time(), counters_)) {
    // Warn only if compiling is not allowed. Otherwise a compile soon makes up for the miss.
    if (access_ == Access::none && !may_compile) warn_of_pause(status_.read().problem.data());
  }

  ~RemoteTier() override {
    leases_.reset();
    counters_[Counter::misses] += missed_.size();
    counters_[Counter::skipped] += skipped_.size();
    status_.add(counters_);
  }

  void get(const Strings& names, const Accept& accept) override {
    std::vector<std::size_t> wanted(names.size());
    std::iota(wanted.begin(), wanted.end(), 0);
    Strings rejections(names.size());
    const bool are_results = names.empty() || !is_note(names.front());
    for (std::size_t skipped = 0; !wanted.empty(); ++skipped) {
      Strings texts;
      for (const auto index : wanted) texts.push_back(name_as_text(names[index]));
      std::vector<std::optional<std::string>> values(texts.size());
      if (skipped < values_per_name &&
          !guard(Access::read, [&](Backend& backend) { values = backend.get(texts, skipped); })) {
        const std::lock_guard lock(mutex_);
        if (are_results) skipped_.insert(texts.begin(), texts.end());
        return;
      }
      std::vector<std::size_t> still_wanted;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        const auto& name = names[wanted[i]];
        const auto sealed = std::exchange(values[i], {});
        const auto record = sealed ? open(name, *sealed, rejections[wanted[i]]) : std::nullopt;
        const bool is_hit = record && accept(wanted[i], *record);
        if (!are_results) continue;
        if (sealed && !is_hit) still_wanted.push_back(wanted[i]);
        if (!sealed || is_hit) count(name, is_hit);
        if (const auto& why = rejections[wanted[i]]; !sealed && !why.empty()) {
          warnings_.add({"remote-rejected", "an entry of " + title() + " was not used: it " + why});
        }
      }
      wanted = std::move(still_wanted);
    }
  }

  void put(const std::string& name, std::string_view value) override {
    if (!options_.is_writable) return;
    if (value.size() > limits::remote_entry_bytes) {
      return warnings_.add({"cache-too-small", "a result was not shared, as it is over 256 MiB"});
    }
    const auto send = [&](Backend& backend) {
      backend.put(name_as_text(name), sealer_.seal(name, value));
    };
    if (guard(Access::full, send) && !is_note(name)) ++counters_[Counter::stored];
  }

  Lease lease(const std::string& name) override { return leases_->ask(name_as_text(name)); }

 private:
  std::string title() const { return "the remote cache " + options_.address.shown; }

  bool guard(Access needed, const std::function<void(Backend&)>& action) {
    if (access_ < needed) return false;
    try {
      action(*backend_);
      return true;
    } catch (const Refusal& refusal) {
      // A remote that refuses writes because it is full can still be read.
      pause(needed == Access::full ? Access::read : Access::none, refusal.what());
    } catch (const std::exception& fault) {
      pause(Access::none, fault.what());
    }
    return false;
  }

  void pause(Access left, const std::string& problem) {
    const std::lock_guard lock(mutex_);
    if (access_ <= left) return;
    access_ = left;
    status_.pause(pause_after_fault(options_), left, problem);
    if (counters_[Counter::errors]++ == 0) warn_of_pause(problem);
  }

  void warn_of_pause(const std::string& problem) const {
    const auto time = std::chrono::ceil<std::chrono::seconds>(pause_after_fault(options_));
    warnings_.add({"remote-unavailable",
                   title() + " failed (" + problem + "), and is " +
                       (access_ == Access::read ? "only read" : "left alone") + " for " +
                       std::to_string(time.count()) + " s or until 'hawk doctor' finds it well"});
  }

  std::optional<std::string> open(const std::string& name, std::string_view sealed,
                                  std::string& rejection) {
    std::string why;
    auto record = sealer_.open(name, sealed, limits::remote_entry_bytes, why);
    if (record) return record;
    const std::lock_guard lock(mutex_);
    if (rejected_.insert(sha256(sealed) + name).second && !is_note(name))
      ++counters_[Counter::rejected];
    if (rejection.empty()) rejection = why;
    return std::nullopt;
  }

  // A name is looked up again after a wait, and counts as a miss only if it is never found.
  void count(const std::string& name, bool is_hit) {
    const std::lock_guard lock(mutex_);
    if (is_hit) {
      ++counters_[Counter::hits];
      missed_.erase(name);
    } else {
      missed_.insert(name);
    }
  }

  const Options options_;
  const Sealer sealer_;
  const StatusFile status_;
  Warnings& warnings_;
  std::atomic<Access> access_;
  LiveCounters counters_{};
  std::mutex mutex_;
  std::set<std::string> missed_, skipped_, rejected_;
  const std::unique_ptr<Backend> backend_;
  std::unique_ptr<Leases> leases_;
};

}  // namespace

std::unique_ptr<Tier> open_tier(const ResolvedSettings& settings, LocalCache& local,
                                Diagnostics& diagnostics) try {
  auto options = options_of(settings);
  if (!options) return nullptr;
  add_credentials(*options);
  return std::make_unique<RemoteTier>(std::move(*options), local, diagnostics.warnings,
                                      settings.is_on("compile"));
} catch (const Error& error) {
  diagnostics.warnings.add(
      {"remote-unavailable", "the remote cache is not used: " + std::string(error.what())});
  return nullptr;
}

}  // namespace hawk::remote
