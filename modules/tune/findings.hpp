// What the cache holds of one search: its winner, which is never evicted, and until there is one
// the trials so far.
#pragma once

#include "build/session.hpp"
#include "hawk/tune.hpp"
#include "util/sha256.hpp"

namespace hawk::tuning {

/// A trial, and the binary that it was of. A header can change without changing the search's key.
struct Remembered {
  Trial trial;
  Digest binary{};
};

class Findings {
 public:
  Findings(const Setup& setup, Digest key) : setup_(setup), key_(std::move(key)) {}

  /// Offers this machine's winner, then other machines', until one `holds`. That one is kept.
  /// Returns whether there was any to offer.
  bool find_winner(const std::function<bool(const Remembered&)>& holds);
  void set_winner(const Remembered& winner);

  /// Takes up an interrupted search, if the default config's binary is the same. Returns how many
  /// trials it had.
  std::size_t resume(const Digest& default_binary);
  const Remembered* find(const Config& config) const;
  void add(const Remembered& trial);

  /// Waits until no other process is searching for the same.
  FileLock lock() const;
  /// Waits while another machine is, for at most `timeout`.
  Tier::Lease lease() const;

 private:
  void keep_winner(std::string bytes);
  void pause() const;

  const Setup& setup_;
  Cache& cache_ = setup_.cache();
  const Digest key_;
  Digest default_binary_;
  std::map<Config, Remembered> trials_;
};

}  // namespace hawk::tuning
