/* Leads a program's calls of NVRTC to the stand-in, whether it links NVRTC or looks its functions
 * up.
 *
 * The program still loads NVRTC by itself. A preloaded library of that name would have to guess
 * which of the machine's copies the program was going to find.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

#include "protocol.h"

#define EXPORTED __attribute__((visibility("default")))
#ifdef __x86_64__
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

typedef void* (*look_up)(void* handle, const char* name);
typedef void* (*stand_in_finder)(const char* name, void* real);
/* NVRTC's functions take at most six integers or pointers. */
typedef int (*nvrtc_function)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

/* Another preloaded library may hook dlsym too, and is not passed over. */
static look_up next_dlsym(void) {
  static _Atomic look_up known;
  look_up next = known;
  if (next) return next;
  *(void**)&next = dlvsym(RTLD_NEXT, "dlsym", FIRST_VERSION);
  *(void**)&next = next(RTLD_NEXT, "dlsym");
  known = next;
  return next;
}

static Dl_info object_of(const void* address) {
  Dl_info object = {0};
  dladdr(address, &object);
  return object;
}

static bool is_own(const void* function) {
  static const char here;
  return function && object_of(function).dli_fbase == object_of(&here).dli_fbase;
}

static void* find_in(const char* library, const char* name) {
  void* handle = library ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void* function = handle ? next_dlsym()(handle, name) : NULL;
  if (handle) dlclose(handle);
  return is_own(function) ? NULL : function;
}

/* What the caller would get without this library. */
static void* find_for(const void* caller, const char* name) {
  void* volatile function = find_in(object_of(caller).dli_fname, name);
  /* The result is kept, so that this is no jump, and the search starts from this library. */
  if (!function) function = next_dlsym()(RTLD_NEXT, name);
  return function;
}

static int note_nvrtc(struct dl_phdr_info* object, size_t size, void* path) {
  (void)size;
  if (!strstr(object->dlpi_name, "libnvrtc") || strstr(object->dlpi_name, "builtins")) return 0;
  *(const char**)path = object->dlpi_name;
  return 1;
}

static void* with_stand_in(const char* name, void* real, const void* caller) {
  static _Atomic stand_in_finder known;
  stand_in_finder find = known;
  const char* file = real && !find ? secure_getenv(HAWK_JIT_VARIABLE) : NULL;
  void* module = file ? dlopen(file, RTLD_NOW) : NULL;
  if (module) {
    *(void**)&find = next_dlsym()(module, "hawk_jit_stand_in");
    known = find;
  }
  if (!real) return NULL;
  /* The stand-in itself needs the real functions. */
  const bool wants_real =
      !find || object_of(caller).dli_fbase == object_of(*(void**)&find).dli_fbase;
  void* function = wants_real ? real : find(name, real);
  /* The caller takes an error that is left over for that of its own look-up. */
  dlerror();
  return function;
}

static __attribute__((noinline)) void* look_up_nvrtc(void* handle, const char* name,
                                                     const void* caller) {
  void* real = handle == RTLD_DEFAULT ? NULL : next_dlsym()(handle, name);
  if (handle == RTLD_DEFAULT || is_own(real)) real = find_for(caller, name);
  return with_stand_in(name, real, caller);
}

/* A sanitizer calls this before its own strncmp works. */
static bool is_nvrtcs(const char* name) {
  for (const char* start = "nvrtc"; *start; ++start, ++name) {
    if (*name != *start) return false;
  }
  return true;
}

EXPORTED void* dlsym(void* handle, const char* name) {
  if (handle != RTLD_NEXT && is_nvrtcs(name)) {
    return look_up_nvrtc(handle, name, __builtin_return_address(0));
  }
  /* This must be a jump, since the C library searches from the library that it returns to. */
  return next_dlsym()(handle, name);
}

static nvrtc_function linked_function(const char* name, const void* caller) {
  void* real = find_for(caller, name);
  /* The caller may have got the address from another library, which links NVRTC. */
  const char* loaded = NULL;
  if (!real && dl_iterate_phdr(note_nvrtc, (void*)&loaded)) real = find_in(loaded, name);
  nvrtc_function function = NULL;
  *(void**)&function = with_stand_in(name, real, caller);
  return function;
}

enum { internal_error = 11 };

#define DEFINE(name)                                                                          \
  EXPORTED int name(intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f) { \
    const nvrtc_function function = linked_function(#name, __builtin_return_address(0));      \
    return function ? function(a, b, c, d, e, f) : internal_error;                            \
  }
HAWK_NVRTC_FUNCTIONS(DEFINE)
