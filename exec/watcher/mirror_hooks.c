/* The functions of the C library that hand a path to the kernel by themselves. Each one that the
 * watcher reports must be here, or a tool would see something else than the log says. */
#include <string.h>

#include "hook.h"
#include "mirror.h"

void* malloc(size_t size);
char* getenv(const char* name);

/* Like HOOK_BEFORE. The statement may replace arguments, and has two paths' worth of space. */
#define MIRROR_HOOK(name, statement)                                     \
  HOOK long name(char* a, char* b, char* c, char* d, char* e, char* f) { \
    DECLARE_NEXT(name);                                                  \
    char space[2][PATH_MAX];                                             \
    statement;                                                           \
    return next(a, b, c, d, e, f);                                       \
  }
#define READ(at, path) path = (char*)path_to_read(AS_INT(at), path, space[0])
#define CHANGE(at, path, index) path = (char*)path_to_change(AS_INT(at), path, space[index])

#define READING_HOOK(name) MIRROR_HOOK(name, READ(AT_FDCWD, a))
READING_HOOK(access)
READING_HOOK(eaccess)
READING_HOOK(euidaccess)
READING_HOOK(statfs)
READING_HOOK(statfs64)
READING_HOOK(__statfs)
READING_HOOK(statvfs)
READING_HOOK(statvfs64)
READING_HOOK(pathconf)
READING_HOOK(ftok)
READING_HOOK(getxattr)
READING_HOOK(lgetxattr)
READING_HOOK(listxattr)
READING_HOOK(llistxattr)
READING_HOOK(chdir)
READING_HOOK(opendir)
READING_HOOK(scandir)
READING_HOOK(scandir64)
READING_HOOK(ftw)
READING_HOOK(ftw64)
READING_HOOK(nftw)
READING_HOOK(nftw64)
MIRROR_HOOK(faccessat, READ(a, b))
MIRROR_HOOK(name_to_handle_at, READ(a, b))
MIRROR_HOOK(scandirat, READ(a, b))
MIRROR_HOOK(scandirat64, READ(a, b))

#define CHANGING_HOOK(name) MIRROR_HOOK(name, CHANGE(AT_FDCWD, a, 0))
CHANGING_HOOK(unlink)
CHANGING_HOOK(remove)
CHANGING_HOOK(rmdir)
CHANGING_HOOK(mkdir)
CHANGING_HOOK(mkfifo)
CHANGING_HOOK(chmod)
CHANGING_HOOK(chown)
CHANGING_HOOK(lchown)
CHANGING_HOOK(truncate)
CHANGING_HOOK(truncate64)
CHANGING_HOOK(utime)
CHANGING_HOOK(utimes)
MIRROR_HOOK(unlinkat, CHANGE(a, b, 0))
MIRROR_HOOK(mkdirat, CHANGE(a, b, 0))
MIRROR_HOOK(fchmodat, CHANGE(a, b, 0))
MIRROR_HOOK(fchownat, CHANGE(a, b, 0))
MIRROR_HOOK(utimensat, CHANGE(a, b, 0))
MIRROR_HOOK(link, CHANGE(AT_FDCWD, a, 0); CHANGE(AT_FDCWD, b, 1))
MIRROR_HOOK(rename, CHANGE(AT_FDCWD, a, 0); CHANGE(AT_FDCWD, b, 1))
MIRROR_HOOK(linkat, CHANGE(a, b, 0); CHANGE(c, d, 1))
MIRROR_HOOK(renameat, CHANGE(a, b, 0); CHANGE(c, d, 1))
MIRROR_HOOK(renameat2, CHANGE(a, b, 0); CHANGE(c, d, 1))
MIRROR_HOOK(symlink, a = (char*)link_target(a, space[0]); CHANGE(AT_FDCWD, b, 1))
MIRROR_HOOK(symlinkat, a = (char*)link_target(a, space[0]); CHANGE(b, c, 1))

#define FOPEN_HOOK(name)                         \
  MIRROR_HOOK(                                   \
      name, a = (char*)path_to_open(AT_FDCWD, a, \
                                    b[0] == 'r' && !strchr(b, '+') ? O_RDONLY : O_RDWR, space[0]))
EACH_FOPEN(FOPEN_HOOK)

/* A name with no slash is looked for on PATH, and programs are never in the mirror. */
MIRROR_HOOK(execvpe, if (strchr(a, '/')) READ(AT_FDCWD, a))
MIRROR_HOOK(posix_spawn, READ(AT_FDCWD, b))
MIRROR_HOOK(posix_spawnp, if (strchr(b, '/')) READ(AT_FDCWD, b))
MIRROR_HOOK(pidfd_spawn, READ(AT_FDCWD, b))
MIRROR_HOOK(pidfd_spawnp, if (strchr(b, '/')) READ(AT_FDCWD, b))
MIRROR_HOOK(posix_spawn_file_actions_addopen,
            c = (char*)path_to_open(AT_FDCWD, c, AS_INT(d), space[0]))
