#include "plugins/nvrtc/worker.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/personality.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <span>
#include <string>
#include <vector>

namespace hawk::plugin::nvrtc {
namespace {

// These come from nvrtc.h, so that hawk builds without that header.
using Program = struct OpaqueProgram*;
constexpr int invalid_option = 5, compile_error = 6;

void* library = nullptr;

[[noreturn]] void quit(WorkerStatus status, const std::string& why) {
  std::puts(why.c_str());
  std::exit(status);
}

template <class Result = int, class... Arguments>
Result call(const std::string& name, Arguments... arguments) {
  void* function = ::dlsym(library, name.c_str());
  if (!function) quit(library_broken, "the library has no " + name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

void* load(const char* path) {
  void* handle = ::dlopen(path, RTLD_NOW);
  if (!handle) quit(library_broken, ::dlerror());
  return handle;
}

std::string read_rest(std::FILE* file) {
  std::string text, block(1 << 16, '\0');
  while (const auto got = std::fread(block.data(), 1, block.size(), file))
    text.append(block, 0, got);
  return text;
}

std::string read(const std::string& name, const char* shown) {
  std::FILE* file = std::fopen(name.c_str(), "r");
  if (!file) quit(source_refused, std::string("error: cannot open ") + shown);
  auto text = read_rest(file);
  std::fclose(file);
  return text;
}

void write(const std::string& name, const std::string& bytes) {
  std::FILE* file = std::fopen(name.c_str(), "w");
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size() ||
      std::fclose(file) != 0) {
    std::perror(("error: cannot write " + name).c_str());
    std::exit(source_refused);
  }
}

// NVRTC reads the clock whether or not it expands a time macro, so only the text can tell.
void note_macros(const std::string& text) {
  if (text.find("__DATE__") != std::string::npos || text.find("__TIME__") != std::string::npos) {
    write(clock_file, "");
  }
  if (text.find("__BASE_FILE__") != std::string::npos) write(source_name_file, "");
}

// Each of NVRTC's outputs has a pair of functions. Text ends with a NUL.
std::string output(Program program, const std::string& what, bool is_text) {
  std::size_t size = 0;
  if (!::dlsym(library, ("nvrtcGet" + what).c_str())) return {};
  call("nvrtcGet" + what + "Size", program, &size);
  std::string bytes(size, '\0');
  if (size > 0) call("nvrtcGet" + what, program, bytes.data());
  return is_text ? bytes.substr(0, bytes.find('\0')) : bytes;
}

void describe() {
  int major = 0, minor = 0, count = 0;
  call("nvrtcVersion", &major, &minor);
  call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> capabilities(count);
  call("nvrtcGetSupportedArchs", capabilities.data());
  std::printf("%d.%d", major, minor);
  for (const int capability : capabilities) std::printf(" %d", capability);
}

WorkerStatus compile(const char* source, const char* text_file,
                     const std::vector<const char*>& names, const std::vector<const char*>& words) {
  const auto text = read(text_file, source);
  std::vector<const char*> options, headers, header_names;
  std::list<std::string> kept;
  for (const char* word : words) {
    note_macros(word);
    if (!std::string_view(word).starts_with(header_option)) {
      options.push_back(word);
      continue;
    }
    const std::string file = word + std::strlen(header_option);
    headers.push_back(kept.emplace_back(read(file, word)).c_str());
    header_names.push_back(kept.emplace_back(read(file + ".name", word)).c_str());
  }

  Program program = nullptr;
  call("nvrtcCreateProgram", &program, text.c_str(), source, static_cast<int>(headers.size()),
       headers.data(), header_names.data());
  for (const char* name : names) call("nvrtcAddNameExpression", program, name);
  const int status =
      call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  std::fputs(output(program, "ProgramLog", true).c_str(), stdout);
  if (status == invalid_option) return option_refused;
  if (status == compile_error) return source_refused;
  if (status != 0) quit(library_broken, call<const char*>("nvrtcGetErrorString", status));

  write("unit.ptx", output(program, "PTX", true));
  write("unit.cubin", output(program, "CUBIN", false));
  write("unit.ltoir", output(program, "LTOIR", false));
  write("unit.optixir", output(program, "OptiXIR", false));
  std::string lowered;
  for (const char* name : names) {
    const char* symbol = "";
    call("nvrtcGetLoweredName", program, name, &symbol);
    lowered.append(symbol).append("\n");
  }
  write(names_file, lowered);
  return done;
}

// A precompiled header holds addresses, so the processes that make and use it need the same memory
// layout. This restarts the worker with address randomisation off.
void fix_addresses(char** argv) {
  const int persona = ::personality(0xFFFFFFFF);
  if (persona >= 0 && (persona & ADDR_NO_RANDOMIZE)) {
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);  // Keep a long source from getting its own mmap.
    return;
  }
  if (persona >= 0 && ::personality(persona | ADDR_NO_RANDOMIZE) >= 0) ::execv(argv[0], argv);
  quit(library_broken, "addresses must stay random here");
}

// NVRTC takes a byte-order mark for code, where every other compiler skips it.
std::FILE* open_skipping_mark(const char* function, const char* path, const char* mode) {
  const auto next = reinterpret_cast<decltype(&std::fopen)>(::dlsym(RTLD_NEXT, function));
  std::FILE* file = next(path, mode);
  const bool is_text = mode[0] == 'r' && !std::string_view(path).ends_with(".pch");
  if (!file || !is_text || std::fseek(file, 0, SEEK_SET) != 0) return file;
  const auto text = read_rest(file);
  note_macros(text);
  std::clearerr(file);
  std::fseek(file, text.starts_with("\xEF\xBB\xBF") ? 3 : 0, SEEK_SET);
  return file;
}

}  // namespace
}  // namespace hawk::plugin::nvrtc

// The worker exports these, so NVRTC opens its headers through them.
std::FILE* fopen_hook(const char* path, const char* mode) __asm__("fopen");
std::FILE* fopen64_hook(const char* path, const char* mode) __asm__("fopen64");

std::FILE* fopen_hook(const char* path, const char* mode) {
  return hawk::plugin::nvrtc::open_skipping_mark("fopen", path, mode);
}

std::FILE* fopen64_hook(const char* path, const char* mode) {
  return hawk::plugin::nvrtc::open_skipping_mark("fopen64", path, mode);
}

int main(int argc, char** argv) {
  using namespace hawk::plugin::nvrtc;
  if (argc < 3) return library_broken;
  for (const std::string_view word : std::span(argv, argc)) {
    if (word.starts_with("--create-pch=prefix.") || word.starts_with("--use-pch=prefix."))
      fix_addresses(argv);
  }
  library = load(argv[2]);
  if (argc < 7) return describe(), done;
  // Load the builtins library first. NVRTC opens it by name, which finds a loaded library wherever
  // it is.
  load(argv[3]);
  char** options = argv + 7 + std::strtol(argv[6], nullptr, 10);
  return compile(argv[4], argv[5], {argv + 7, options}, {options, argv + argc});
}
