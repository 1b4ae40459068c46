//   file   = "\x93NUMPY" major minor length header data
//   length = two bytes in version 1 and four in 2 and 3, little-endian
//   header = a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "modules/tensorcore/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "modules/tensorcore/formats.hpp"
#include "modules/tensorcore/tensors.hpp"
#include "util/files.hpp"

namespace hawk::tensorcore {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t most_dimensions = 64;

struct Header {
  std::string descr;
  char kind = 0;
  std::size_t item_bytes = 0;
  bool is_big_endian = false, is_fortran = false;
  Shape shape;
  std::string_view data;
};

[[noreturn]] void refuse_file(const std::string& why) {
  throw Error(ErrorKind::input, why);
}

std::optional<std::size_t> whole_number(std::string_view text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// Returns the dict's text, starting at the key's value.
std::string_view value_of(std::string_view dict, const std::string& key) {
  const auto at = dict.find(quote(key));
  const auto rest = at == dict.npos ? "" : trim(dict.substr(at + key.size() + 2));
  if (!rest.starts_with(':')) refuse_file("is damaged: its header has no " + quote(key));
  return trim(rest.substr(1));
}

Shape read_shape(std::string_view text) {
  const auto end = text.find(')');
  if (!text.starts_with('(') || end == text.npos) refuse_file("is damaged: its shape is no tuple");
  Shape shape;
  // Python 2 wrote an L after a long.
  for (const auto& item : split(text.substr(1, end - 1), ", L")) {
    const auto length = whole_number(item);
    if (!length) refuse_file("is damaged: its shape holds something other than sizes");
    shape.push_back(*length);
  }
  if (shape.size() > most_dimensions) refuse_file("is damaged: its shape has too many dimensions");
  return shape;
}

Header read_header(std::string_view bytes) {
  if (bytes.empty()) refuse_file("is empty");
  if (bytes.starts_with("PK")) refuse_file("is a zip archive, such as .npz or .pt; use numpy.save");
  if (!bytes.starts_with(magic)) refuse_file("is no .npy file; write one with numpy.save");
  if (bytes.size() < 12) refuse_file("is cut short in its header");
  if (bytes[6] < 1 || bytes[6] > 3)
    refuse_file("has the unknown .npy version " + std::to_string(bytes[6] & 0xff));
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  const std::size_t length = load_word(reinterpret_cast<const std::byte*>(&bytes[8]), start - 8);
  if (length > bytes.size() - start) refuse_file("is cut short in its header");
  const auto dict = replace_all(std::string(bytes.substr(start, length)), "\"", "'");

  Header header;
  header.data = bytes.substr(start + length);
  header.shape = read_shape(value_of(dict, "shape"));
  const auto order = value_of(dict, "fortran_order"), descr = value_of(dict, "descr");
  header.is_fortran = order.starts_with("True");
  if (!header.is_fortran && !order.starts_with("False"))
    refuse_file("is damaged: its fortran_order is neither True nor False");
  if (!descr.starts_with('\'')) refuse_file("holds records, not numbers");
  header.descr = descr.substr(1, std::min<std::size_t>(descr.find('\'', 1) - 1, 16));
  if (header.descr.size() > 2 && holds("<>|=", header.descr.substr(0, 1))) {
    header.is_big_endian = header.descr[0] == '>';
    header.kind = header.descr[1];
    header.item_bytes = whole_number(header.descr.substr(2)).value_or(0);
  }
  if (!holds("fiuV", {&header.kind, 1}) || !std::has_single_bit(header.item_bytes) ||
      header.item_bytes > 8) {
    refuse_file("has the dtype " + quote(header.descr) + ", which no matrix unit takes");
  }
  return header;
}

void check_size(const Header& header) {
  std::size_t needed = header.item_bytes;
  for (const auto length : header.shape) {
    if (__builtin_mul_overflow(needed, length, &needed))
      refuse_file("is damaged: its shape is too large");
  }
  if (needed == header.data.size()) return;
  refuse_file(std::string(needed > header.data.size() ? "is cut short" : "is damaged") +
              ": shape " + shape_text(header.shape) + " takes " + std::to_string(needed) +
              " bytes, and it has " + std::to_string(header.data.size()));
}

// ml_dtypes saves bfloat16 as two untyped bytes, e5m2 as a float, and other fp8 as one untyped
// byte.
std::optional<Format> own_format(const Header& header) {
  if (header.kind == 'V' && header.item_bytes == 2) return Format::bf16;
  if (header.kind != 'f') return std::nullopt;
  if (header.item_bytes == 8) return Format::fp64;
  return header.item_bytes == 4   ? Format::fp32
         : header.item_bytes == 2 ? Format::fp16
                                  : Format::e5m2;
}

// Integers are numbers unless a format is named of which they can be the words.
std::optional<Format> integer_format(const Header& header) {
  if (header.kind == 'u' && header.item_bytes == 1) return Format::uint8;
  if (header.kind != 'i') return std::nullopt;
  if (header.item_bytes == 1) return Format::int8;
  return header.item_bytes == 4 ? std::optional(Format::int32) : std::nullopt;
}

Strides file_strides(const Header& header) {
  Strides strides(header.shape.size());
  std::size_t stride = header.item_bytes;
  for (std::size_t i = 0; i < strides.size(); ++i) {
    const std::size_t axis = header.is_fortran ? i : strides.size() - 1 - i;
    strides[axis] = static_cast<std::ptrdiff_t>(stride);
    stride *= header.shape[axis];
  }
  return strides;
}

Tensor converted(const Header& header, Format format, bool keeps_words, const Reading& reading) {
  const NewTensor made(format, header.shape);
  const auto strides = file_strides(header);
  const auto own = own_format(header);
  for (std::size_t i = 0, count = made.tensor().size(); i < count; ++i) {
    std::array<char, 8> item{};
    std::copy_n(header.data.data() + offset_of(i, header.shape, strides), header.item_bytes,
                item.begin());
    if (header.is_big_endian) std::reverse(item.begin(), item.begin() + header.item_bytes);
    auto word = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(item));
    const double value =
        own && own != Format::fp64 ? to_double(*own, word) : std::bit_cast<double>(item);
    if (format == Format::fp64) {
      std::memcpy(made.data() + i * sizeof value, &value, sizeof value);
      continue;
    }
    if (!keeps_words) {
      const bool is_nan = __builtin_isnan(value),
                 has_nan = layout_of(format).specials != Specials::none;
      word = is_nan && !has_nan ? 0 : to_word(format, value);
      if (is_nan ? !has_nan : !reading.may_round && to_double(format, word) != value) {
        refuse_file("has a value at " + shape_text(index_of(i, header.shape)) + " that " +
                    std::string(to_string(format)) + " cannot hold; --round rounds to the nearest");
      }
    }
    made.set(i, word);
  }
  return made.tensor();
}

Tensor read_array(const std::shared_ptr<MappedFile>& file, const Reading& reading) {
  const Header header = read_header(file->bytes());
  check_size(header);
  const auto own = own_format(header);
  const bool is_words = !own;
  const auto dtype = "has the dtype " + quote(header.descr);
  const auto natural = own ? own : integer_format(header);
  if (!natural && !reading.format) {
    refuse_file(
        dtype +
        (reading.option
             ? std::string(", which names no format; if it holds raw words, give theirs with ") +
                   reading.option
             : ", and must be float32, float16 or bfloat16"));
  }
  const Format format = reading.format.value_or(natural.value_or(Format::fp32));
  if (is_words && header.item_bytes != size_of(format)) {
    refuse_file(dtype + ", which is neither floats nor the " + std::to_string(size_of(format)) +
                "-byte words of " + std::string(to_string(format)));
  }
  const bool keeps_words = is_words || own == format ||
                           (own == Format::fp32 && format == Format::tf32 && !reading.may_round);
  if (!keeps_words || header.is_big_endian) return converted(header, format, keeps_words, reading);
  return {format, std::as_bytes(std::span(header.data)).data(), header.shape, file_strides(header),
          file};
}

}  // namespace

