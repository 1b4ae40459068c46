// Reads files, folders and wheels.
#pragma once

#include <set>
#include <span>

#include "hawk/context.hpp"
#include "modules/inspect/sizes.hpp"

namespace hawk::inspection {

struct File {
  std::string name;  ///< In the only wheel or folder, this is its path from there.
  /// Its format is empty if the file is no binary.
  gpu::Contents contents;
  Shares shares;

  bool has_gpu_code() const { return !contents.fatbins.empty(); }
};

/// Something that the user named.
struct Input {
  std::string name, format;
  std::uint64_t bytes = 0;
};

struct Inventory {
  std::vector<Input> inputs;
  std::vector<File> files;
  Shares shares;  ///< The sums over the files, and the wheels' own headers. The largest is first.
  bool has_wheel = false;
  std::vector<Warning> warnings;

  /// Whether it is one binary, and not a wheel, a folder or several.
  bool is_one_binary() const;
  std::string title() const;
  std::string format() const;
  std::size_t fatbins() const;
  std::set<gpu::Arch> archs() const;
};

/// A file that is named must be a binary or a wheel. Throws an input error.
Inventory take_inventory(std::span<const Source> sources);

std::set<gpu::Arch> archs_of(const gpu::Contents& contents);
Strings arch_names(const std::set<gpu::Arch>& archs);

}  // namespace hawk::inspection
