// The layouts are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.3.
#include "gpu/read/zip.hpp"

#include <zlib.h>

#include <algorithm>
#include <climits>

#include "gpu/bytes.hpp"
#include "util/limits.hpp"
#include "util/text.hpp"

namespace hawk::gpu {
namespace {

constexpr std::string_view local_magic = "PK\3\4", central_magic = "PK\1\2", end_magic = "PK\5\6",
                           locator_magic = "PK\6\7";
constexpr const char* the_directory = "its zip directory";
constexpr std::uint64_t step_bytes = 16 << 10;

struct [[gnu::packed]] EndRecord {
  std::uint32_t magic;
  std::uint16_t disk, directory_disk, members_here, members;
  std::uint32_t directory_bytes, directory_offset;
  std::uint16_t comment_bytes;
};
struct [[gnu::packed]] Locator64 {
  std::uint32_t magic, disk;
  std::uint64_t end_offset;
  std::uint32_t disks;
};
struct [[gnu::packed]] EndRecord64 {
  std::uint32_t magic;
  std::uint64_t record_bytes;
  std::uint16_t made_by, version;
  std::uint32_t disk, directory_disk;
  std::uint64_t members_here, members, directory_bytes, directory_offset;
};
struct [[gnu::packed]] MemberFields {
  enum : std::uint16_t { encrypted = 1, stored = 0, deflated = 8 };
  std::uint16_t version, flags, method, time, date;
  std::uint32_t checksum, stored_bytes, bytes;
  std::uint16_t name_bytes, extra_bytes;
};
struct [[gnu::packed]] LocalHeader {
  std::uint32_t magic;
  MemberFields fields;
};
struct [[gnu::packed]] CentralHeader {
  std::uint32_t magic;
  std::uint16_t made_by;
  MemberFields fields;
  std::uint16_t comment_bytes, disk, internal_attributes;
  std::uint32_t external_attributes, local_offset;
};

struct Directory {
  std::string_view headers;
  std::uint64_t members;
};

Directory directory_of(std::string_view bytes) {
  // A comment of up to 64 KiB may follow the end record.
  const auto earliest =
      bytes.size() - std::min<std::size_t>(bytes.size(), sizeof(EndRecord) + 0xFFFF);
  const auto in_tail = bytes.substr(earliest).rfind(end_magic);
  if (in_tail == bytes.npos) refuse_format("it is a zip file that is cut short");
  const auto at = earliest + in_tail;
  const auto end = load<EndRecord>(bytes, at, the_directory);
  if (at < sizeof(Locator64) || !bytes.substr(at - sizeof(Locator64)).starts_with(locator_magic)) {
    return {slice(bytes, end.directory_offset, end.directory_bytes, the_directory), end.members};
  }
  const auto locator = load<Locator64>(bytes, at - sizeof(Locator64), the_directory);
  const auto large = load<EndRecord64>(bytes, locator.end_offset, the_directory);
  return {slice(bytes, large.directory_offset, large.directory_bytes, the_directory),
          large.members};
}

// Returns the 64-bit numbers that stand in for those that are too large for the header.
std::string_view large_numbers_in(std::string_view extra) {
  constexpr std::uint16_t zip64_field = 1;
  while (extra.size() >= 4) {
    const auto data = slice(extra, 4, load<std::uint16_t>(extra, 2, the_directory), the_directory);
    if (load<std::uint16_t>(extra, 0, the_directory) == zip64_field) return data;
    extra.remove_prefix(4 + data.size());
  }
  return {};
}

[[noreturn]] void refuse_member(std::string_view name, const std::string& why) {
  refuse_format("its member " + quote(name.substr(0, 300)) + " " + why);
}

std::string past(std::uint64_t limit) {
  return "unpacks to more than the limit of " + std::to_string(limit >> 30) + " GiB";
}

ZipMember take_member(std::string_view& directory, std::string_view bytes) {
  const auto header = load<CentralHeader>(directory, 0, the_directory);
  if (!directory.starts_with(central_magic)) refuse_format("its zip directory is damaged");
  const MemberFields fields = header.fields;
  const auto rest =
      slice(directory, sizeof header, fields.name_bytes + fields.extra_bytes + header.comment_bytes,
            the_directory);
  directory.remove_prefix(sizeof header + rest.size());
  const auto name = rest.substr(0, fields.name_bytes);

  auto large = large_numbers_in(rest.substr(name.size(), fields.extra_bytes));
  const auto widened = [&](std::uint32_t number) -> std::uint64_t {
    if (number != UINT32_MAX) return number;
    const auto wide = load<std::uint64_t>(large, 0, the_directory);
    large.remove_prefix(sizeof wide);
    return wide;
  };
  const auto size = widened(fields.bytes), stored_size = widened(fields.stored_bytes);
  const auto offset = widened(header.local_offset);

  const bool is_deflated = fields.method == MemberFields::deflated;
  if (fields.flags & MemberFields::encrypted) refuse_member(name, "is encrypted");
  if (!is_deflated && fields.method != MemberFields::stored) {
    refuse_member(name, "is compressed with a method other than deflate");
  }
  if (size > limits::zip_member_bytes) refuse_member(name, past(limits::zip_member_bytes));
  constexpr const char* what = "a member of the zip file";
  const MemberFields local = load<LocalHeader>(bytes, offset, what).fields;
  if (!bytes.substr(offset).starts_with(local_magic) || (!is_deflated && size != stored_size)) {
    refuse_member(name, "is damaged");
  }
  const auto start = offset + sizeof(LocalHeader) + local.name_bytes + local.extra_bytes;
  return {name, slice(bytes, start, stored_size, what), size, fields.checksum, is_deflated};
}

}  // namespace

bool is_zip(std::string_view bytes) {
  return bytes.starts_with(local_magic) || bytes.starts_with(end_magic);
}

std::vector<ZipMember> read_zip(std::string_view bytes) {
  std::vector<ZipMember> members;
  std::uint64_t unpacked = 0, stored = 0;
  auto [directory, uncounted] = directory_of(bytes);
  for (; !directory.empty(); --uncounted) {
    const auto member = take_member(directory, bytes);
    unpacked += member.bytes;
    stored += member.stored.size();
    if (unpacked > limits::zip_bytes) refuse_format("it " + past(limits::zip_bytes));
    if (stored > bytes.size()) refuse_format("its members overlap");
    if (!member.name.ends_with('/')) members.push_back(member);
  }
  // Some writers let a count of 16 bits wrap around.
  if (uncounted % 0x10000 != 0) refuse_format("its zip directory is damaged");
  return members;
}

struct ZipReader::Inflater : z_stream {
  Inflater() : z_stream{} {
    if (inflateInit2(this, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(this); }
};

ZipReader::ZipReader(const ZipMember& member) : member_(member) {
  if (!member.is_deflated) return;
  inflater_ = std::make_unique<Inflater>();
  // The buffer is not initialised, so that only what is unpacked takes memory.
  data_ = std::make_unique_for_overwrite<char[]>(member.bytes);
}

ZipReader::~ZipReader() = default;

std::string_view ZipReader::start(std::uint64_t length) {
  if (!inflater_) return member_.stored;
  z_stream& stream = *inflater_;
  while (unpacked_ < std::min(length, member_.bytes)) {
    const auto input = member_.stored.substr(stream.total_in, INT_MAX);
    const auto step = std::min(step_bytes, member_.bytes - unpacked_);
    stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<Bytef*>(&data_[unpacked_]);
    stream.avail_out = step;
    const int status = inflate(&stream, Z_NO_FLUSH);
    if ((status != Z_OK && status != Z_STREAM_END) || stream.avail_out != 0) {
      refuse_format("its compressed data is damaged");
    }
    unpacked_ += step;
    stored_at_steps_.push_back(stream.total_in);
  }
  return {data_.get(), unpacked_};
}

std::string_view ZipReader::all() {
  const auto bytes = start(member_.bytes);
  if (crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != member_.checksum) {
    refuse_format("its checksum is wrong");
  }
  return bytes;
}

std::uint64_t ZipReader::stored_before(std::uint64_t offset) const {
  if (!inflater_) return std::min(offset, member_.bytes);
  if (offset >= unpacked_) return member_.stored.size();
  const auto step = offset / step_bytes, start = step * step_bytes;
  const auto before = stored_at_steps_[step];
  return before + share_of(stored_at_steps_[step + 1] - before, offset - start,
                           std::min(step_bytes, unpacked_ - start));
}

}  // namespace hawk::gpu
