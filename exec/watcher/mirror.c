#define _GNU_SOURCE
#include "mirror.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel.h"
#include "protocol.h"

#define DIRECTLY(name, ...) call_kernel_directly(SYS_##name, (const long[6]){__VA_ARGS__})

/* Older kernel headers lack these numbers. They are the same on x86-64 and aarch64. */
enum { openat2_call = 437, faccessat2_call = 439 };

/* It is set on first use, because another library's constructor can open a file before this
 * library's constructor has run. */
static const char* mirror(void) {
  static char folder[PATH_MAX];
  const char* given = folder[0] ? NULL : getenv(HAWK_MIRROR_VARIABLE);
  if (given) snprintf(folder, sizeof folder, "%s", given);
  return folder;
}

static bool lies_in(const char* path, const char* folder) {
  const size_t length = strlen(folder);
  return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char* without_mirror(const char* path) {
  if (!mirror()[0] || !lies_in(path, mirror())) return path;
  const char* rest = path + strlen(mirror());
  return rest[0] ? rest : "/";
}

/* Writes the path that the mirror would have the file at. Returns false if it is too long. */
static bool spell_in_mirror(int at, const char* path, char out[PATH_MAX]) {
  char folder[PATH_MAX];
  folder[0] = '\0';
  if (path[0] != '/') {
    char link[32] = "/proc/self/cwd";
    if (at != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", at);
    const long length = DIRECTLY(readlinkat, AT_FDCWD, (long)link, (long)folder, PATH_MAX - 1);
    if (length <= 0) return false;
    folder[length] = '\0';
  }
  return snprintf(out, PATH_MAX, "%s%s%s%s", mirror(), without_mirror(folder), folder[0] ? "/" : "",
                  without_mirror(path)) < PATH_MAX;
}

static const char* choose_path(int at, const char* path, bool is_changed, char space[PATH_MAX]) {
  if (!path || !path[0] || !mirror()[0]) return path;
  const int error = errno;
  /* No file has this name, so a call fails that could only reach the wrong file. */
  const char* chosen = "/dev/null/unknown";
  if (spell_in_mirror(at, path, space)) {
    const char* own = space + strlen(mirror());
    struct stat status;
    const bool is_machines = lies_in(own, "/proc") || lies_in(own, "/sys") ||
                             (lies_in(own, "/dev") && !lies_in(own, "/dev/shm"));
    const bool is_mirrored = !is_machines && (is_changed ||
                                              DIRECTLY(newfstatat, AT_FDCWD, (long)space,
                                                       (long)&status, AT_SYMLINK_NOFOLLOW) == 0 ||
                                              errno == ENOTDIR);
    chosen = is_mirrored ? space : own;
  }
  errno = error;
  return chosen;
}

const char* path_to_read(int at, const char* path, char space[PATH_MAX]) {
  return choose_path(at, path, false, space);
}

const char* path_to_change(int at, const char* path, char space[PATH_MAX]) {
  return choose_path(at, path, true, space);
}

const char* path_to_open(int at, const char* path, int flags, char space[PATH_MAX]) {
  return choose_path(at, path, (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)),
                     space);
}

const char* link_target(const char* text, char space[PATH_MAX]) {
  return text && text[0] == '/' ? path_to_read(AT_FDCWD, text, space) : text;
}

static char* text_at(long argument) {
  return (char*)argument;  // NOLINT(performance-no-int-to-ptr): it was a pointer.
}

static long read_link(int at, const char* path, char* out, size_t size) {
  char space[PATH_MAX], text[PATH_MAX];
  const long length =
      DIRECTLY(readlinkat, at, (long)path_to_read(at, path, space), (long)text, PATH_MAX - 1);
  if (length < 0) return length;
  text[length] = '\0';
  const char* shown = without_mirror(text);
  const size_t kept = strlen(shown) < size ? strlen(shown) : size;
  memcpy(out, shown, kept);  // NOLINT(*-not-null-terminated-result): readlink adds no null.
  return (long)kept;
}

static long get_cwd(char* out, size_t size) {
  char real[PATH_MAX];
  if (DIRECTLY(getcwd, (long)real, PATH_MAX) < 0) return -1;
  const char* shown = without_mirror(real);
  const size_t needed = strlen(shown) + 1;
  if (needed > size) {
    errno = ERANGE;
    return -1;
  }
  memcpy(out, shown, needed);
  return (long)needed;
}

/* The watcher makes its own system calls, and those of the function syscall, through this. */
long hawk_call_in_mirror(long number, const long given[6]) {
  char first[PATH_MAX], second[PATH_MAX];
  long args[6];
  memcpy(args, given, sizeof args);
  const int at = (int)args[0];
  switch (number) {
    case SYS_getcwd:
      return get_cwd(text_at(args[0]), (size_t)args[1]);
    case SYS_readlinkat:
      return read_link(at, text_at(args[1]), text_at(args[2]), (size_t)args[3]);
    case SYS_openat:
      args[1] = (long)path_to_open(at, text_at(args[1]), (int)args[2], first);
      break;
    case openat2_call:
      args[1] = (long)path_to_open(at, text_at(args[1]), *(const int*)text_at(args[2]), first);
      break;
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case faccessat2_call:
    case SYS_execveat:
      args[1] = (long)path_to_read(at, text_at(args[1]), first);
      break;
    case SYS_unlinkat:
    case SYS_mkdirat:
    case SYS_fchmodat:
      args[1] = (long)path_to_change(at, text_at(args[1]), first);
      break;
    case SYS_linkat:
    case SYS_renameat:
    case SYS_renameat2:
      args[1] = (long)path_to_change(at, text_at(args[1]), first);
      args[3] = (long)path_to_change((int)args[2], text_at(args[3]), second);
      break;
    case SYS_symlinkat:
      args[0] = (long)link_target(text_at(args[0]), first);
      args[2] = (long)path_to_change((int)args[1], text_at(args[2]), second);
      break;
#ifdef __x86_64__
    case SYS_readlink:
      return read_link(AT_FDCWD, text_at(args[0]), text_at(args[1]), (size_t)args[2]);
    case SYS_unlink:
    case SYS_mkdir:
    case SYS_rmdir:
    case SYS_chmod:
      args[0] = (long)path_to_change(AT_FDCWD, text_at(args[0]), first);
      break;
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
#endif
    case SYS_chdir:
    case SYS_execve:
      args[0] = (long)path_to_read(AT_FDCWD, text_at(args[0]), first);
      break;
    default:
      break;
  }
  return call_kernel_directly(number, args);
}
