/* The ways to open a file, to resolve its path, or to give it another name. */
#include <string.h>

#include "hook.h"

int fileno(void* stream);

/* gcc resolves the links in a system header's path and opens the result. The original path is the
 * one to check later, since it holds in another checkout too. */
static __thread char last_spelled[PATH_MAX], last_resolved[PATH_MAX];

static char* note_resolved(const char* path, char* resolved) {
  if (!resolved) {
    report_lookup(AT_FDCWD, path);
  } else if (strcmp(path, resolved) != 0) {
    report_links(AT_FDCWD, path);
  }
  if (resolved && strlen(path) < PATH_MAX && strlen(resolved) < PATH_MAX) {
    memcpy(last_spelled, path, strlen(path) + 1);
    memcpy(last_resolved, resolved, strlen(resolved) + 1);
  }
  return resolved;
}

HOOK char* canonicalize_file_name(const char* path) {
  DECLARE_NEXT(canonicalize_file_name);
  return note_resolved(path, next(path));
}

/* The oldest version of realpath, which may be the one that is found, refuses a null buffer. */
HOOK char* realpath(const char* path, char* buffer) {
  DECLARE_NEXT(realpath);
  return buffer ? note_resolved(path, next(path, buffer)) : canonicalize_file_name(path);
}

HOOK char* __realpath_chk(const char* path, char* buffer, size_t size) {
  DECLARE_NEXT(__realpath_chk);
  return note_resolved(path, next(path, buffer, size));
}

int watched_open(int at, const char* path, int flags, unsigned mode) {
  const int fd = (int)KERNEL(openat, at, (long)path, flags, mode);
  if (path && last_resolved[0] && strcmp(path, last_resolved) == 0) {
    path = last_spelled;
    at = AT_FDCWD;
  }
  last_resolved[0] = '\0';
  report_open(at, path, flags, fd);
  return fd;
}

#define OPEN_HOOK(name, at, ...)                                                        \
  HOOK int name(__VA_ARGS__, int flags, ...) {                                          \
    va_list rest;                                                                       \
    va_start(rest, flags);                                                              \
    const unsigned mode = flags & (O_CREAT | __O_TMPFILE) ? va_arg(rest, unsigned) : 0; \
    va_end(rest);                                                                       \
    return watched_open(at, path, flags, mode);                                         \
  }
OPEN_HOOK(open, AT_FDCWD, const char* path)
OPEN_HOOK(open64, AT_FDCWD, const char* path)
OPEN_HOOK(__open, AT_FDCWD, const char* path)
OPEN_HOOK(__open64, AT_FDCWD, const char* path)
OPEN_HOOK(__open_2, AT_FDCWD, const char* path)
OPEN_HOOK(__open64_2, AT_FDCWD, const char* path)
OPEN_HOOK(openat, at, int at, const char* path)
OPEN_HOOK(openat64, at, int at, const char* path)
OPEN_HOOK(__openat_2, at, int at, const char* path)
OPEN_HOOK(__openat64_2, at, int at, const char* path)

HOOK int creat(const char* path, unsigned mode) {
  return watched_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
HOOK int creat64(const char* path, unsigned mode) __attribute__((alias("creat")));

static int open_flags_of(const char* mode) {
  if (mode[0] == 'r') return O_RDONLY;
  return mode[0] == 'a' ? O_WRONLY | O_APPEND : O_WRONLY;
}

/* Only freopen has the third argument. */
#define FOPEN_HOOK(name)                                                  \
  HOOK void* name(const char* path, const char* mode, void* old_stream) { \
    DECLARE_NEXT(name);                                                   \
    void* stream = next(path, mode, old_stream);                          \
    const int flags = open_flags_of(mode);                                \
    report_open(AT_FDCWD, path, flags, stream ? fileno(stream) : -1);     \
    return stream;                                                        \
  }
EACH_FOPEN(FOPEN_HOOK)

/* Like HOOK_BEFORE, for a function that makes a file at `path` and returns an int. */
#define MAKING_HOOK(name, statement, at, path)                 \
  HOOK int name(char* a, char* b, char* c, char* d, char* e) { \
    DECLARE_NEXT(name);                                        \
    statement;                                                 \
    return (int)report_made(next(a, b, c, d, e), at, path);    \
  }

/* Under a name in the work folder, the file could be read unseen. */
MAKING_HOOK(link, report_content(AT_FDCWD, a), AT_FDCWD, b)
MAKING_HOOK(linkat, report_content(AS_INT(a), b), AS_INT(c), d)
MAKING_HOOK(rename, report_content(AT_FDCWD, a), AT_FDCWD, b)
MAKING_HOOK(renameat, report_content(AS_INT(a), b), AS_INT(c), d)
MAKING_HOOK(renameat2, report_content(AS_INT(a), b), AS_INT(c), d)
HOOK_BEFORE(symlink, report_new_link(a, AT_FDCWD, b))
HOOK_BEFORE(symlinkat, report_new_link(a, AS_INT(b), c))

#define TEMPORARY_FILE_HOOKS(name) \
  MAKING_HOOK(name, , AT_FDCWD, a) \
  MAKING_HOOK(name##64, , AT_FDCWD, a)
TEMPORARY_FILE_HOOKS(mkstemp)
TEMPORARY_FILE_HOOKS(mkstemps)
TEMPORARY_FILE_HOOKS(mkostemp)
TEMPORARY_FILE_HOOKS(mkostemps)
