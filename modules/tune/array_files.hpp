// The arrays of a call, as files that the tuner and its trials share. A block is the memory of
// arrays that overlap. Each block of a data set has a file for before a run, and one for after it.
#pragma once

#include <cstdint>
#include <string>

#include "util/files.hpp"

namespace hawk::tuning {

enum class DataSet : std::uint8_t {
  given,  ///< The user's own arrays, on which candidates are timed.
  varied  ///< The same with other numbers, if a wrong candidate could hide in the user's.
};

class ArrayFiles {
 public:
  explicit ArrayFiles(std::string folder) : folder_(std::move(folder)) {}

  std::string before_path(DataSet set, std::size_t block) const {
    return path("before", set, block);
  }
  std::string after_path(DataSet set, std::size_t block) const { return path("after", set, block); }

  /// A varied block has a file only if it differs from the given one.
  MappedFile before(DataSet set, std::size_t block) const {
    const auto own = before_path(set, block);
    return {status_of(own) ? own : before_path(DataSet::given, block), "an array"};
  }
  /// A block has a file for after the run only if the run has changed it.
  MappedFile after(DataSet set, std::size_t block) const {
    const auto own = after_path(set, block);
    return status_of(own) ? MappedFile(own, "an array") : before(set, block);
  }

 private:
  std::string path(const char* stem, DataSet set, std::size_t block) const {
    return folder_ + (set == DataSet::given ? "/given-" : "/varied-") + stem +
           std::to_string(block);
  }

  std::string folder_;
};

}  // namespace hawk::tuning
