//   artifact := 1:name 2:entry*
//   entry    := 1:target 2:key 3:plugin 4:toolchain 5:emit 6:extension 7:opt_level 8:log
//               9:origin 10:provenance (11:binary | 12:slice) 13:ignored* 14:image* 15:detail*
//               16:extra* 17:kernel*
//   slice    := 1:key 2:offset 3:length 4:sha256
#include "modules/fastpath/artifact_fields.hpp"

#include <array>
#include <cstring>

#include "hawk/ext.hpp"
#include "util/fields.hpp"

namespace hawk::fastpath {
namespace {

struct EntryTag {
  enum : std::uint8_t {
    target = 1,
    first_text,
    binary = 11,
    slice,
    ignored,
    image,
    detail,
    extra,
    kernel
  };
};

constexpr std::array texts = {&Entry::key,  &Entry::plugin,    &Entry::toolchain,
                              &Entry::emit, &Entry::extension, &Entry::opt_level,
                              &Entry::log,  &Entry::origin,    &Entry::provenance};

// It reads a block at a time, as a hit has no memory to spare for a second copy of a large binary.
std::optional<std::uint64_t> find_in_record(const Reader& reader, const std::string& key,
                                            std::string_view bytes) {
  constexpr std::size_t block_bytes = 1 << 20;
  const auto is_at = [&](std::uint64_t offset) {
    for (std::size_t done = 0; done < bytes.size(); done += block_bytes) {
      const auto block = bytes.substr(done, block_bytes);
      if (reader.peek(key, offset + done, block.size()) != block) return false;
    }
    return true;
  };
  // A record's first binary follows its inputs, and the others are small.
  const auto start = bytes.substr(0, block_bytes / 4);
  const auto head = reader.peek(key, 0, 4 * block_bytes);
  const void* found = ::memmem(head.data(), head.size(), start.data(), start.size());
  if (!found) return std::nullopt;
  const std::uint64_t offset = static_cast<const char*>(found) - head.data();
  return is_at(offset) ? std::optional(offset) : std::nullopt;
}

bool encode_slice(FieldWriter& out, std::string_view bytes, const Strings& entries,
                  const Reader& reader) {
  for (const auto& key : entries) {
    const auto offset = find_in_record(reader, key, bytes);
    if (!offset) continue;
    out.fields(EntryTag::slice, FieldWriter()
                                    .text(1, key)
                                    .number(2, *offset)
                                    .number(3, bytes.size())
                                    .text(4, sha256(bytes)));
    return true;
  }
  return false;
}

// Only the slice is checked, which spares hashing the entry's list of headers.
std::string decode_slice(std::string_view bytes, const Reader& reader) {
  std::string_view key;
  std::uint64_t offset = 0;
  std::string slice;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 1) key = field.text();
    if (field.tag() == 2) offset = field.number();
    if (field.tag() == 3) slice = reader.peek(key, offset, field.number());
    if (field.tag() == 4 && sha256(slice) == field.text()) return slice;
  }
  throw UnreadableRecord();
}

void decode_entry(std::string_view bytes, const Reader& reader, Artifact& artifact) {
  std::string name;
  Entry entry;
  entry.hit = true;
  for (FieldReader field(bytes); field.next();) {
    const auto tag = field.tag();
    if (tag == EntryTag::target) name = field.text();
    if (tag >= EntryTag::first_text && tag < EntryTag::binary)
      entry.*texts.at(tag - EntryTag::first_text) = field.text();
    if (tag == EntryTag::binary) entry.binary = field.text();
    if (tag == EntryTag::slice) entry.binary = decode_slice(field.text(), reader);
    if (tag == EntryTag::ignored) entry.ignored.emplace_back(field.text());
    if (tag == EntryTag::image) entry.images.emplace_back(field.text());
    if (tag == EntryTag::kernel) entry.kernels.push_back(decode_kernel(field.text()));
    if (tag == EntryTag::detail || tag == EntryTag::extra) {
      auto [key, value, unused] = decode_texts(field.text());
      (tag == EntryTag::detail ? entry.details : entry.extras)
          .emplace(std::move(key), std::move(value));
    }
  }
  artifact.entries.emplace(std::move(name), std::move(entry));
}

}  // namespace

std::string encode_artifact(const Artifact& artifact, const Strings& entries, const Reader* reader,
                            std::uint64_t most_bytes) {
  FieldWriter all;
  all.text(1, artifact.name);
  for (const auto& [name, entry] : artifact.entries) {
    FieldWriter out;
    out.text(EntryTag::target, name);
    const bool is_in_cache = contains({"compiler", "worker", "remote"}, entry.origin);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const bool is_origin = texts.at(i) == &Entry::origin;
      out.text(EntryTag::first_text + i,
               is_origin && is_in_cache ? std::string_view("cache") : entry.*texts.at(i));
    }
    if (!reader || !encode_slice(out, entry.binary, entries, *reader)) {
      if (entry.binary.size() > most_bytes) return {};
      out.text(EntryTag::binary, entry.binary);
    }
    for (const auto& each : entry.ignored) out.text(EntryTag::ignored, each);
    for (const auto& each : entry.images) out.text(EntryTag::image, each);
    for (const auto& [key, value] : entry.details)
      out.fields(EntryTag::detail, FieldWriter().text(1, key).text(2, value));
    for (const auto& [key, value] : entry.extras)
      out.fields(EntryTag::extra, FieldWriter().text(1, key).text(2, value));
    for (const auto& each : entry.kernels) out.text(EntryTag::kernel, encode_kernel(each));
    all.fields(2, out);
  }
  return all.take();
}

Artifact decode_artifact(std::string_view bytes, const Reader& reader) {
  Artifact artifact;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 1) artifact.name = field.text();
    if (field.tag() == 2) decode_entry(field.text(), reader, artifact);
  }
  return artifact;
}

}  // namespace hawk::fastpath