Tensor read_npy(const std::string& path, const Reading& reading) {
  const auto file = std::make_shared<MappedFile>(path, "the array");
  try {
    return read_array(file, reading);
  } catch (const Error& error) {
    refuse_file(quote(path) + " " + error.what());
  }
}

void write_npy(const std::string& path, const Tensor& array) {
  const std::size_t item_bytes = size_of(array.format);
  // ml_dtypes saves its formats as untyped bytes, but for e5m2.
  const bool is_float =
      array.format == Format::e5m2 || (item_bytes > 1 && array.format != Format::bf16);
  const char kind = array.format == Format::int32 ? 'i' : is_float ? 'f' : 'V';
  std::string dict = "{'descr': '<" + (kind + std::to_string(item_bytes)) +
                     "', 'fortran_order': False, 'shape': " + shape_text(array.shape) + ", }";
  // The data starts at a multiple of 64.
  dict.append(63 - (magic.size() + 4 + dict.size()) % 64, ' ').append("\n");
  std::string header(magic);
  header += {1, 0, static_cast<char>(dict.size() & 0xff), static_cast<char>(dict.size() >> 8)};
  header += dict;
  replace_file(path, {header, {static_cast<const char*>(array.data), array.size() * item_bytes}});
}

}  // namespace hawk::tensorcore
