#include "modules/inspect/inventory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "gpu/read/scan.hpp"
#include "gpu/read/zip.hpp"
#include "util/files.hpp"

namespace hawk::inspection {
namespace {

namespace fs = std::filesystem;

// PTX may begin with long comments.
constexpr std::size_t telling_bytes = 64 << 10;

// Pages that were read count towards the process's memory until they are given back.
void release_pages(std::string_view bytes) {
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  const auto into_page = reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  ::madvise(const_cast<char*>(bytes.data() - into_page), (into_page + bytes.size()) / page * page,
            MADV_DONTNEED);
}

// Other zip files, such as .npz and .pt, hold data.
bool is_wheel(std::string_view name, std::string_view start) {
  return gpu::is_zip(start) && (name.ends_with(".whl") || name.ends_with(".zip"));
}

bool is_other_archive(std::string_view name) {
  constexpr std::array endings = {".egg",    ".conda",   ".jar",    ".tar",    ".tgz",
                                  ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"};
  return std::ranges::any_of(endings, [&](const char* ending) { return name.ends_with(ending); });
}

template <class Work>
void explaining_errors(const std::string& lead, const Work& work) try {
  work();
} catch (const Error& error) {
  throw Error(error.kind(), lead + error.what());
}

class Reader {
 public:
  Reader(Inventory& inventory, bool has_several)
      : inventory_(inventory), has_several_(has_several) {}

  void add(const Source& source) {
    const std::string& name = source.name.native();
    const auto prefix = has_several_ ? name + (name.ends_with('/') ? "" : "/") : "";
    std::error_code unknown;
    bytes_ = 0;
    if (!source.bytes && fs::is_directory(source.name, unknown)) {
      add_folder(source.name, prefix);
      return inventory_.inputs.push_back({name, "folder", bytes_});
    }
    std::optional<MappedFile> file;
    if (!source.bytes) file.emplace(name, "the binary");
    const std::string_view bytes = file ? file->bytes() : std::string_view(*source.bytes);
    explaining_errors("cannot inspect " + quote(name) + ": ", [&] {
      if (gpu::is_zip(bytes)) return add_wheel(bytes, prefix);
      add_binary(name, file ? scan_mapped(bytes, source.name) : gpu::scan(bytes));
    });
    const auto format = gpu::is_zip(bytes) ? "wheel" : inventory_.files.back().contents.format;
    inventory_.inputs.push_back({name, format, bytes_});
  }

 private:
  static gpu::Contents scan_mapped(std::string_view bytes, const fs::path& path) {
    std::optional<MappedFile> member;
    const auto load_member = [&](std::string_view name) {
      return member.emplace(path.parent_path() / name, "the file").bytes();
    };
    return gpu::scan(bytes, {load_member, release_pages});
  }

  void add_file(std::string name, gpu::Contents contents, Shares shares) {
    bytes_ += total_of(shares).in_wheel;
    for (const Share& share : shares) add_share(inventory_.shares, share);
    inventory_.files.push_back({std::move(name), std::move(contents), std::move(shares)});
  }

  void add_binary(std::string name, gpu::Contents contents,
                  const WheelOffset& wheel_offset = std::identity()) {
    auto shares = shares_of(contents, wheel_offset);
    add_file(std::move(name), std::move(contents), std::move(shares));
  }

  void add_other(std::string name, std::uint64_t bytes, std::uint64_t in_wheel) {
    if (is_other_archive(name)) {
      inventory_.warnings.push_back(
          {"not-checked", quote(name) + " is an archive that hawk does not open"});
    }
    add_file(std::move(name), {}, {{"other files", "", {bytes, bytes, in_wheel}}});
  }

  // Among many files, one that is sound but cannot be searched must not stop the rest.
  bool can_be_searched(const std::string& name, std::string_view bytes) {
    if (!gpu::Elf::matches(bytes) || !gpu::Elf(bytes).sections().empty()) return true;
    inventory_.warnings.push_back(
        {"not-checked", quote(name) + " has no section table, so its GPU code cannot be found"});
    return false;
  }

  void add_member(const gpu::ZipMember& member, const std::string& name) {
    gpu::ZipReader reader(member);
    const auto start = reader.start(telling_bytes).substr(0, telling_bytes);
    if (is_wheel(member.name, start)) {
      throw Error(ErrorKind::input,
                  "there is another zip file. hawk reads no nested ones, so unpack "
                  "the outer one and name the folder");
    }
    if (!gpu::is_scannable(start) || !can_be_searched(name, reader.all())) {
      if (start.size() == member.bytes) reader.all();
      return add_other(name, member.bytes, member.stored.size());
    }
    add_binary(name, gpu::scan(reader.start(member.bytes)),
               [&](std::uint64_t offset) { return reader.stored_before(offset); });
  }

  void add_wheel(std::string_view bytes, const std::string& prefix) {
    inventory_.has_wheel = true;
    auto headers = bytes.size();
    for (const auto& member : gpu::read_zip(bytes)) {
      explaining_errors("in its member " + quote(member.name) + ", ",
                        [&] { add_member(member, prefix + std::string(member.name)); });
      headers -= member.stored.size();
    }
    add_share(inventory_.shares, {"zip headers", "", {0, 0, headers}});
    bytes_ += headers;
  }

  // Following such a link could lead into a loop, or over the whole disk.
  void warn_if_link_leaves(const fs::path& folder, const fs::path& link) {
    if (path_below(real_path(link), real_path(folder))) return;
    inventory_.warnings.push_back(
        {"not-checked", quote(link.native()) + " is a link to a folder elsewhere; name it too"});
  }

  // A library often has several names, and counts once, under that of the file itself.
  std::vector<fs::path> files_in(const fs::path& folder) {
    std::vector<std::pair<bool, fs::path>> found;
    std::error_code error, unknown;
    for (fs::recursive_directory_iterator each(folder, error); !error && each != fs::end(each);
         each.increment(error)) {
      if (each->is_regular_file(unknown)) found.emplace_back(each->is_symlink(unknown), *each);
      if (each->is_symlink(unknown) && each->is_directory(unknown))
        warn_if_link_leaves(folder, each->path());
    }
    if (error) {
      throw Error(ErrorKind::input,
                  "cannot read all of " + quote(folder.native()) + ": " + error.message());
    }
    std::ranges::sort(found);
    std::set<std::pair<dev_t, ino_t>> seen;
    std::vector<fs::path> files;
    for (auto& [is_link, path] : found) {
      const auto status = status_of(path);
      if (status && seen.emplace(status->st_dev, status->st_ino).second)
        files.push_back(std::move(path));
    }
    return files;
  }

  void add_folder(const fs::path& folder, const std::string& prefix) {
    for (const auto& path : files_in(folder)) {
      const auto name = prefix + path.lexically_relative(folder).native();
      const MappedFile file(path, "the file");
      const auto bytes = file.bytes(), start = bytes.substr(0, telling_bytes);
      explaining_errors("cannot inspect " + quote(path.native()) + ": ", [&] {
        if (is_wheel(name, start)) return add_wheel(bytes, name + "/");
        if (gpu::is_scannable(start) && can_be_searched(name, bytes))
          return add_binary(name, scan_mapped(bytes, path));
        add_other(name, bytes.size(), bytes.size());
      });
    }
  }

  Inventory& inventory_;
  const bool has_several_;
  std::uint64_t bytes_ = 0;  // These are the current input's.
};

}  // namespace

bool Inventory::is_one_binary() const {
  return inputs.size() == 1 && !contains({"wheel", "folder"}, inputs.front().format);
}

std::string Inventory::title() const {
  Strings names;
  for (const Input& input : inputs) names.push_back(input.name);
  return names.size() > 3 ? names.front() + " and " + std::to_string(names.size() - 1) + " more"
                          : join(names, ", ");
}

std::string Inventory::format() const {
  return inputs.size() == 1 ? inputs.front().format : "several files";
}

std::size_t Inventory::fatbins() const {
  std::size_t count = 0;
  for (const File& file : files) count += file.contents.fatbins.size();
  return count;
}

std::set<gpu::Arch> Inventory::archs() const {
  std::set<gpu::Arch> archs;
  for (const File& file : files) archs.merge(archs_of(file.contents));
  return archs;
}

Inventory take_inventory(std::span<const Source> sources) {
  if (sources.empty()) throw Error(ErrorKind::usage, "there is nothing to inspect");
  Inventory inventory;
  Reader reader(inventory, sources.size() > 1);
  for (const Source& source : sources) reader.add(source);
  std::ranges::stable_sort(inventory.shares, std::greater(),
                           [](const Share& share) { return share.size.in_wheel; });
  return inventory;
}

std::set<gpu::Arch> archs_of(const gpu::Contents& contents) {
  std::set<gpu::Arch> archs;
  for (const auto& fatbin : contents.fatbins) {
    for (const auto& image : fatbin.images) archs.insert(image.arch);
  }
  return archs;
}

Strings arch_names(const std::set<gpu::Arch>& archs) {
  Strings names;
  for (const auto& arch : archs) names.push_back(gpu::arch_name(arch));
  return names;
}

}  // namespace hawk::inspection
