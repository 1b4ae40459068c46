// Static libraries, in the GNU, thin and BSD forms.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace hawk::gpu {

/// A file in an archive.
struct Member {
  std::string_view name;
  /// In a thin archive this is nullopt, and `name` is a path relative to the archive's folder.
  std::optional<std::string_view> bytes;
};

bool is_archive(std::string_view bytes);
/// Throws an input error if the archive is damaged.
std::vector<Member> read_archive(std::string_view bytes);

}  // namespace hawk::gpu
