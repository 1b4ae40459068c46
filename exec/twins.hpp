// For #pragma once, gcc takes two files with the same bytes and time for one, and other compilers
// two paths to the same inode. So between such files, more counts than their content.
#pragma once

#include <vector>

#include "util/files.hpp"

namespace hawk::inline exec {

/// A header that has the same bytes as another.
struct Twin {
  std::string_view name, digest;
  Stamp stamp;
};

/// Says how each stands to the others. The texts are stored in the cache, so they must not change.
Strings relate_twins(const std::vector<Twin>& twins);

}  // namespace hawk::inline exec
