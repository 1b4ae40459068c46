#include "modules/runtime/private_copies.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "gpu/bytes.hpp"
#include "modules/runtime/numbers.hpp"

namespace hawk::runtime {
namespace {

using Role = Parameter::Role;

constexpr std::size_t word_bytes = sizeof(std::uint64_t), most_pieces = 256;
// The copies may always have this many items in all. With more samples, they get one for every
// eight.
constexpr std::size_t affordable_items = 1 << 17;

// A piece grows with the square root of the samples, so that its fixed cost stays small.
std::size_t choose_piece_length(std::size_t samples, std::size_t items) {
  const auto affordable = std::max(affordable_items, samples / 8) / std::max<std::size_t>(items, 1);
  const auto pieces = std::clamp<std::size_t>(affordable, 1, most_pieces);
  const auto least = std::size_t{8} << (std::bit_width(samples) / 2);
  return gpu::round_up(std::max(least, (samples + pieces - 1) / pieces), 64);
}

template <class Number>
Number identity_of(Role role) {
  using Limits = std::numeric_limits<Number>;
  if constexpr (Limits::has_infinity)
    return role == Role::min ? Limits::infinity() : -Limits::infinity();
  return role == Role::min ? Limits::max() : Limits::lowest();
}

template <class Number, class Wide>
void include(Role role, const void* copy, std::vector<Wide>& totals) {
  const auto* bytes = static_cast<const char*>(copy);
  for (Wide& total : totals) {
    Number next;
    std::memcpy(&next, bytes, sizeof next);
    bytes += sizeof next;
    if (role != Role::min && role != Role::max) {
      total += static_cast<Wide>(next);
    } else if (role == Role::min ? next < static_cast<Number>(total)
                                 : next > static_cast<Number>(total)) {
      total = static_cast<Wide>(next);
    }
  }
}

template <class Action>
void visit_shared_dtype(const DType& dtype, const Action& action) {
  visit_dtype(dtype, [&]<class Number>(Number zero) {
    if constexpr (sizeof zero >= 4) action(zero);
  });
}

}  // namespace

PrivateCopies::PrivateCopies(const Signature& signature, const Packed& packed)
    : signature_(signature), packed_(packed), words_(signature.packed_bytes / word_bytes) {
  std::size_t items = 0;
  for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
    if (!signature.parameters[i].is_reduced()) continue;
    const auto& array = std::get<Array>(packed.arguments[i]);
    targets_.push_back({signature.parameters[i], array, words_});
    words_ += gpu::round_up(array.bytes(), word_bytes) / word_bytes;
    items += array.shape.count();
  }
  piece_length_ = choose_piece_length(packed.samples, items);
  // A single piece works on the caller's arrays.
  if (packed.samples > piece_length_)
    pieces_.resize((packed.samples + piece_length_ - 1) / piece_length_);
}

const void* PrivateCopies::begin(std::size_t piece) {
  if (pieces_.empty()) return packed_.bytes.data();
  auto& memory = pieces_[piece];
  memory.resize(words_);
  std::memcpy(memory.data(), packed_.bytes.data(), signature_.packed_bytes);
  for (const Target& target : targets_) {
    auto* copy = reinterpret_cast<char*>(memory.data() + target.first_word);
    memory[target.parameter.offset / word_bytes] = reinterpret_cast<std::uintptr_t>(copy);
    const Role role = target.parameter.role;
    if (role != Role::min && role != Role::max) continue;
    visit_shared_dtype(target.array.dtype, [&]<class Number>(Number) {
      const auto identity = identity_of<Number>(role);
      for (std::size_t at = 0; at < target.array.bytes(); at += sizeof identity)
        std::memcpy(copy + at, &identity, sizeof identity);
    });
  }
  return memory.data();
}

void PrivateCopies::merge() const {
  if (pieces_.empty()) return;
  for (const Target& target : targets_) {
    visit_shared_dtype(target.array.dtype, [&]<class Number>(Number) {
      // Floats are rounded once, and integers wrap.
      using Wide = std::conditional_t<std::is_floating_point_v<Number>, double, std::uint64_t>;
      const std::span result(static_cast<Number*>(target.array.data), target.array.shape.count());
      std::vector<Wide> totals(result.begin(), result.end());
      for (const auto& piece : pieces_)
        include<Number>(target.parameter.role, piece.data() + target.first_word, totals);
      std::ranges::transform(totals, result.begin(),
                             [](Wide total) { return static_cast<Number>(total); });
    });
  }
}

}  // namespace hawk::runtime
