// What a portable kernel takes. hawk/kernel/signature.hpp gives the stored form.
#pragma once

#include <optional>
#include <vector>

#include "hawk/arguments.hpp"

namespace hawk::runtime {

inline constexpr std::string_view signature_prefix = "hawk_signature_";
inline constexpr std::size_t most_argument_bytes = 4096;
inline constexpr std::size_t strides_in_slot = 10;

struct Parameter {
  /// They are in the order of the words in signature.cpp.
  enum class Role {
    in,
    param,
    out,
    strided,
    view,
    strided_view,
    out_view,
    sum_view,
    sum,
    min,
    max,
    sample
  };

  /// Whether each sample has a part of the array for itself.
  bool is_per_sample() const {
    return role == Role::in || role == Role::out || role == Role::strided;
  }
  bool is_whole() const { return role >= Role::view && role <= Role::sum_view; }
  /// Whether all samples contribute to it.
  bool is_reduced() const { return role >= Role::sum_view && role <= Role::max; }
  bool is_output() const { return role == Role::out || role == Role::out_view || is_reduced(); }

  std::string name;
  Role role;
  DType dtype;
  Shape shape;           ///< The shape of one sample.
  std::size_t offset;    ///< The offset of the parameter's slot in the packed arguments.
  std::size_t rank = 0;  ///< The rank of a whole array, or of a Sample.
};

struct Signature {
  std::string name;
  std::size_t index_bytes = 0;
  std::uint32_t block_size = 0;
  std::int64_t fixed_samples = -1;
  std::vector<Parameter> parameters{};  ///< Those that take an argument.
  std::optional<Parameter> sample{};
  bool has_reductions = false;
  std::size_t packed_bytes = 0;
};

/// Throws an input error if the text is damaged, or from a later hawk.
Signature parse_signature(std::string_view text);

}  // namespace hawk::runtime
