#include "exec/twins.hpp"

#include <map>
#include <tuple>

namespace hawk::inline exec {

// A text names the first other path to the same file, or else the last other file of the same age.
Strings relate_twins(const std::vector<Twin>& twins) {
  using Group = std::vector<std::size_t>;
  std::map<std::tuple<std::string_view, std::uint64_t, std::uint64_t>, Group> by_file;
  std::map<std::pair<std::string_view, std::uint64_t>, Group> by_age;
  for (std::size_t i = 0; i < twins.size(); ++i) {
    const auto& [name, digest, stamp] = twins[i];
    by_file[{digest, stamp.device, stamp.inode}].push_back(i);
    by_age[{digest, stamp.modified_ns / 1'000'000'000}].push_back(i);
  }
  Strings relations(twins.size(), "a copy");
  for (const auto& [age, group] : by_age) {
    if (group.size() < 2) continue;
    for (const auto i : group) {
      const auto other = i == group.back() ? group[group.size() - 2] : group.back();
      relations[i] = "as old as " + std::string(twins[other].name);
    }
  }
  for (const auto& [file, group] : by_file) {
    if (group.size() < 2) continue;
    for (const auto i : group) {
      const auto other = i == group.front() ? group[1] : group.front();
      relations[i] = "one file with " + std::string(twins[other].name);
    }
  }
  return relations;
}

}  // namespace hawk::inline exec
