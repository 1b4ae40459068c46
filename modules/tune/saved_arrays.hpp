#pragma once

#include "modules/tune/job.hpp"

namespace hawk::tuning {

/// The tuner's view of a call's arrays, which it has copied to files. Each is named by its position
/// among the arguments.
class SavedArrays {
 public:
  /// Copies the job's arrays, and makes the job name the copies.
  SavedArrays(const std::string& folder, Job& job);

  const std::vector<std::size_t>& positions() const { return positions_; }
  const Array& operator[](std::size_t position) const {
    return std::get<Array>(job_.arguments[position]);
  }

  std::string before(DataSet set, std::size_t position) const;
  std::string after(DataSet set, std::size_t position) const;
  void set_before(DataSet set, std::size_t position, std::string_view bytes) const;
  void set_after(DataSet set, std::size_t position, std::string_view bytes) const;
  /// How many of an array's items the last recorded run has changed.
  std::size_t count_changed(DataSet set, std::size_t position) const;

 private:
  std::size_t offset_of(std::size_t position) const;
  void patch(const MappedFile& block, std::size_t position, std::string_view bytes,
             const std::string& path) const;

  const ArrayFiles files_;
  const Job& job_;
  std::vector<std::size_t> positions_;
};

}  // namespace hawk::tuning
