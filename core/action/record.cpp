// Tags are stored: add new ones, and never change or reuse one.
//
//   record := 1:input* 2:pin* 3:blob* 4:kernel* 5:log 6:source 7:plugin 8:arch* 9:fact*
//             10:stored_at 11:link* 12:search*
//   input  := 1:use 2:root 3:path [4:digest] [5:stamp] [6:twin]
//   stamp  := device inode size modified_ns changed_ns, each a little-endian u64
//   pin    := 1:root 2:path
//   link   := 1:root 2:path 3:text
//   search := 1:variable 2:name 3:digest
//   blob   := 1:name 2:bytes
//   kernel := 1:name 2:symbol 3:arch [4:registers] [5:shared_bytes] [6:spill_bytes]
//   fact   := 1:what 2:name 3:value
#include "core/action/record.hpp"

#include <bit>
#include <cstring>

#include "util/fields.hpp"

namespace hawk::inline core::inline action {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Stamp) == 40);

struct RecordTag {
  enum : std::uint8_t { input = 1, pin, blob, kernel, log, source, plugin, arch, fact, stored_at };
  enum : std::uint8_t { link = 11, search };
};

FieldWriter encode_input(const Input& in) {
  FieldWriter out;
  out.number(1, static_cast<std::uint8_t>(in.kind)).text(2, in.root).text(3, in.path);
  if (!in.digest.empty()) out.text(4, in.digest);
  if (in.stamp) out.text(5, in.stamp->bytes());
  if (!in.twin.empty()) out.text(6, in.twin);
  return out;
}

Input decode_input(std::string_view bytes) {
  Input out;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 1) out.kind = static_cast<AccessKind>(field.number());
    if (field.tag() == 2) out.root = field.text();
    if (field.tag() == 3) out.path = field.text();
    if (field.tag() == 4) out.digest = field.text();
    if (field.tag() == 6) out.twin = field.text();
    if (field.tag() == 5 && field.text().size() == sizeof(Stamp)) {
      std::memcpy(&out.stamp.emplace(), field.text().data(), sizeof(Stamp));
    }
  }
  return out;
}

void decode_field(const FieldReader& field, Record& out) {
  const auto tag = field.tag();
  if (tag == RecordTag::input) out.inputs.push_back(decode_input(field.text()));
  if (tag == RecordTag::kernel) out.kernels.push_back(decode_kernel(field.text()));
  if (tag == RecordTag::log) out.log = field.text();
  if (tag == RecordTag::source) out.source = field.text();
  if (tag == RecordTag::plugin) out.plugin = field.text();
  if (tag == RecordTag::arch) out.archs.emplace_back(field.text());
  if (tag == RecordTag::stored_at) out.stored_at = field.number();
  if (tag == RecordTag::pin || tag == RecordTag::fact || tag == RecordTag::link ||
      tag == RecordTag::search) {
    auto [first, second, third] = decode_texts(field.text());
    if (tag == RecordTag::pin) out.pins[first] = second;
    if (tag == RecordTag::link) out.links.insert({first, second, third});
    if (tag == RecordTag::search) out.searches[{first, second}] = third;
    if (tag == RecordTag::fact) out.facts.push_back({first, second, third});
  }
}

// The first blob is the binary. It takes over the record's memory, so that it is never held twice.
std::vector<Blob> take_blobs(std::string bytes) {
  std::vector<Blob> blobs;
  std::string_view first;
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() != RecordTag::blob) continue;
    Blob& blob = blobs.emplace_back();
    for (FieldReader part(field.text()); part.next();) {
      if (part.tag() == 1) blob.name = part.text();
      if (part.tag() == 2 && blobs.size() == 1) first = part.text();
      if (part.tag() == 2 && blobs.size() > 1) blob.bytes = part.text();
    }
  }
  if (first.empty()) return blobs;
  const bool is_most = first.size() > bytes.size() / 2;
  blobs.front().bytes = is_most ? std::move(bytes.assign(first)) : std::string(first);
  return blobs;
}

}  // namespace

std::string encode_kernel(const Kernel& in) {
  FieldWriter out;
  out.text(1, in.name).text(2, in.symbol).text(3, in.arch);
  if (in.registers) out.number(4, *in.registers);
  if (in.shared_bytes) out.number(5, *in.shared_bytes);
  if (in.spill_bytes) out.number(6, *in.spill_bytes);
  return out.take();
}

Kernel decode_kernel(std::string_view bytes) {
  const auto [name, symbol, image] = decode_texts(bytes);
  Kernel out{name, symbol, image};
  for (FieldReader field(bytes); field.next();) {
    if (field.tag() == 4) out.registers = field.number();
    if (field.tag() == 5) out.shared_bytes = field.number();
    if (field.tag() == 6) out.spill_bytes = field.number();
  }
  return out;
}

std::string encode(const Record& record) {
  FieldWriter out;
  for (const auto& each : record.inputs) out.fields(RecordTag::input, encode_input(each));
  for (const auto& [root, path] : record.pins) out.texts(RecordTag::pin, root, path);
  for (const auto& [root, path, text] : record.links) out.texts(RecordTag::link, root, path, text);
  for (const auto& [wanted, digest] : record.searches) {
    out.texts(RecordTag::search, wanted.first, wanted.second, digest);
  }
  for (const auto& [name, bytes] : record.blobs) out.texts(RecordTag::blob, name, bytes);
  for (const auto& each : record.kernels) out.text(RecordTag::kernel, encode_kernel(each));
  out.text(RecordTag::log, record.log)
      .text(RecordTag::source, record.source)
      .text(RecordTag::plugin, record.plugin);
  for (const auto& each : record.archs) out.text(RecordTag::arch, each);
  for (const auto& [what, name, value] : record.facts)
    out.texts(RecordTag::fact, what, name, value);
  return out.number(RecordTag::stored_at, record.stored_at).take();
}

std::optional<Record> decode(std::string bytes) {
  try {
    Record record;
    std::size_t fields = 0;
    for (FieldReader field(bytes); field.next();) ++fields;
    record.inputs.reserve(fields);
    for (FieldReader field(bytes); field.next();) decode_field(field, record);
    record.blobs = take_blobs(std::move(bytes));
    return record;
  } catch (const UnreadableRecord&) {
    return std::nullopt;
  }
}

}  // namespace hawk::inline core::inline action
