// Says why an action missed, by comparing it with the nearest earlier one.
#pragma once

#include "hawk/ext.hpp"

namespace hawk::explain {

/// An action that the cache lacks.
struct Miss {
  LocalCache& cache;
  const ActionKey& key;
  const std::string& label;  ///< What its records have as their source.
  const std::string& project_dir;
  const Roots& roots;
  const std::vector<Fact>& facts;
  std::string history_prefix;
  SystemView::PathFilter is_users;
  const std::optional<InputSet>& unfit;  ///< As in RecordAction.
  /// Whether a record with the same key is of this source, even if it has another label.
  bool key_names_source = false;
  /// What holds for a build whose history lacks these facts, because an older hawk wrote it.
  std::vector<Fact> assumed{};
};

std::vector<Change> explain(const Miss& miss, InputChecker& files);
/// Whether the explanation is only that nothing like it has been built here.
bool is_new(const std::vector<Change>& changes);
std::vector<Change> compare_facts(const std::vector<Fact>& before, const std::vector<Fact>& now);

/// The start of the keys of one subject's history records. A build's key follows it.
std::string history_prefix(const Strings& subject);
/// The record that lets later misses be compared with this build. `most` are kept for a subject.
Put history_record(const std::string& prefix, const Digest& key, std::vector<Fact> facts,
                   const std::string& project_dir, std::size_t most);
/// How the facts differ from the nearest of those history records. Empty if there is none.
std::vector<Change> compare_with_history(LocalCache& cache, const std::string& prefix,
                                         const std::vector<Fact>& facts);

}  // namespace hawk::explain
