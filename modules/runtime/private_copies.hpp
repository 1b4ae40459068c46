#pragma once

#include "modules/runtime/pack.hpp"

namespace hawk::runtime {

/// Divides a host call's samples into pieces, each with its own copy of the results that all
/// samples contribute to. The pieces depend only on sizes, so a sum is the same for any number of
/// threads.
class PrivateCopies {
 public:
  PrivateCopies(const Signature& signature, const Packed& packed);

  /// Each piece but the last has this many samples.
  std::size_t piece_length() const { return piece_length_; }
  /// Makes a piece's copies, and returns the arguments that point to them. Each piece may be on a
  /// thread of its own.
  const void* begin(std::size_t piece);
  /// Combines all pieces' copies into the caller's arrays, in order.
  void merge() const;

 private:
  struct Target {
    const Parameter& parameter;
    const Array& array;
    std::size_t first_word;
  };

  const Signature& signature_;
  const Packed& packed_;
  std::vector<Target> targets_;
  std::size_t words_, piece_length_ = 0;
  // Each holds the packed arguments, and then the copies.
  std::vector<std::vector<std::uint64_t>> pieces_;
};

}  // namespace hawk::runtime
