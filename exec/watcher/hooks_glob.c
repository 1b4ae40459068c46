/* glob lists folders by the C library's inner functions, unless it is given others. The linker uses
 * it to read ld.so.conf. */
#define _GNU_SOURCE
#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

void* find_next(const char* name);

typedef int Glob(const char* pattern, int flags, int (*on_error)(const char*, int), glob_t* found);

static void* open_folder(const char* path) {
  return opendir(path);
}

static struct dirent* read_folder(void* folder) {
  return readdir(folder);
}

static void close_folder(void* folder) {
  closedir(folder);
}

/* On a 64-bit machine, glob64 is the same function. */
static int watched_glob(const char* pattern, int flags, int (*on_error)(const char*, int),
                        glob_t* found) {
  static Glob* next;
  if (!next) *(void**)&next = find_next("glob");
  if (!found || (flags & GLOB_ALTDIRFUNC)) return next(pattern, flags, on_error, found);
  found->gl_opendir = open_folder;
  found->gl_readdir = read_folder;
  found->gl_closedir = close_folder;
  found->gl_stat = stat;
  found->gl_lstat = lstat;
  const int result = next(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
  found->gl_flags &= ~GLOB_ALTDIRFUNC;
  return result;
}

__attribute__((visibility("default"), alias("watched_glob"))) Glob glob_hook __asm__("glob");
__attribute__((visibility("default"), alias("watched_glob"))) Glob glob64_hook __asm__("glob64");