MIRROR_HOOK(posix_spawn_file_actions_addchdir_np, READ(AT_FDCWD, b))
MIRROR_HOOK(posix_spawn_file_actions_addchdir, READ(AT_FDCWD, b))

/* These fill in the last name of the caller's pattern. */
static void copy_last_name(char* pattern, const char* filled) {
  char* slash = strrchr(pattern, '/');
  char* name = slash ? slash + 1 : pattern;
  memmove(name, strrchr(filled, '/') + 1, strlen(name));
}

#define TEMPORARY_FILE_HOOK(name)                                 \
  HOOK int name(char* pattern, int first, int second) {           \
    DECLARE_NEXT(name);                                           \
    char space[PATH_MAX];                                         \
    char* path = (char*)path_to_change(AT_FDCWD, pattern, space); \
    const int fd = next(path, first, second);                     \
    if (fd >= 0) copy_last_name(pattern, path);                   \
    return fd;                                                    \
  }
TEMPORARY_FILE_HOOK(mkstemp)
TEMPORARY_FILE_HOOK(mkstemp64)
TEMPORARY_FILE_HOOK(mkstemps)
TEMPORARY_FILE_HOOK(mkstemps64)
TEMPORARY_FILE_HOOK(mkostemp)
TEMPORARY_FILE_HOOK(mkostemp64)
TEMPORARY_FILE_HOOK(mkostemps)
TEMPORARY_FILE_HOOK(mkostemps64)

HOOK char* mkdtemp(char* pattern) {
  DECLARE_NEXT(mkdtemp);
  char space[PATH_MAX];
  char* path = (char*)path_to_change(AT_FDCWD, pattern, space);
  if (!next(path)) return NULL;
  copy_last_name(pattern, path);
  return pattern;
}

/* The rest give paths to the tool. */
HOOK long readlinkat(int at, const char* path, char* text, size_t size) {
  return KERNEL(readlinkat, at, (long)path, (long)text, (long)size);
}
HOOK long __readlinkat_chk(int at, const char* path, char* text, size_t size)
    __attribute__((alias("readlinkat")));

HOOK long readlink(const char* path, char* text, size_t size) {
  return KERNEL(readlinkat, AT_FDCWD, (long)path, (long)text, (long)size);
}
HOOK long __readlink_chk(const char* path, char* text, size_t size)
    __attribute__((alias("readlink")));

static char* resolve(const char* path, char* buffer) {
  static char* (*next)(const char*, char*);
  if (!next) *(void**)&next = find_next("realpath");
  char space[PATH_MAX], real[PATH_MAX];
  if (!next(path_to_read(AT_FDCWD, path, space), real)) return NULL;
  const char* shown = without_mirror(real);
  const size_t size = strlen(shown) + 1;
  if (!buffer) buffer = malloc(size);
  return buffer ? memcpy(buffer, shown, size) : NULL;
}
HOOK char* realpath(const char* path, char* buffer) __attribute__((alias("resolve")));
HOOK char* __realpath_chk(const char* path, char* buffer) __attribute__((alias("resolve")));

HOOK char* canonicalize_file_name(const char* path) {
  return resolve(path, NULL);
}

static char* get_cwd(char* buffer, size_t size) {
  char path[PATH_MAX];
  const long needed = KERNEL(getcwd, (long)path, size && size < PATH_MAX ? (long)size : PATH_MAX);
  if (needed < 0) return NULL;
  if (!buffer) buffer = malloc(size ? size : (size_t)needed);
  return buffer ? memcpy(buffer, path, (size_t)needed) : NULL;
}
HOOK char* getcwd(char* buffer, size_t size) __attribute__((alias("get_cwd")));
HOOK char* __getcwd_chk(char* buffer, size_t size) __attribute__((alias("get_cwd")));

HOOK char* getwd(char* buffer) {
  return get_cwd(buffer, PATH_MAX);
}

/* It prefers PWD, if that leads to the working directory. */
HOOK char* get_current_dir_name(void) {
  char cwd[PATH_MAX], named[PATH_MAX];
  const char* given = getenv("PWD");
  if (!get_cwd(cwd, sizeof cwd)) return NULL;
  const bool is_same = given && resolve(given, named) && strcmp(named, cwd) == 0;
  const char* chosen = is_same ? given : cwd;
  char* copy = malloc(strlen(chosen) + 1);
  return copy ? memcpy(copy, chosen, strlen(chosen) + 1) : NULL;
}
