// What the two fake drivers share. They refuse whatever a real one would, and run kernels from the
// library $FAKE_KERNELS. $FAKE_DEVICES lists the archs, and $FAKE_LOG gets a line for each event.
#pragma once

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace fake {

struct Size {
  unsigned x, y, z;
};

struct Module {
  int device;
  std::string image;
};

struct Function {
  Module* module;
  std::string name;
  void (*run)(Size grid, Size block, void** arguments);
  int allowed_shared_bytes = 48 << 10;
  bool allows_large_clusters = false;
};

inline constexpr int most_threads = 1024;
inline auto& modules = *new std::set<Module*>;
inline auto& allocations = *new std::map<const char*, std::size_t>;

inline std::vector<std::string> devices() {
  std::istringstream words(std::getenv("FAKE_DEVICES"));
  std::vector<std::string> all;
  for (std::string word; words >> word;) all.push_back(word);
  return all;
}

inline bool is_device(int index) {
  return index >= 0 && index < static_cast<int>(devices().size());
}

inline std::string text(Size size) {
  return std::to_string(size.x) + "," + std::to_string(size.y) + "," + std::to_string(size.z);
}

inline void note(const std::string& line) {
  std::FILE* log = std::fopen(std::getenv("FAKE_LOG"), "a");
  std::fprintf(log, "%s\n", line.c_str());
  std::fclose(log);
}

// The end of the memory lies within 16 bytes of a page that cannot be touched.
inline void* allocate(std::size_t bytes) {
  const std::size_t page = 4096, used = (bytes + 15) / 16 * 16,
                    whole = (used + page - 1) / page * page;
  auto* start = static_cast<char*>(
      ::mmap(nullptr, whole + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ::mprotect(start + whole, page, PROT_NONE);
  allocations[start + whole - used] = bytes;
  return start + whole - used;
}

inline bool is_allocated(const void* address, std::size_t bytes) {
  const auto* start = static_cast<const char*>(address);
  const auto after = allocations.upper_bound(start);
  return after != allocations.begin() &&
         start + bytes <= std::prev(after)->first + std::prev(after)->second;
}

inline bool copy(void* to, const void* from, std::size_t bytes) {
  if (!is_allocated(to, bytes) && !is_allocated(from, bytes)) return false;
  std::memcpy(to, from, bytes);
  return true;
}

inline const Elf64_Ehdr* as_elf(const void* image) {
  return std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) == 0
             ? static_cast<const Elf64_Ehdr*>(image)
             : nullptr;
}

inline Module* load(int device, const void* image, const std::string& arch) {
  const auto* elf = as_elf(image);
  const auto* bytes = static_cast<const char*>(image);
  note("load " + arch + " on " + std::to_string(device));
  return *modules.insert(new Module{device, {bytes, elf ? elf->e_shoff : std::strlen(bytes)}})
              .first;
}

inline bool unload(Module* module, int device) {
  if (!modules.contains(module) || module->device != device) return false;
  note("unload on " + std::to_string(device));
  return modules.erase(module);
}

inline Function* find(Module* module, const char* name) {
  if (!modules.contains(module) || module->image.find(name) == std::string::npos) return nullptr;
  void* run = ::dlsym(::dlopen(std::getenv("FAKE_KERNELS"), RTLD_NOW),
                      ("emulate_" + std::string(name)).c_str());
  return run ? new Function{module, name, reinterpret_cast<decltype(Function::run)>(run)} : nullptr;
}

inline bool launch(const Function& function, int device, Size grid, Size block,
                   unsigned shared_bytes, const void* stream, void** arguments,
                   const std::string& more = "") {
  const auto threads = block.x * block.y * block.z;
  if (!modules.contains(function.module) || function.module->device != device || threads == 0 ||
      threads > most_threads || !grid.x || !grid.y || !grid.z ||
      shared_bytes > static_cast<unsigned>(function.allowed_shared_bytes)) {
    return false;
  }
  note("launch " + function.name + " on " + std::to_string(device) + " grid=" + text(grid) +
       " block=" + text(block) + " shared=" + std::to_string(shared_bytes) +
       " stream=" + std::to_string(reinterpret_cast<std::size_t>(stream)) + more);
  function.run(grid, block, arguments);
  return true;
}

}  // namespace fake
