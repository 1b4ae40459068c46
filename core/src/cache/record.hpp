#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "hawk/result.hpp"
#include "process/watch.hpp"
#include "util/sha256.hpp"

namespace hawk {

/// The first byte of a key. Records of a lower-case type can be evicted; others are kept.
namespace record_type {
inline constexpr char entry = 'e';        ///< Then key[32], place[8], state[16].
inline constexpr char history = 'h';      ///< Then kernel[16], key[32].
inline constexpr char run = 'r';          ///< Then a hash of the command.
inline constexpr char digest = 'd';       ///< Then a hash of a path and its stamp.
inline constexpr char stamps = 'k';       ///< Then a hash of a list of the toolchain's inputs.
inline constexpr char shortcut = 's';     ///< Then a hash of a question.
inline constexpr char conditions = 'c';   ///< Then a hash of the list.
inline constexpr char preparation = 'p';  ///< Then a hash of what the file depends on.
inline constexpr char journal = 'j';      ///< Then a hash of what is being tuned.
inline constexpr char tuned = 'T';        ///< Then a hash of what was tuned.
inline constexpr char usage = 'U';        ///< Then the key of an evictable record.
inline constexpr char clock = 'C';
/// The types that a repair keeps.
inline constexpr std::array contents = {entry, history, run, digest, tuned};
}  // namespace record_type

/// A path that a result depends on.
struct Input {
  Use use = Use::absent;
  std::string root{};  ///< The name of the folder that `path` starts from; empty if it is absolute.
  std::string path{};
  Digest digest{};
  /// While it stays the same, nothing more need be checked. For an absent path it is the folder's.
  std::optional<Stamp> stamp{};
  std::string twin{};  ///< How it stands to other inputs with the same bytes, if that matters.
};

/// Named bytes.
struct Blob {
  std::string name;
  std::string bytes;
};

/// One named input of a key, in words.
struct Fact {
  std::string what, name, value;
};

/// What a compile, link or remembered run gave, and the conditions for giving it again. A history
/// record has only facts, the time, and as its source the project's folder.
struct Record {
  std::vector<Input> inputs{};
  std::map<std::string, std::string> pins{};  ///< Roots that must be where they were.
  std::vector<Blob> blobs{};
  std::vector<Kernel> kernels{};
  std::string log{};
  std::string source{}, plugin{};
  Strings archs{};
  std::vector<Fact> facts{};
  std::uint64_t stored_at = 0;  ///< Nanoseconds since 1970.
};

/// For a record that leaves or enters this machine, where another file may have the same stamp.
inline void forget_stamps(Record& record) {
  for (Input& input : record.inputs) input.stamp.reset();
}

std::string encode(const Record& record);
/// Empty if this hawk cannot use it.
std::optional<Record> decode(std::string_view bytes);

// Parts that other records have too. The decoders throw UnreadableRecord.
std::string encode_kernel(const Kernel& in);
Kernel decode_kernel(std::string_view bytes);
/// The texts with tags 1 to 3.
std::array<std::string, 3> decode_texts(std::string_view bytes);

}  // namespace hawk
