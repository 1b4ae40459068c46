// What the two fake drivers share. They refuse whatever a real one would, and run kernels from the
// library $FAKE_KERNELS. $FAKE_DEVICES lists the archs, and $FAKE_LOG gets a line for each event.
// With $FAKE_EXCLUSIVE, only one process at a time can use a device.
#pragma once

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>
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
  void (*bind)(Size grid, Size block, void** arguments, std::function<void()>* work);
  int allowed_shared_bytes = 48 << 10;
  bool allows_large_clusters = false;
};

inline constexpr int most_threads = 1024;
inline auto& modules = *new std::set<Module*>;
inline auto& allocations = *new std::map<const char*, std::size_t>;

struct Graph {
  const void* stream;
  bool is_valid = true;
  std::vector<std::pair<Module*, std::function<void()>>> kernels{};
};

struct Event {
  std::chrono::steady_clock::time_point time;
};

inline Graph* capture = nullptr;
inline thread_local bool is_relaxed = false;

// A real runtime frees its objects in destructors like this one, and crashes if it is called later.
struct Lifetime {
  ~Lifetime() { *has_ended = true; }
  bool* has_ended = new bool(false);
};
inline const Lifetime lifetime;
inline const bool& has_shut_down = *lifetime.has_ended;

inline void check_alive() {
  if (has_shut_down) std::abort();
}

// An illegal call fails, and ruins the capture.
inline bool is_legal(bool is_allowed_in_capture) {
  check_alive();
  if (capture && !is_allowed_in_capture) capture->is_valid = false;
  return !capture || is_allowed_in_capture;
}
inline bool may_wait() {
  return is_legal(false);
}
inline bool may_load() {
  return is_legal(is_relaxed);
}

inline bool claim_device() {
  static const bool is_claimed =
      !std::getenv("FAKE_EXCLUSIVE") ||
      ::flock(::open(std::getenv("FAKE_LOG"), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) == 0;
  return is_claimed;
}

inline bool begin_capture(const void* stream) {
  return !std::exchange(capture, new Graph{stream});
}

inline Graph* end_capture() {
  Graph* graph = std::exchange(capture, nullptr);
  return graph && graph->is_valid ? graph : nullptr;
}

inline bool replay(const Graph& graph) {
  for (const auto& [module, work] : graph.kernels) {
    if (!modules.contains(module)) return false;
    work();
  }
  return true;
}

inline float milliseconds_between(const Event& start, const Event& end) {
  const char* fixed = std::getenv("FAKE_MILLISECONDS");
  return fixed ? std::stof(fixed)
               : std::chrono::duration<float, std::milli>(end.time - start.time).count();
}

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

inline bool free(const void* address) {
  return may_wait() && allocations.erase(static_cast<const char*>(address));
}

inline bool copy(void* to, const void* from, std::size_t bytes) {
  if (!may_wait() || (!is_allocated(to, bytes) && !is_allocated(from, bytes))) return false;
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
  if (!may_wait() || !modules.contains(module) || module->device != device) return false;
  note("unload on " + std::to_string(device));
  return modules.erase(module);
}

inline void* emulated(Module* module, const std::string& prefix, const char* name) {
  if (!may_load() || !modules.contains(module) || module->image.find(name) == std::string::npos)
    return nullptr;
  return ::dlsym(::dlopen(std::getenv("FAKE_KERNELS"), RTLD_NOW), (prefix + name).c_str());
}

inline Function* find(Module* module, const char* name) {
  void* bind = emulated(module, "emulate_", name);
  return bind ? new Function{module, name, reinterpret_cast<decltype(Function::bind)>(bind)}
              : nullptr;
}

inline void* find_variable(Module* module, const char* name, std::size_t* bytes) {
  void* address = emulated(module, "", name);
  Dl_info object{};
  void* symbol = nullptr;
  if (!address || !::dladdr1(address, &object, &symbol, RTLD_DL_SYMENT)) return nullptr;
  *bytes = allocations[static_cast<char*>(address)] = static_cast<Elf64_Sym*>(symbol)->st_size;
  return address;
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
  std::function<void()> work;
  function.bind(grid, block, arguments, &work);
  if (capture && capture->stream == stream) {
    capture->kernels.emplace_back(function.module, work);
  } else {
    work();
  }
  return true;
}

}  // namespace fake
