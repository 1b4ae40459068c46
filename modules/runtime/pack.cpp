#include "modules/runtime/pack.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "modules/runtime/layout.hpp"
#include "modules/runtime/numbers.hpp"
#include "util/text.hpp"

namespace hawk::runtime {
namespace {

using Role = Parameter::Role;

std::pair<std::uintptr_t, std::uintptr_t> addresses_of(const Argument& argument) {
  const auto of = [](const Array& memory) {
    const auto start = reinterpret_cast<std::uintptr_t>(memory.data);
    return std::pair(start, start + memory.bytes());
  };
  const auto* dense = std::get_if<Array>(&argument);
  return dense ? of(*dense) : of(extent_of(argument));
}

class Packer {
 public:
  Packer(const Signature& signature, std::span<const Argument> arguments, char* bytes)
      : signature_(signature),
        parameters_(signature.parameters),
        arguments_(arguments),
        bytes_(bytes) {}

  // Returns the number of samples.
  std::size_t pack(const Device& device, const Samples* given) {
    check_count();
    std::memset(bytes_, 0, signature_.packed_bytes);
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      parameters_[i].role == Role::param ? pack_value(i) : pack_array(i, device);
    }
    settle_samples(given);
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].role == Role::strided) pack_strides(i);
      if (parameters_[i].is_output()) check_overlap(i);
    }
    const std::size_t samples = samples_.count();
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

  // Writes 64-bit words into a slot, from its word `first` on.
  template <class Word>
  void write(const Parameter& parameter, std::size_t first, std::span<const Word> words) const {
    static_assert(sizeof(Word) == 8);
    std::ranges::copy(std::as_bytes(words),
                      reinterpret_cast<std::byte*>(bytes_) + parameter.offset + (8 * first));
  }

  void pack_array(std::size_t i, const Device& device) {
    const Parameter& parameter = parameters_[i];
    const Array* array = array_in(arguments_[i]);
    if (!array) refuse(i, "must be an array; one value for all samples would be a Param");
    if (as_in_signature(array->dtype) != parameter.dtype) refuse_dtype(i, array->dtype);
    const bool may_be_strided =
        (parameter.role == Role::strided || parameter.role == Role::strided_view) &&
        std::holds_alternative<Bytes>(arguments_[i]);
    if (const auto why = why_unusable(*array, device, may_be_strided); !why.empty()) refuse(i, why);
    if (parameter.is_output() && array->is_read_only) refuse(i, "is an output, but is read-only");
    write(parameter, 0, std::span(&array->data, 1));
    if (parameter.is_whole()) return pack_whole(i);

    const Lengths lengths = array->shape.lengths(), item = parameter.shape.lengths();
    if (lengths.size() < item.size() || !std::ranges::equal(lengths.last(item.size()), item)) {
      refuse(i, "has the shape " + to_string(lengths) + ", which must end with " + to_string(item));
    }
    if (parameter.is_reduced() && array->shape.count() != parameter.shape.count()) {
      refuse(i, "has the shape " + to_string(lengths) + ", but is one result of the shape " +
                    to_string(item));
    }
    if (parameter.role == Role::in || parameter.role == Role::out) take_samples(i);
  }

  void pack_whole(std::size_t i) const {
    const Parameter& parameter = parameters_[i];
    const auto [array, strides] = with_strides(arguments_[i]);
    const Lengths lengths = array.shape.lengths();
    if (lengths.size() != parameter.rank) {
      refuse(i, "has the shape " + to_string(lengths) + ", but the kernel was built for " +
                    std::to_string(parameter.rank) + " dimensions");
    }
    write(parameter, 1, lengths);
    write(parameter, 1 + parameter.rank, std::span(strides.data(), parameter.rank));
  }

  Lengths samples_of(std::size_t i) const {
    const Lengths lengths = array_in(arguments_[i])->shape.lengths();
    return lengths.first(lengths.size() - parameters_[i].shape.lengths().size());
  }

  [[noreturn]] void refuse_samples(std::size_t i) const {
    refuse(i, "has " + to_string(samples_of(i)) + " samples, but " +
                  (first_ ? quote(first_->name) + " has " : "there are ") +
                  to_string(samples_.lengths()));
  }

  void take_samples(std::size_t i) {
    if (first_ && !std::ranges::equal(samples_of(i), samples_.lengths())) refuse_samples(i);
    if (first_) return;
    first_ = &parameters_[i];
    samples_ = shape_of(samples_of(i));
  }

  void settle_samples(const Samples* given) {
    if (given && first_ && given->shape != samples_) {
      refuse("samples is " + to_string(given->shape.lengths()) + ", but " + quote(first_->name) +
             " has " + to_string(samples_.lengths()));
    }
    if (given) samples_ = given->shape;
    if (!given && !first_) broadcast_strided();
    if (!signature_.sample || signature_.sample->rank == 0) return;
    if (samples_.lengths().size() != signature_.sample->rank) {
      refuse("its samples have the shape " + to_string(samples_.lengths()) +
             ", but it was built for " + std::to_string(signature_.sample->rank) + " dimensions");
    }
    write(*signature_.sample, 0, samples_.lengths());
  }

  void broadcast_strided() {
    if (std::ranges::none_of(parameters_, &Parameter::is_per_sample)) {
      refuse("no array has one item for each sample, so give their number as `samples`");
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].is_per_sample() && !broadcast(samples_, samples_of(i))) refuse_samples(i);
    }
  }

  // An axis that the array lacks, or has with a length of 1, gets a stride of 0.
  void pack_strides(std::size_t i) const {
    const Parameter& parameter = parameters_[i];
    const Lengths own = samples_of(i), all = samples_.lengths();
    if (Shape widened = samples_; !broadcast(widened, own) || widened != samples_)
      refuse_samples(i);
    const auto [array, strides] = with_strides(arguments_[i]);
    const std::size_t axes =
        std::max<std::size_t>(signature_.sample ? signature_.sample->rank : 0, 1);
    std::array<std::ptrdiff_t, strides_in_slot> steps{};
    if (all.size() <= axes) {
      for (std::size_t axis = 0; axis < own.size(); ++axis) {
        steps.at(axes - own.size() + axis) = own[axis] == 1 ? 0 : strides.at(axis);
      }
    } else if (array.is_contiguous && std::ranges::equal(own, all)) {
      steps[0] = parameter.shape.count();
    } else {
      refuse(i, "is strided or broadcast, for which the kernel needs a Sample<" +
                    std::to_string(all.size()) + ">");
    }
    std::copy_n(strides.begin() + own.size(), parameter.shape.lengths().size(),
                steps.begin() + axes);
    write<std::ptrdiff_t>(parameter, 1, steps);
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
    const Array* array = array_in(arguments_[i]);
    const auto* value = array ? nullptr : &std::get<Bytes>(arguments_[i]);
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
    const bool is_strided = array && std::holds_alternative<Bytes>(arguments_[i]);
    if (const auto why = array ? why_unusable(*array, {}, is_strided) : ""; !why.empty())
      refuse(i, "is a Param, and " + why);
    const DType given =
        array ? array->dtype
              : DType{value->kind, static_cast<std::uint32_t>(value->bytes.size() / count)};
    const auto items = array ? content_of(arguments_[i]) : "";
    const char* from = array ? items.data() : value->bytes.data();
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
      const Array& theirs = *array_in(arguments_[i]);
      const auto [from, to] = addresses_of(arguments_[i]);
      if (to <= start || end <= from) continue;
      const bool is_same =
          from == start && to == end && theirs.dtype == ours.dtype && theirs.is_contiguous;
      const bool are_samples = parameters_[output].role == Role::out &&
                               parameters_[i].is_per_sample() && !parameters_[i].is_output();
      if (is_same && are_samples && std::ranges::equal(samples_of(i), samples_.lengths())) continue;
      refuse(output, "overlaps " + quote(parameters_[i].name) +
                         "; an output must be apart from the others, or be the same as an input of "
                         "which each sample reads only its own part");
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
  const Parameter* first_ = nullptr;  // It is the first whose shape the samples must have.
  Shape samples_;
};

}  // namespace

Packed::Packed(const Signature& signature, std::span<const Argument> given, const Device& device) {
  const Samples* shape = given.empty() ? nullptr : samples_in(given.back());
  arguments = given.first(given.size() - (shape ? 1 : 0));
  samples = Packer(signature, arguments, bytes.data()).pack(device, shape);
}

std::size_t fit_of(const Signature& signature, std::span<const Argument> arguments) {
  std::size_t i = 0;
  for (; i < std::min(arguments.size(), signature.parameters.size()); ++i) {
    const Parameter& parameter = signature.parameters[i];
    const Array* array = array_in(arguments[i]);
    if (array && parameter.role != Role::param && as_in_signature(array->dtype) != parameter.dtype)
      break;
  }
  return i;
}

std::string why_unusable(const Array& array, const Device& device, bool may_be_strided) {
  if (array.device != device) {
    return "is on " + hawk::to_string(array.device) + ", but is needed on " +
           hawk::to_string(device);
  }
  if (!array.is_contiguous && !may_be_strided)
    return "is not contiguous in C order; pass a contiguous copy";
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
