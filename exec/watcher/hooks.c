/* The C library's ways to open a file, look for one or ask the time, each wrapped to report it.
 *
 * A depfile lists only the headers that were found. Watching the tool also shows where it looked
 * in vain, what __has_include saw, and what the assembler and linker read.
 *
 * The hooks are declared here with loose types and not taken from the system's headers, which
 * rename and inline these functions differently from one version to the next. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/fcntl.h>
#include <linux/limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>

#include "report.h"

long syscall(long number, ...);
int fileno(void* stream);
int dirfd(void* folder);
char* canonicalize_file_name(const char* path);

#define HOOK __attribute__((visibility("default")))
/* Declares `next` as the function that the enclosing hook stands in for. */
#define DECLARE_NEXT(name)       \
  static __typeof__(name)* next; \
  if (!next) *(void**)&next = dlsym(RTLD_NEXT, #name)

/* gcc resolves the links in a system header's path and opens the result. The original path is the
 * one to check later, since a link in it can be pointed elsewhere. */
static __thread char last_spelled[PATH_MAX], last_resolved[PATH_MAX];

static char* note_resolved(const char* path, char* resolved) {
  if (resolved && strlen(path) < PATH_MAX) {
    memcpy(last_spelled, path, strlen(path) + 1);
    memcpy(last_resolved, resolved, strlen(resolved) + 1);
  }
  return resolved;
}

static int open_and_report(int at, const char* path, int flags, unsigned mode) {
  const int fd = (int)syscall(SYS_openat, at, path, flags, mode);
  if (path && last_resolved[0] && strcmp(path, last_resolved) == 0) {
    path = last_spelled;
    at = AT_FDCWD;
  }
  last_resolved[0] = '\0';
  if (flags & O_PATH) {
    report_lookup(at, path);
  } else {
    report_open(at, path, (flags & O_ACCMODE) == O_WRONLY || (flags & (O_CREAT | O_TRUNC)), fd);
  }
  return fd;
}

#define OPEN_HOOK(name, at, ...)                                                        \
  HOOK int name(__VA_ARGS__, int flags, ...) {                                          \
    va_list rest;                                                                       \
    va_start(rest, flags);                                                              \
    const unsigned mode = flags & (O_CREAT | __O_TMPFILE) ? va_arg(rest, unsigned) : 0; \
    va_end(rest);                                                                       \
    return open_and_report(at, path, flags, mode);                                      \
  }
OPEN_HOOK(open, AT_FDCWD, const char* path)
OPEN_HOOK(open64, AT_FDCWD, const char* path)
OPEN_HOOK(__open_2, AT_FDCWD, const char* path)
OPEN_HOOK(__open64_2, AT_FDCWD, const char* path)
OPEN_HOOK(openat, at, int at, const char* path)
OPEN_HOOK(openat64, at, int at, const char* path)
OPEN_HOOK(__openat_2, at, int at, const char* path)
OPEN_HOOK(__openat64_2, at, int at, const char* path)

#define FOPEN_HOOK(name)                                                       \
  HOOK void* name(const char* path, const char* mode) {                        \
    DECLARE_NEXT(name);                                                        \
    void* stream = next(path, mode);                                           \
    report_open(AT_FDCWD, path, mode[0] != 'r', stream ? fileno(stream) : -1); \
    return stream;                                                             \
  }
FOPEN_HOOK(fopen)
FOPEN_HOOK(fopen64)

/* The __xstat forms serve programs built for glibc before 2.33, and dlsym cannot find them. On
 * x86-64 and aarch64 the kernel's struct stat is the library's, so all forms call the kernel. */
#define STAT_HOOK(name, at, flags, ...)                           \
  HOOK int name(__VA_ARGS__) {                                    \
    report_lookup(at, path);                                      \
    return (int)syscall(SYS_newfstatat, at, path, status, flags); \
  }
#define STAT_HOOKS(name, at, flags, ...)  \
  STAT_HOOK(name, at, flags, __VA_ARGS__) \
  STAT_HOOK(name##64, at, flags, __VA_ARGS__)
#define VERSION __attribute__((unused)) int version
STAT_HOOKS(stat, AT_FDCWD, 0, const char* path, void* status)
STAT_HOOKS(lstat, AT_FDCWD, AT_SYMLINK_NOFOLLOW, const char* path, void* status)
STAT_HOOKS(fstatat, at, flags, int at, const char* path, void* status, int flags)
STAT_HOOKS(__xstat, AT_FDCWD, 0, VERSION, const char* path, void* status)
STAT_HOOKS(__lxstat, AT_FDCWD, AT_SYMLINK_NOFOLLOW, VERSION, const char* path, void* status)
STAT_HOOKS(__fxstatat, at, flags, VERSION, int at, const char* path, void* status, int flags)

HOOK int statx(int at, const char* path, int flags, unsigned mask, void* status) {
  report_lookup(at, path);
  return (int)syscall(SYS_statx, at, path, flags, mask, status);
}

#define ACCESS_HOOK(name)                     \
  HOOK int name(const char* path, int mode) { \
    DECLARE_NEXT(name);                       \
    report_lookup(AT_FDCWD, path);            \
    return next(path, mode);                  \
  }
ACCESS_HOOK(access)
ACCESS_HOOK(eaccess)
ACCESS_HOOK(euidaccess)

HOOK int faccessat(int at, const char* path, int mode, int flags) {
  DECLARE_NEXT(faccessat);
  report_lookup(at, path);
  return next(at, path, mode, flags);
}

HOOK void* opendir(const char* path) {
  DECLARE_NEXT(opendir);
  void* folder = next(path);
  report_listing(path, folder ? dirfd(folder) : -1);
  return folder;
}

/* Before glibc 2.36, dlsym gives the oldest version of realpath, which refuses a null buffer. */
HOOK char* realpath(const char* path, char* buffer) {
  DECLARE_NEXT(realpath);
  return note_resolved(path, buffer ? next(path, buffer) : canonicalize_file_name(path));
}

HOOK char* __realpath_chk(const char* path, char* buffer, size_t size) {
  DECLARE_NEXT(__realpath_chk);
  return note_resolved(path, next(path, buffer, size));
}

/* The preprocessors of gcc and clang call these exactly when they expand a time macro. */
HOOK void* localtime(const void* time) {
  DECLARE_NEXT(localtime);
  report_clock();
  return next(time);
}

HOOK void* localtime_r(const void* time, void* out) {
  DECLARE_NEXT(localtime_r);
  report_clock();
  return next(time, out);
}
