// The stand-in for NVRTC's functions. Each program is NVRTC's own, so whatever the cache does not
// answer is forwarded as it is.
#include <dlfcn.h>

#include <algorithm>

#include "modules/jit_libraries/nvrtc_compile.hpp"

namespace hawk::jit_libraries {
namespace {

// A process can have NVRTC 12 and 13 at once. Each has its own set of functions here.
constexpr std::size_t most_libraries = 4;

struct State {
  std::mutex mutex;
  std::deque<NvrtcLibrary> libraries;
  std::map<ProgramHandle, NvrtcProgram> programs;
};

State& state() {
  static auto* const only = new State;
  return *only;
}

// Null for a program that was made past the stand-in.
NvrtcProgram* find_program(ProgramHandle handle) {
  const std::lock_guard lock(state().mutex);
  const auto found = state().programs.find(handle);
  return found == state().programs.end() ? nullptr : &found->second;
}

const std::string* find_cached(ProgramHandle handle, const std::string& name) {
  const NvrtcProgram* program = find_program(handle);
  if (!program || !program->cached) return nullptr;
  const auto found = program->cached->find(name);
  return found == program->cached->end() ? nullptr : &found->second;
}

template <std::size_t slot>
struct StandIn {
  static NvrtcLibrary& library() {
    const std::lock_guard lock(state().mutex);
    return state().libraries.at(slot);
  }

  // NVRTC's own program must be in the state that the caller takes it to be in.
  template <class... Arguments>
  static int forward(const std::string& function, ProgramHandle handle, Arguments... arguments) {
    NvrtcProgram* program = find_program(handle);
    if (!program) return library().call(function, handle, arguments...);
    if (program->cached && !program->has_compiled_since_hit) {
      program->has_compiled_since_hit = true;
      program->compile_uncached();
    }
    return program->library.call(function, handle, arguments...);
  }

  static int create(ProgramHandle* handle, const char* source, const char* name, int count,
                    const char* const* headers, const char* const* header_names) noexcept {
    const int status =
        library().call("nvrtcCreateProgram", handle, source, name, count, headers, header_names);
    if (status != nvrtc_success) return status;
    NvrtcProgram program{library(), *handle, source, name ? name : ""};
    for (int i = 0; i < count; ++i) program.headers.emplace_back(header_names[i], headers[i]);
    const std::lock_guard lock(state().mutex);
    state().programs.erase(*handle);
    state().programs.emplace(*handle, std::move(program));
    return status;
  }

  static int destroy(ProgramHandle* handle) noexcept {
    const NvrtcProgram* program = handle ? find_program(*handle) : nullptr;
    const NvrtcLibrary& its_own = program ? program->library : library();
    if (program) {
      const std::lock_guard lock(state().mutex);
      state().programs.erase(*handle);
    }
    return its_own.call("nvrtcDestroyProgram", handle);
  }

  static int add_name_expression(ProgramHandle handle, const char* expression) noexcept {
    const int status = forward("nvrtcAddNameExpression", handle, expression);
    NvrtcProgram* program = find_program(handle);
    if (program && status == nvrtc_success) program->name_expressions.emplace_back(expression);
    return status;
  }

  static int compile(ProgramHandle handle, int count, const char* const* options) noexcept {
    NvrtcProgram* program = find_program(handle);
    const bool is_valid =
        count == 0 || (count > 0 && options && std::count(options, options + count, nullptr) == 0);
    if (!program || !is_valid) return forward("nvrtcCompileProgram", handle, count, options);
    program->options.assign(options, options + count);
    program->cached.reset();
    program->has_compiled_since_hit = false;
    return program->compile();
  }

  template <std::size_t output>
  static int get_size(ProgramHandle handle, std::size_t* size) noexcept {
    const std::string name = nvrtc_outputs[output];
    const std::string* bytes = size ? find_cached(handle, name) : nullptr;
    if (!bytes) return forward("nvrtcGet" + name + "Size", handle, size);
    *size = bytes->size();
    return nvrtc_success;
  }

