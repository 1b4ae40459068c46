// The cache records of one search. The winner is never evicted. Until there is a winner, a journal
// holds the trials so far.
#pragma once

#include "hawk/ext.hpp"
#include "hawk/tune.hpp"
#include "util/sha256.hpp"

namespace hawk::tuning {

/// A record's key is one of these letters, followed by a hash of what is tuned.
inline constexpr char winner_type = 'T', journal_type = 'j';

/// A trial, and the digest of the binary that it measured. The digest is needed because a header
/// can change without changing the search's key.
struct Remembered {
  Trial trial;
  Digest binary{};
  std::vector<Trial> trials{};  ///< For a winner, those of its search.
};

/// A search as an action, whose result is its winner.
class SearchAction : public Action {
 public:
  /// Returns whether a stored winner is still valid.
  using Holds = std::function<bool(const Remembered&)>;

  SearchAction(const RequestContext& context, Digest digest, Holds holds,
               std::function<Remembered()> search = {});

  /// Tries this machine's stored winner and then other machines', until one is valid. Takes no
  /// lock.
  bool find();
  /// Stores a winner that was found in another way.
  void publish(Remembered winner);
  /// Whether any stored winner was found, even one that was no longer valid.
  bool has_met_winner() const { return has_met_winner_; }

  bool accept(std::string value, Source from, InputChecker& checker) override;
  bool compute() override;
  std::vector<Put> records() override;
  std::string shared_value() override;

 private:
  const RequestContext& context_;
  const Holds holds_;
  const std::function<Remembered()> search_;
  Remembered winner_;
  bool has_met_winner_ = false;
};

/// The trials of a search that has not ended, so that it can resume.
class Journal {
 public:
  Journal(LocalCache& cache, const Digest& key) : cache_(cache), key_(journal_type + key) {}

  /// Resumes an interrupted search, if the default config's binary is unchanged. Returns the number
  /// of trials that the search had finished.
  std::size_t resume(const Digest& default_binary);
  const Remembered* find(const Config& config) const;
  void add(const Remembered& trial);

 private:
  LocalCache& cache_;
  const std::string key_;
  Digest default_binary_;
  std::map<Config, Remembered> trials_;
};

/// This machine's latest winners of searches that differ only in their lengths.
class WinnersByShape {
 public:
  using Lengths = std::vector<std::uint64_t>;

  WinnersByShape(LocalCache& cache, const Digest& key) : cache_(cache), key_(journal_type + key) {}

  /// A few winners, those of the nearest lengths first.
  std::vector<Config> nearest(const Lengths& lengths) const;
  void add(const Lengths& lengths, const Config& config) const;

 private:
  std::vector<std::pair<Lengths, Config>> read() const;

  LocalCache& cache_;
  const std::string key_;
};

}  // namespace hawk::tuning
