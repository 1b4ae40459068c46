// Reads zip files, such as wheels, from memory. Damage causes an input error.
//
// The zip libraries do not tell how many of a member's compressed bytes a stretch of it takes,
// which is what says how much of a wheel is one arch's. So this reads the directory itself.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace hawk::gpu {

/// A file in a zip file.
struct ZipMember {
  std::string_view name, stored;
  std::uint64_t bytes;
  std::uint32_t checksum;
  bool is_deflated;
};

bool is_zip(std::string_view bytes);
/// Refuses a zip file that would unpack past the limits, before any of it is unpacked.
std::vector<ZipMember> read_zip(std::string_view bytes);

/// A member's bytes, unpacked as far as they are asked for.
class ZipReader {
 public:
  explicit ZipReader(const ZipMember& member);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;
  ~ZipReader();

  /// Returns at least this much of the start, if the member has it.
  std::string_view start(std::uint64_t length);
  /// This also verifies the checksum.
  std::string_view all();
  /// How many of the member's stored bytes hold what comes before this offset.
  std::uint64_t stored_before(std::uint64_t offset) const;

 private:
  struct Inflater;

  const ZipMember member_;
  std::unique_ptr<Inflater> inflater_;
  std::unique_ptr<char[]> data_;
  std::uint64_t unpacked_ = 0;
  std::vector<std::uint64_t> stored_at_steps_ = {0};
};

}  // namespace hawk::gpu
