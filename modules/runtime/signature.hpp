// What a portable kernel takes. hawk/kernel/signature.hpp gives the stored form.
#pragma once

#include <vector>

#include "hawk/arguments.hpp"

namespace hawk::runtime {

inline constexpr std::string_view signature_prefix = "hawk_signature_";
inline constexpr std::size_t most_argument_bytes = 4096;

struct Parameter {
  enum class Role { in, param, out };

  std::string name;
  Role role;
  DType dtype;
  Shape shape;         ///< The shape of one sample.
  std::size_t offset;  ///< The offset of the parameter's slot in the packed arguments.
};

struct Signature {
  std::string name;
  std::size_t index_bytes = 0;
  std::uint32_t block_size = 0;
  std::int64_t fixed_samples = -1;
  std::vector<Parameter> parameters{};
  std::size_t packed_bytes = 0;
};

/// Throws an input error if the text is damaged, or from a later hawk.
Signature parse_signature(std::string_view text);

}  // namespace hawk::runtime
