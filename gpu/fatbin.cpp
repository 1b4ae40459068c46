#include "gpu/fatbin.hpp"

#include "gpu/bytes.hpp"
#include "gpu/elf.hpp"
#include "gpu/ptx.hpp"

namespace hawk::gpu {
namespace {

using Header = FatbinEntryHeader;
static_assert(sizeof(FatbinHeader) == 16 && sizeof(Header) == 64);

void append_entry(std::string& out, const CudaImage& image) {
  Header header;
  header.capability = image.arch.capability;
  header.flags = Header::is_64_bit | Header::for_linux;
  if (image.arch.suffix)
    header.flags |= image.arch.suffix == 'a' ? Header::one_chip : Header::one_family;

  std::string payload(image.bytes);
  std::optional<std::string_view> extra;
  if (image.arch.form == CudaArch::Form::ptx) {
    const int version = ptx_version(image.bytes).value_or(0);
    header.kind = Header::ptx;
    header.code_major = version / 10;
    header.code_minor = version % 10;
    payload = strip_ptx(image.bytes) + '\0';
    extra = "";  // Options for the driver's compiler.
  } else {
    const Elf cubin(image.bytes);
    header.kind = Header::cubin;
    header.code_major = cubin.header().e_version;
    header.code_minor = cubin.header().e_ident[EI_ABIVERSION];
    if (!cubin.content(".nv.merc.symtab").empty()) {
      header.flags |= Header::has_compatibility;
      extra = cubin.content(".nv.compat");
    }
  }
  std::string more;
  if (extra) {
    header.extra_offset = sizeof header;
    append(more, std::uint32_t{sizeof header + 8});
    append(more, static_cast<std::uint32_t>(extra->size()));
    // fatbinary leaves a zero before the data.
    more.append(1, '\0').append(*extra).resize(8 + round_up(extra->size() + 1, 8));
  }
  payload.resize(round_up(payload.size(), 8));
  header.header_bytes = sizeof header + more.size();
  header.payload_bytes = payload.size();
  append(out, header);
  out.append(more).append(payload);
}

}  // namespace

std::string write_fatbin(const std::vector<CudaImage>& images) {
  std::string entries, out;
  for (const auto& image : images) append_entry(entries, image);
  append(out, FatbinHeader{.entry_bytes = entries.size()});
  return out += entries;
}

}  // namespace hawk::gpu
