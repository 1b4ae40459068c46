#include "modules/runtime/pack.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "modules/runtime/numbers.hpp"
#include "util/text.hpp"

namespace hawk::runtime {
namespace {

using Role = Parameter::Role;
using Lengths = std::span<const std::size_t>;

class Packer {
 public:
  Packer(const Signature& signature, std::span<const Argument> arguments, char* bytes)
      : signature_(signature),
        parameters_(signature.parameters),
        arguments_(arguments),
        bytes_(bytes) {}

  // Returns the number of samples.
  std::size_t pack(const Device& device) {
    check_count();
    std::memset(bytes_, 0, signature_.packed_bytes);
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      parameters_[i].role == Role::param ? pack_value(i) : pack_array(i, device);
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].role == Role::out) check_overlap(i);
    }
    std::size_t samples = 1;
    for (const auto length : samples_) samples *= length;
    check_samples(samples);
    std::memcpy(bytes_, &samples, sizeof samples);
    return samples;
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(ErrorKind::usage, signature_.name + ": " + why);
  }
  [[noreturn]] void refuse(std::size_t i, const std::string& why) const {
    refuse(quote(parameters_[i].name) + " " + why);
  }

  void check_count() const {
    if (arguments_.size() == parameters_.size()) return;
    Strings names;
    for (const auto& parameter : parameters_) names.push_back(parameter.name);
    refuse("it takes " + std::to_string(names.size()) + " arguments (" + join(names, ", ") +
           "), and got " + std::to_string(arguments_.size()));
  }

  void pack_array(std::size_t i, const Device& device) {
    const Parameter& parameter = parameters_[i];
    const auto* array = std::get_if<Array>(&arguments_[i]);
    if (!array) refuse(i, "must be an array; one value for all samples would be a Param");
    if (as_in_signature(array->dtype) != parameter.dtype) refuse_dtype(i, array->dtype);
    if (const auto why = why_unusable(*array, device); !why.empty()) refuse(i, why);
    if (parameter.role == Role::out && array->is_read_only)
      refuse(i, "is an output, but is read-only");

    const Lengths lengths = array->shape.lengths(), item = parameter.shape.lengths();
    if (lengths.size() < item.size() || !std::ranges::equal(lengths.last(item.size()), item)) {
      refuse(i, "has the shape " + to_string(lengths) + ", which must end with " + to_string(item));
    }
    const Lengths samples = lengths.first(lengths.size() - item.size());
    if (!first_) {
      first_ = &parameter;
      samples_ = samples;
    } else if (!std::ranges::equal(samples, samples_)) {
      refuse(i, "has " + to_string(samples) + " samples, but " + quote(first_->name) + " has " +
                    to_string(samples_));
    }
    std::memcpy(bytes_ + parameter.offset, static_cast<const void*>(&array->data),
                sizeof array->data);
  }

  [[noreturn]] void refuse_dtype(std::size_t i, const DType& given) const {
    const DType& wanted = parameters_[i].dtype;
    std::string why = "it must be " + hawk::to_string(wanted);
    if (first_ && first_->dtype == wanted) {
      why = quote(first_->name) + " is " + hawk::to_string(wanted);
    } else if (!first_ && wanted.kind == DType::floating && given.kind != DType::floating) {
      why = "it must hold floats";
    }
    refuse(i, "is " + hawk::to_string(given) + ", but " + why + "; arrays are never converted");
  }

  void pack_value(std::size_t i) const {
    const Parameter& parameter = parameters_[i];
    const auto* value = std::get_if<Bytes>(&arguments_[i]);
    const auto* array = std::get_if<Array>(&arguments_[i]);
    const auto count = parameter.shape.count(), size = count * parameter.dtype.bytes;
    char* slot = bytes_ + parameter.offset;
    if (parameter.dtype.kind == DType::other) {
      if (!value || value->bytes.size() != size || !value->is_typed) {
        refuse(i, "must be a struct of " + std::to_string(size) + " bytes");
      }
      value->bytes.copy(slot, size);
      return;
    }
    if ((array ? array->shape : value->shape) != parameter.shape) {
      const auto wanted = parameter.shape.lengths();
      refuse(i, "is a Param, and must be " +
                    (wanted.empty() ? "one number" : "of the shape " + to_string(wanted)));
    }
    if (const auto why = array ? why_unusable(*array, {}) : ""; !why.empty())
      refuse(i, "is a Param, and " + why);
    const DType given =
        array ? array->dtype
              : DType{value->kind, static_cast<std::uint32_t>(value->bytes.size() / count)};
    const char* from = array ? static_cast<const char*>(array->data) : value->bytes.data();
    for (std::size_t at = 0; at < size; at += parameter.dtype.bytes, from += given.bytes) {
      if (convert(from, given, slot + at, parameter.dtype)) continue;
      refuse(i, "is " + hawk::to_string(given) + " and does not fit " +
                    hawk::to_string(parameter.dtype));
    }
  }

  // Samples run in any order, so an output may share memory only with the same sample of an input.
  void check_overlap(std::size_t output) const {
    const auto& ours = std::get<Array>(arguments_[output]);
    const auto start = reinterpret_cast<std::uintptr_t>(ours.data), end = start + ours.bytes();
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (i == output || parameters_[i].role == Role::param) continue;
      const auto& theirs = std::get<Array>(arguments_[i]);
      const auto from = reinterpret_cast<std::uintptr_t>(theirs.data), to = from + theirs.bytes();
      if (to <= start || end <= from) continue;
      if (from == start && theirs.dtype == ours.dtype && to == end &&
          parameters_[i].role == Role::in)
        continue;
      refuse(output, "overlaps " + quote(parameters_[i].name) +
                         "; an output must be apart from the others, or be the same as an input");
    }
  }

  void check_samples(std::size_t samples) const {
    if (signature_.index_bytes == 4 && samples > INT32_MAX) {
      refuse(std::to_string(samples) + " samples are too many for the index type int32; build it " +
             "with the setting index_dtype = int64");
    }
    if (signature_.fixed_samples >= 0 && std::cmp_not_equal(samples, signature_.fixed_samples)) {
      refuse("it was built with static shapes for " + std::to_string(signature_.fixed_samples) +
             " samples, and got " + std::to_string(samples));
    }
  }

  const Signature& signature_;
  const std::vector<Parameter>& parameters_;
  std::span<const Argument> arguments_;
  char* bytes_;
  const Parameter* first_ = nullptr;
  Lengths samples_;
};

}  // namespace

