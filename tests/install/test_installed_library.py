"""The installed library and its headers."""

import json
import re
import shlex

import pytest
from harness import need_program

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"}


def functions_in(node):
    """Each one's symbol, and whether the headers leave it to the library."""
    inner = node.get("inner", [])
    if node.get("kind") in FUNCTIONS and "mangledName" in node:
        has_body = any(each.get("kind") == "CompoundStmt" for each in inner)
        is_made = {"isImplicit", "explicitlyDefaulted", "explicitlyDeleted"} & node.keys()
        yield node["mangledName"], not has_body and not is_made
    elif "Template" not in node.get("kind", ""):
        for each in inner:
            yield from functions_in(each)


@pytest.mark.slow
def test_it_exports_what_the_headers_declare_and_no_more(ws, prefix, libdir):
    # The others are for kernels and for plugins.
    headers = [each for each in prefix.glob("include/hawk/*.h*") if each.stem != "kernel"]
    ws.write("all.cpp", "".join(f'#include "{each}"\n' for each in headers))
    dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=hawk", "-fsyntax-only"]
    text = ws.tool(
        need_program("clang++-19"), "-std=c++20", f"-I{prefix}/include", *dump, "all.cpp"
    )
    nodes = json.loads("[" + text.replace("\n}\n{", "\n},{") + "]")
    declared = dict(functions_in({"inner": nodes}))
    for name in "entry", "portable_flags", "launcher":
        del declared[f"hawk_plugin_{name}"]

    def demangled(symbols):
        return set(ws.tool("c++filt", *symbols).splitlines())

    listed = ws.tool("nm", "-D", "--defined-only", libdir / "libhawk.so")
    exported = demangled(re.findall(r" [^A] (\w+)", listed))
    owed = demangled(symbol for symbol, is_owed in declared.items() if is_owed)
    assert owed - exported == set(), "add these to packaging/exports.map"
    assert exported - owed - demangled(declared) == set()


def test_it_needs_only_the_standard_libraries(ws, libdir):
    dynamic = ws.tool("readelf", "-d", libdir / "libhawk.so")
    assert "soname: [libhawk.so.0]" in dynamic
    assert "PATH" not in dynamic
    for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic):
        assert name.startswith(("libc.", "libm.", "libstdc++.", "libgcc_s.", "ld-linux")), name


C_PROGRAM = r"""
#include <hawk.h>
#include <hawk/plugin.h>
#include <stdio.h>
#include <string.h>
#ifdef __cplusplus
#include <string>
std::string of_its_own_abi = std::to_string(1);
#endif

int main(void) {
  const char* texts[] = {"extern \"C\" int f() { return 42; }", "wrong_on_purpose"};
  hawk_file_t sources[2];
  hawk_request_t requests[2];
  const hawk_request_t* pointers[2];
  hawk_context_t* context;
  hawk_batch_t* batch;
  hawk_result_t* result;
  hawk_library_t* library;
  hawk_function_t function;
  memset(requests, 0, sizeof requests);
  for (int i = 0; i < 2; ++i) {
    const hawk_file_t source = {"k.cpp", texts[i], strlen(texts[i])};
    sources[i] = source;
    requests[i].size = sizeof requests[i];
    requests[i].sources = &sources[i];
    requests[i].source_count = 1;
    pointers[i] = &requests[i];
  }
  if (hawk_context_new(NULL, &context) || hawk_batch_start(context, pointers, 2, &batch) ||
      hawk_batch_result(batch, 0, &result) || hawk_load(result, &library) ||
      hawk_library_function(library, "f", NULL, &function)) return 1;
  const hawk_error_t* error = hawk_batch_result(batch, 1, &result);
  printf("%d %d %d\n", ((int (*)(void))function)(), error->kind == HAWK_ERROR_COMPILE,
         strstr(error->log, texts[1]) != NULL);
  /* A program may end while a batch runs. */
  return hawk_batch_start(context, pointers, 2, &batch) != NULL;
}
"""


@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "g++ -std=c++17 -D_GLIBCXX_USE_CXX11_ABI=0 -x c++"]
)
def test_the_c_api_through_pkg_config(ws, libdir, compiler):
    ws.write("main.c", C_PROGRAM)
    flags = shlex.split(ws.tool("pkg-config", "--cflags", "--libs", "hawk"))
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    ws.tool(*compiler.split(), *strict, "main.c", *flags, f"-Wl,-rpath,{libdir}")
    assert ws.tool("./a.out") == "42 1 1\n"
    command = ws.tool("pkg-config", "--variable=hawk", "hawk").strip()
    assert ws.tool(command, "--version") == "hawk " + ws.tool("pkg-config", "--modversion", "hawk")


