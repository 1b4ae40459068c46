#include "modules/runtime/signature.hpp"

#include <algorithm>

#include "gpu/bytes.hpp"
#include "util/text.hpp"

namespace hawk::runtime {
namespace {

[[noreturn]] void refuse_signature() {
  throw Error(ErrorKind::input, "a kernel's signature is damaged, or from a later hawk");
}

std::int64_t number_in(const std::string& word, std::int64_t least, std::int64_t most) {
  char* end = nullptr;
  const auto number = std::strtoll(word.c_str(), &end, 10);
  if (*end || number < least || number > most) refuse_signature();
  return number;
}

// Returns the last word of each parameter as its name. A trailing underscore is there only to avoid
// a keyword.
Strings names_in(std::string_view declaration) {
  Strings pieces(1);
  int brackets = 0, angles = 0;
  for (const char c : declaration) {
    brackets += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    if (brackets == 0) angles += (c == '<') - (c == '>');
    c == ',' && brackets == 0 && angles == 0 ? pieces.emplace_back() : pieces.back() += c;
  }
  for (auto& piece : pieces) {
    piece = trim(piece);
    piece.erase(0, piece.find_last_of(" &*>") + 1);
    if (piece.ends_with('_')) piece.pop_back();
  }
  return pieces;
}

Parameter parse_parameter(const std::string& text, std::size_t offset) {
  const Strings roles =
      split("in param out strided view strided-view out-view sum-view sum min max sample", " ");
  const Strings words = split(text, " ");
  if (words.size() != 5 || !contains(roles, words[0]) ||
      !contains(split("f h i u b x", " "), words[1])) {
    refuse_signature();
  }
  const auto role =
      static_cast<Parameter::Role>(std::ranges::find(roles, words[0]) - roles.begin());
  const DType dtype{static_cast<DType::Kind>(words[1][0]),
                    static_cast<std::uint32_t>(number_in(words[2], 1, most_argument_bytes))};
  Parameter parameter{"", role, dtype, {}, offset};
  if (parameter.is_reduced() && dtype.bytes != 4 && dtype.bytes != 8) refuse_signature();
  if (parameter.is_whole() || role == Parameter::Role::sample) {
    parameter.rank = number_in(words[3], parameter.is_whole() ? 1 : 0, 8);
    return parameter;
  }
  for (const auto& word : {words[3], words[4]}) {
    if (const auto length = number_in(word, 0, 1 << 24)) parameter.shape.push_back(length);
  }
  return parameter;
}

std::size_t slot_bytes(const Parameter& parameter) {
  using enum Parameter::Role;
  constexpr std::size_t word = 8;
  if (parameter.role == param)
    return gpu::round_up(parameter.dtype.bytes * parameter.shape.count(), word);
  if (parameter.role == sample) return word * std::max<std::size_t>(parameter.rank, 1);
  return word * (1 + (parameter.role == strided ? strides_in_slot : 2 * parameter.rank));
}

}  // namespace

Signature parse_signature(std::string_view text) {
  const auto lines = split(text, "\n");
  const auto head = split(lines.empty() ? "" : lines[0], " ");
  if (lines.size() != 4 || head.size() != 4 || head[0] != "1") refuse_signature();
  Signature signature{lines[2], static_cast<std::size_t>(number_in(head[1], 4, 8)),
                      static_cast<std::uint32_t>(number_in(head[2], 1, 1024)),
                      number_in(head[3], -1, INT64_MAX)};
  const auto items = split(lines[1], ","), names = names_in(lines[3]);
  std::size_t offset = sizeof(std::int64_t);
  for (std::size_t i = 0; i < items.size(); ++i) {
    Parameter parameter = parse_parameter(items[i], offset);
    const bool has_name = names.size() == items.size() && !names[i].empty();
    parameter.name =
        has_name ? names[i] : "argument" + std::to_string(signature.parameters.size() + 1);
    offset += slot_bytes(parameter);
    if (offset > most_argument_bytes) refuse_signature();
    signature.has_reductions |= parameter.is_reduced();
    if (parameter.role == Parameter::Role::sample) {
      signature.sample = std::move(parameter);
    } else {
      signature.parameters.push_back(std::move(parameter));
    }
  }
  signature.packed_bytes = offset;
  return signature;
}

}  // namespace hawk::runtime
