#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace hawk::inline database {

/// Small records that a Context keeps in memory, in case the store cannot. It is safe from any
/// thread.
class Memo {
 public:
  std::optional<std::string> get(const std::string& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
  }

  void put(const std::string& key, const std::string& value) {
    const std::lock_guard lock(mutex_);
    if (values_.size() > most_records) values_.clear();
    values_[key] = value;
  }

 private:
  static constexpr std::size_t most_records = 10'000;

  mutable std::mutex mutex_;
  std::map<std::string, std::string> values_;
};

}  // namespace hawk::inline database