Packed::Packed(const Signature& signature, std::span<const Argument> arguments,
               const Device& device) {
  samples = Packer(signature, arguments, bytes.data()).pack(device);
}

std::size_t fit_of(const Signature& signature, std::span<const Argument> arguments) {
  std::size_t i = 0;
  for (; i < std::min(arguments.size(), signature.parameters.size()); ++i) {
    const Parameter& parameter = signature.parameters[i];
    const auto* array = std::get_if<Array>(&arguments[i]);
    if (array && parameter.role != Role::param && as_in_signature(array->dtype) != parameter.dtype)
      break;
  }
  return i;
}

std::string why_unusable(const Array& array, const Device& device) {
  if (array.device != device) {
    return "is on " + hawk::to_string(array.device) + ", but is needed on " +
           hawk::to_string(device);
  }
  if (!array.is_contiguous) return "is not contiguous in C order; pass a contiguous copy";
  if (!array.data && array.bytes() > 0) {
    return "has a shape but no memory, as a fake or freed tensor does; of a DTensor, pass "
           "to_local()";
  }
  const bool is_number = as_in_signature(array.dtype).kind != DType::other && array.dtype.bytes > 0;
  if (is_number && (reinterpret_cast<std::uintptr_t>(array.data) & (array.dtype.bytes - 1)) != 0 &&
      array.shape.count() > 0) {
    return "is not aligned to the size of its items; pass a copy";
  }
  return {};
}

}  // namespace hawk::runtime
