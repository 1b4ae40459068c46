#pragma once

#include "core/action/input_set.hpp"
#include "core/plugin/plugin.hpp"
#include "database/record_types.hpp"
#include "hawk/result.hpp"

namespace hawk::inline core::inline action {

/// One named input of a key, in words.
struct Fact {
  std::string what, name, value;
};

/// What a compile, link or remembered run gave, with the inputs that it rests on. A history record
/// has only facts, the time, and as its source the project's folder.
struct Record : InputSet {
  std::vector<Blob> blobs{};
  std::vector<Kernel> kernels{};
  std::string log{};
  std::string source{}, plugin{};
  Strings archs{};
  std::vector<Fact> facts{};
  std::uint64_t stored_at = 0;  ///< Nanoseconds since 1970.
};

std::string encode(const Record& record);
/// Empty if this hawk cannot use it.
std::optional<Record> decode(std::string bytes);

std::string encode_kernel(const Kernel& in);
/// Throws UnreadableRecord.
Kernel decode_kernel(std::string_view bytes);

}  // namespace hawk::inline core::inline action