CPP_PROGRAM = r"""
#include <cstdio>
#include <hawk/batch.hpp>
#include <hawk/jit.hpp>

int main() {
  const hawk::Context context;
  const hawk::Jit twice(context, {.sources = {{"k.cpp", "#include <hawk/kernel.hpp>\n"
      "HAWK_KERNEL(twice, float x, hawk::Mutable<float> y) { y = 2 * x; }"}}});
  std::vector<float> x = {21}, y = {0};
  twice(x, y);
  std::printf("%g\n", y[0]);
  // Modules add these settings, though no code refers to them.
  const auto settings = context.settings({}, false).settings;
  std::printf("%d\n", settings.contains("must_run_on") && settings.contains("tunables"));
  try {
    context.build({.sources = {{"missing.cpp"}}});
  } catch (const std::exception& error) {
    std::printf("%zu\n", dynamic_cast<const hawk::BuildError&>(error).failures().size());
  }
  try {
    hawk::Batch(context, {{.sources = {{"missing.cpp"}}}}).result(0);
  } catch (const hawk::Error& error) {
    std::puts(std::string(to_string(error.kind())).c_str());
  }
}
"""

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(hawk 1.0 QUIET)
if(hawk_FOUND)
  message(FATAL_ERROR "a later version was accepted")
endif()
find_package(hawk REQUIRED)
add_executable(main main.cpp)
target_compile_features(main PRIVATE cxx_std_20)
target_link_libraries(main PRIVATE hawk::hawk)
"""


@pytest.mark.slow
def test_the_cpp_api_through_cmake(ws, prefix):
    ws.write("main.cpp", CPP_PROGRAM)
    ws.write("CMakeLists.txt", CMAKE_PROJECT)
    ws.tool(need_program("cmake"), "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}")
    ws.tool("ninja", "-C", "build")
    assert ws.tool("build/main").split() == ["42", "1", "1", "input"]


TWO_COPIES = r"""
#include <dlfcn.h>
#include <hawk/hawk.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define CALL(name, ...) (((__typeof__(&name))dlsym(copy, #name))(__VA_ARGS__) == NULL)

static int next_value;
static pthread_barrier_t together;

/* Builds, loads and calls kernels through one copy, and returns it if each gave its own value. */
static void* use(void* copy) {
  hawk_context_t* context;
  pthread_barrier_wait(&together);
  if (!CALL(hawk_context_new, NULL, &context)) return NULL;
  for (int i = 0; i < 4; ++i) {
    const int value = __atomic_add_fetch(&next_value, 1, __ATOMIC_SEQ_CST);
    char text[64];
    sprintf(text, "extern \"C\" int k() { return %d; }", value);
    const hawk_file_t source = {"k.cpp", text, strlen(text)};
    const hawk_request_t request = {.size = sizeof request, .sources = &source, .source_count = 1};
    hawk_result_t* result;
    hawk_library_t* library;
    hawk_function_t k;
    for (int hit = 0; hit < 2; ++hit) {
      if (!CALL(hawk_build, context, &request, &result) || result->warning_count) return NULL;
      if (result->artifacts[0]->entries[0]->hit != hit) return NULL;
    }
    if (!CALL(hawk_load, result, &library)) return NULL;
    if (!CALL(hawk_library_function, library, "k", NULL, &k)) return NULL;
    if (((int (*)(void))k)() != value) return NULL;
  }
  return copy;
}

int main(int argc, char** argv) {
  void *first = dlopen(argv[1], RTLD_NOW), *second = dlopen(argv[2], RTLD_NOW), *other;
  pthread_t thread;
  if (argc != 3 || !first || !second || first == second) return 2;
  pthread_barrier_init(&together, NULL, 2);
  pthread_create(&thread, NULL, use, second);
  const void* own = use(first);
  pthread_join(thread, &other);
  return !own || !other;
}
"""


def test_two_copies_in_one_process_share_a_cache(ws, prefix, libdir):
    ws.write("main.c", TWO_COPIES)
    ws.tool("gcc", "main.c", f"-I{prefix}/include", "-o", "main")
    copy = ws.write("vendored/libhawk.so.0", (libdir / "libhawk.so").read_bytes())
    (copy.parent / "hawk").symlink_to(libdir / "hawk")
    ws.tool("./main", libdir / "libhawk.so", copy)
    assert ws.ok("cache", "verify").json == {"damaged": False, "kept": 16, "warnings": []}


AT_EXIT = r"""
#include <hawk/hawk.h>
#include <stdio.h>
#include <stdlib.h>

static hawk_context_t* context;

static void build(void) {
  const hawk_file_t source = {"k.cpp", "int k;", 6};
  const hawk_request_t request = {.size = sizeof request, .sources = &source, .source_count = 1};
  for (int i = 0; i < 4; ++i) {
    hawk_result_t* result;
    if (hawk_build(context, &request, &result)) abort();
    printf("%d", result->artifacts[0]->entries[0]->hit);
    hawk_result_free(result);
  }
}

int main(void) {
  if (hawk_context_new(NULL, &context)) return 1;
  atexit(build);
  build();
}
"""


def test_it_builds_while_the_program_exits(ws, prefix, libdir):
    ws.write("main.c", AT_EXIT)
    link = [f"-L{libdir}", "-lhawk", f"-Wl,-rpath,{libdir}"]
    ws.tool("gcc", "main.c", f"-I{prefix}/include", *link, "-o", "main")
    ws.env["MALLOC_PERTURB_"] = "165"  # What has been freed is overwritten.
    assert ws.tool("./main") == "01111111"
