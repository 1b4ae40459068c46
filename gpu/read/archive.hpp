// Static libraries, in the GNU, thin and BSD forms.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace hawk::gpu {

/// A file in an archive.
struct Member {
  std::string_view name;
  /// A thin archive has none: `name` is then a path from the archive's folder.
  std::optional<std::string_view> bytes;
};

bool is_archive(std::string_view bytes);
/// Damage throws an input error.
std::vector<Member> read_archive(std::string_view bytes);

}  // namespace hawk::gpu