  template <std::size_t output>
  static int get(ProgramHandle handle, char* buffer) noexcept {
    const std::string name = nvrtc_outputs[output];
    const std::string* bytes = buffer ? find_cached(handle, name) : nullptr;
    if (!bytes) return forward("nvrtcGet" + name, handle, buffer);
    bytes->copy(buffer, bytes->size());
    return nvrtc_success;
  }

  static int get_lowered_name(ProgramHandle handle, const char* expression,
                              const char** lowered) noexcept {
    const std::string* name =
        expression && lowered ? find_cached(handle, std::string("=") + expression) : nullptr;
    if (!name) return forward("nvrtcGetLoweredName", handle, expression, lowered);
    *lowered = name->c_str();
    return nvrtc_success;
  }

  static int get_pch_status(ProgramHandle handle) noexcept {
    if (find_cached(handle, "ProgramLog")) return nvrtc_no_pch_attempted;
    return forward("nvrtcGetPCHCreateStatus", handle);
  }

  static int get_pch_heap_size(ProgramHandle handle, std::size_t* size) noexcept {
    return forward("nvrtcGetPCHHeapSizeRequired", handle, size);
  }

  template <std::size_t... outputs>
  static void* find(const std::string& name, std::index_sequence<outputs...> /*unused*/) {
    const auto address = [](auto function) { return reinterpret_cast<void*>(function); };
    const std::map<std::string, void*> functions = {
        {"nvrtcCreateProgram", address(create)},
        {"nvrtcDestroyProgram", address(destroy)},
        {"nvrtcAddNameExpression", address(add_name_expression)},
        {"nvrtcCompileProgram", address(compile)},
        {"nvrtcGetLoweredName", address(get_lowered_name)},
        {"nvrtcGetPCHCreateStatus", address(get_pch_status)},
        {"nvrtcGetPCHHeapSizeRequired", address(get_pch_heap_size)},
        {std::string("nvrtcGet") + nvrtc_outputs[outputs], address(get<outputs>)}...,
        {std::string("nvrtcGet") + nvrtc_outputs[outputs] + "Size", address(get_size<outputs>)}...};
    const auto found = functions.find(name);
    return found == functions.end() ? nullptr : found->second;
  }
};

std::size_t slot_of(const link_map& loaded) {
  const std::lock_guard lock(state().mutex);
  auto& libraries = state().libraries;
  const auto is_it = [&](const NvrtcLibrary& each) { return &each.map == &loaded; };
  const auto slot =
      static_cast<std::size_t>(std::ranges::find_if(libraries, is_it) - libraries.begin());
  if (slot == libraries.size()) libraries.emplace_back(loaded);
  return slot;
}

template <std::size_t... slots>
void* find_stand_in(std::size_t slot, const std::string& name,
                    std::index_sequence<slots...> /*unused*/) {
  constexpr auto outputs = std::make_index_sequence<nvrtc_outputs.size()>();
  void* function = nullptr;
  ((function = slot == slots ? StandIn<slots>::find(name, outputs) : function), ...);
  return function;
}

}  // namespace
}  // namespace hawk::jit_libraries

/// Returns what is to be called in the place of `real`, which is NVRTC's function of this name.
extern "C" void* hawk_jit_stand_in(const char* name, void* real) noexcept {
  using namespace hawk::jit_libraries;
  Dl_info info{};
  link_map* loaded = nullptr;
  ::dladdr1(real, &info, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP);
  // In a library that has NVRTC linked in, the imports are not NVRTC's alone.
  if (!loaded || !hawk::name_of(loaded->l_name).starts_with("libnvrtc")) return real;
  void* function =
      find_stand_in(slot_of(*loaded), name, std::make_index_sequence<most_libraries>());
  return function ? function : real;
}
