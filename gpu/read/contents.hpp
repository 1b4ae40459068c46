#pragma once

#include <functional>
#include <unordered_map>

#include "gpu/kernels.hpp"
#include "gpu/run/image.hpp"

namespace hawk::gpu {

/// A stretch of a file, and what it holds.
struct Part {
  enum class Form {
    machine_code,
    ptx,
    lto,
    bitcode,      ///< It may also be SPIR-V.
    relocatable,  ///< It is input for NVIDIA's device linker, in any form.
    container,    ///< It is all of a section or file that holds images, and so overlaps them.
    debug_information,
  };

  Form form;
  std::string arch;
  std::uint64_t offset, stored_bytes, unpacked_bytes;
};

/// An image's bytes in the file, with its header, and their number if it were not compressed.
struct Stored {
  std::string_view bytes;
  std::uint64_t unpacked_bytes = bytes.size();
};

/// The GPU code in a file.
class Contents {
 public:
  std::string format;  ///< Such as "fatbin" or "shared library".
  std::vector<Fatbin> fatbins;
  /// A kernel that several fatbins hold, with the same counts, appears once for each arch.
  std::vector<KernelUsage> kernels;
  std::vector<Part> parts;
  std::uint64_t bytes = 0;  ///< This includes the members of a thin archive.
  bool keeps_code = false;
  /// This is told of bytes of the file that will not be read again.
  std::function<void(std::string_view)> release;

  /// Begins the file, or a member that lies outside it. The views below must be part of it.
  void begin_file(std::string_view file);
  /// Begins a fatbin, which the functions below add to.
  Fatbin& begin_fatbin();
  /// Adds an image whose code was not read.
  void add_opaque(const Image& image, const Stored& stored);
  void add_ptx(const Image& image, std::string_view ptx, const Stored& stored);
  /// Adds a cubin or an AMD code object. `arch` is the arch that its container states, if any.
  void add_elf(const Elf& elf, const Stored& stored, const std::optional<Arch>& arch = {});
  void add_part(Part::Form form, const Stored& stored, std::string arch = "");
  void drop_fatbins_without_images();

  /// Marks each fatbin that a shell pattern matches: by one of its kernels, its member, the file's
  /// name, or that name with "#" and the fatbin's number from 1.
  void except(const Strings& patterns, const std::string& file_name);

 private:
  void add(const Image& image, Part::Form form, const Stored& stored, std::string_view code,
           std::vector<KernelUsage> found, bool defines_anything);
  std::size_t add_kernel(KernelUsage kernel);

  const char* file_start_ = nullptr;
  std::uint64_t file_offset_ = 0;
  std::vector<std::vector<std::size_t>> kernels_of_fatbins_;
  std::unordered_multimap<std::string, std::size_t> by_symbol_;
};

/// Whether the text is the pattern, or matches it as a shell's pattern.
bool matches_pattern(const std::string& pattern, const std::string& text);

}  // namespace hawk::gpu
