// S3, and any server that takes GET and PUT. The names are flat, so that no server needs folders
// made and a look-up needs no listing.
//
//   v1-cache-NAME    (1:sealed)*, the newest first
//   v1-tuning-NAME   the same, for what must not expire
//   v1-lease-NAME    its holder's token and a random number, or "free"
//   v1-lease-probe   for finding out whether the server honours conditions
#include "database/usage.hpp"
#include "modules/remote/object_store.hpp"
#include "util/fields.hpp"
#include "util/random.hpp"

namespace hawk::remote {
namespace {

using namespace std::chrono_literals;

// A look-up fetches all of a name's values, so it keeps fewer than in other backends.
constexpr std::size_t values_per_object = 8, older_values_bytes = 8 << 20;
constexpr std::size_t most_bytes_held = 64 << 20;
constexpr int most_tries = 3;
constexpr std::string_view free_lease = "free";

std::string values_object(const std::string& name) {
  return (is_evictable(name) ? "v1-cache-" : "v1-tuning-") + name;
}

std::string lease_object(const std::string& name) {
  return "v1-lease-" + name;
}

// An object that cannot be read is one damaged value.
Strings values_in(const HttpResponse& object) try {
  Strings values;
  if (!object.is_success()) return values;
  for (FieldReader field(object.body); field.next() && values.size() < values_per_name;) {
    values.emplace_back(field.text());
  }
  return values;
} catch (const UnreadableRecord&) {
  return {""};
}

// The condition under which a write replaces exactly this version.
Strings if_unchanged(const HttpResponse& read) {
  if (!read.is_success()) return {"If-None-Match: *"};
  const auto tag = read.header("etag");
  return tag.starts_with('"') ? Strings{"If-Match: " + tag} : Strings();
}

class HttpBackend : public Backend {
 public:
  HttpBackend(const Options& options, LiveCounters& counters)
      : is_writable_(options.is_writable), store_(options, counters) {}

  std::vector<std::optional<std::string>> get(const Strings& names, std::size_t skipped) override {
    std::vector<std::optional<std::string>> found(names.size());
    std::vector<std::size_t> wanted;
    Strings objects;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (skipped > 0 && take_held(names[i], skipped, found[i])) continue;
      wanted.push_back(i);
      objects.push_back(values_object(names[i]));
    }
    const auto responses = store_.read(objects);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      auto values = values_in(responses[i]);
      if (skipped < values.size()) found[wanted[i]] = std::exchange(values[skipped], {});
      if (!values.empty()) hold(names[wanted[i]], std::move(values));
    }
    return found;
  }

  void put(const std::string& name, std::string value) override {
    const auto object = values_object(name);
    for (int attempt = 1;; ++attempt) {
      FieldWriter values;
      values.text(1, value);
      Strings condition;
      if (!is_note(name)) {
        const auto earlier = store_.read({object}).front();
        std::size_t count = 1, bytes = 0;
        for (const auto& older : values_in(earlier)) {
          bytes += older.size();
          if (++count > values_per_object || bytes > older_values_bytes) break;
          if (!older.empty()) values.text(1, older);
        }
        // In the end another machine's value is lost, which only costs it a compile.
        if (attempt < most_tries) condition = if_unchanged(earlier);
      }
      if (store_.write(object, values.take(), condition)) return;
    }
  }

  void check() override {
    const auto object = lease_object("check"), text = hex(random_bytes(16));
    if (is_writable_) store_.write(object, text, {});
    const bool is_kept = store_.read({object}).front().is_success();
    if (is_writable_ && !is_kept) throw Fault("it does not keep what is written to it");
  }

  // A server that knows no conditions answers as if they held.
  bool has_leases() override {
    const std::lock_guard lock(probe_mutex_);
    const auto refuses_probe = [&] {
      return store_
                 .send({store_.request("PUT", lease_object("probe"), {"If-None-Match: *"},
                                       free_lease)})
                 .front()
                 .status == 412;
    };
    // The first try may be the one that makes the object.
    if (!has_leases_)
      has_leases_ = refuses_probe() || refuses_probe();  // NOLINT(misc-redundant-expression)
    return *has_leases_;
  }

  // Requests cost money, so a lease is renewed less often than in Redis.
  std::chrono::milliseconds lease_time() const override { return 16s; }

  std::string holder(const std::string& name, const std::string& claimant) override {
    if (!claimant.empty() && !has_leases()) return "";
    const auto lease = store_.read({lease_object(name)}).front();
    if (auto token = holder_of(lease); !token.empty() || claimant.empty()) return token;
    if (store_.write(lease_object(name), lease_text(claimant), if_unchanged(lease)))
      return claimant;
    return holder(name, "");
  }

  void extend(const Strings& names, const std::string& owner,
              std::chrono::milliseconds time) override {
    Strings objects;
    for (const auto& name : names) objects.push_back(lease_object(name));
    const auto leases = store_.read(objects);
    // Some servers ignore the condition of a DELETE, so a lease is released by a write.
    const auto text = time.count() == 0 ? std::string(free_lease) : lease_text(owner);
    std::vector<HttpRequest> writes;
    for (std::size_t i = 0; i < objects.size(); ++i) {
      if (leases[i].body.starts_with(owner))
        writes.push_back(store_.request("PUT", objects[i], if_unchanged(leases[i]), text));
    }
    store_.send(std::move(writes));
  }

 private:
  // The number gives each renewal another ETag.
  static std::string lease_text(const std::string& token) {
    return token + " " + hex(random_bytes(8));
  }

  std::string holder_of(const HttpResponse& lease) const {
    const bool is_live =
        lease.is_success() && lease.body != free_lease && lease.age().value_or(1h) < lease_time();
    return is_live ? lease.body.substr(0, lease.body.find(' ')) : "";
  }

  // The caller asks for one value at a time, and the others have come with the first.
  void hold(const std::string& name, Strings values) {
    const std::lock_guard lock(held_mutex_);
    for (const auto& value : values) bytes_held_ += value.size();
    if (bytes_held_ > most_bytes_held) {
      held_.clear();
      bytes_held_ = 0;
    }
    held_[name] = std::move(values);
  }

  bool take_held(const std::string& name, std::size_t index, std::optional<std::string>& value) {
    const std::lock_guard lock(held_mutex_);
    const auto found = held_.find(name);
    if (found != held_.end() && index < found->second.size()) value = found->second[index];
    return found != held_.end();
  }

  const bool is_writable_;
  ObjectStore store_;
  std::mutex probe_mutex_, held_mutex_;
  std::optional<bool> has_leases_;
  std::map<std::string, Strings> held_;
  std::size_t bytes_held_ = 0;
};

}  // namespace

std::unique_ptr<Backend> http_backend(const Options& options, LiveCounters& counters) {
  return std::make_unique<HttpBackend>(options, counters);
}

}  // namespace hawk::remote
