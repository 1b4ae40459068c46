// The encoding of every stored record:
//
//   fields := field*
//   field  := tag:u8 length:varint byte{length}
//   varint := seven bits a byte, lowest first; the high bit says that more follow
//
// A field holds text, a varint or more fields. A reader skips an unknown tag below 128. An unknown
// tag from 128 up makes the record unusable to it, so a later hawk can add a condition that an
// earlier one must not overlook.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace hawk {

/// A record that this hawk cannot use.
struct UnreadableRecord : std::runtime_error {
  UnreadableRecord() : std::runtime_error("unreadable record") {}
};

/// Encodes fields.
class FieldWriter {
 public:
  FieldWriter& text(std::uint8_t tag, std::string_view bytes) {
    out_ += static_cast<char>(tag);
    out_.append(varint(bytes.size())).append(bytes);
    return *this;
  }
  FieldWriter& number(std::uint8_t tag, std::uint64_t value) { return text(tag, varint(value)); }
  FieldWriter& fields(std::uint8_t tag, const FieldWriter& inner) { return text(tag, inner.out_); }
  /// Adds a field of two texts, with the tags 1 and 2. It copies them only once, and leaves room
  /// for a few more fields.
  FieldWriter& texts(std::uint8_t tag, std::string_view first, std::string_view second) {
    const auto size_of = [](std::string_view each) {
      return 1 + varint(each.size()).size() + each.size();
    };
    const auto size = size_of(first) + size_of(second);
    if (size > out_.capacity()) out_.reserve(out_.size() + size + (size / 8));
    out_.append(1, static_cast<char>(tag)).append(varint(size));
    return text(1, first).text(2, second);
  }
  FieldWriter& texts(std::uint8_t tag, std::string_view first, std::string_view second,
                     std::string_view third) {
    return fields(tag, FieldWriter().text(1, first).text(2, second).text(3, third));
  }
  FieldWriter& reserve(std::size_t bytes) {
    out_.reserve(bytes);
    return *this;
  }
  std::string take() { return std::move(out_); }

 private:
  static std::string varint(std::uint64_t value) {
    std::string bytes;
    for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
    return bytes += static_cast<char>(value);
  }

  std::string out_;
};

/// Steps through encoded fields. Throws UnreadableRecord.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}
  explicit FieldReader(std::string&&) = delete;

  bool next() {
    if (rest_.empty()) return false;
    before_ = rest_;
    tag_ = static_cast<std::uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    const auto length = take_varint(rest_);
    if (tag_ >= 128 || length > rest_.size()) throw UnreadableRecord();
    text_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return true;
  }
  std::uint8_t tag() const { return tag_; }
  std::string_view text() const { return text_; }
  /// Returns the whole encoded field, including its tag and length.
  std::string_view whole() const { return before_.substr(0, before_.size() - rest_.size()); }
  std::uint64_t number() const {
    auto bytes = text_;
    return take_varint(bytes);
  }

 private:
  static std::uint64_t take_varint(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(bytes.front());
      bytes.remove_prefix(1);
      value |= std::uint64_t{byte & 127U} << shift;
      if (byte < 128) return value;
    }
    throw UnreadableRecord();
  }

  std::string_view rest_, before_, text_;
  std::uint8_t tag_ = 0;
};

/// Returns the texts of the fields with tags 1 to 3. Throws UnreadableRecord.
inline std::array<std::string, 3> decode_texts(std::string_view bytes) {
  std::array<std::string, 3> texts;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() >= 1 && field.tag() <= 3) texts.at(field.tag() - 1) = field.text();
  }
  return texts;
}

}  // namespace hawk
