/* The ways to run a program or load a library. Each run is reported before it begins, and the
 * program reports again when the watcher starts in it. A run with no start is one that was not
 * watched.
 *
 * The exec hooks may run after vfork, where they must not allocate or take a lock. */
#include <string.h>

#include "hook.h"
#include "loader.h"

extern char** environ;
char* getenv(const char* name);

typedef int Exec(const char* name, char* const* argv, char* const* environment);
static Exec* next_execvpe;

__attribute__((constructor)) static void find_execvpe(void) {
  if (!next_execvpe) *(void**)&next_execvpe = find_next("execvpe");
}

/* Looks on PATH as the C library is about to. The result is `name` or lies in `found`. */
static const char* search(const char* name, char found[PATH_MAX]) {
  if (strchr(name, '/')) return name;
  const char* folders = getenv("PATH");
  if (!folders) folders = "/bin:/usr/bin";
  for (const char* next = folders; next;) {
    const size_t length = strcspn(next, ":");
    if (join_path(found, next, length, name)) {
      report_lookup(AT_FDCWD, found);
      if (is_runnable(found)) return found;
    }
    next = next[length] ? next + length + 1 : NULL;
  }
  return "";
}

int watched_exec(int at, const char* path, char* const* argv, char* const* environment, int flags) {
  report_code_loaded_since_start();
  report_run(at, path, flags);
  if (at == AT_FDCWD && flags == 0) {
    KERNEL(execve, (long)path, (long)argv, (long)environment);
  } else {
    KERNEL(execveat, at, (long)path, (long)argv, (long)environment, flags);
  }
  report_failed_run(at, path, flags);
  return -1;
}

HOOK int execve(const char* path, char* const* argv, char* const* environment) {
  return watched_exec(AT_FDCWD, path, argv, environment, 0);
}

HOOK int execveat(int at, const char* path, char* const* argv, char* const* environment,
                  int flags) {
  return watched_exec(at, path, argv, environment, flags);
}

HOOK int fexecve(int fd, char* const* argv, char* const* environment) {
  return watched_exec(fd, "", argv, environment, AT_EMPTY_PATH);
}

HOOK int execv(const char* path, char* const* argv) {
  return execve(path, argv, environ);
}

HOOK int execvpe(const char* name, char* const* argv, char* const* environment) {
  char found[PATH_MAX];
  const char* path = search(name, found);
  find_execvpe();
  report_code_loaded_since_start();
  report_run(AT_FDCWD, path, 0);
  next_execvpe(name, argv, environment);
  report_failed_run(AT_FDCWD, path, 0);
  return -1;
}

HOOK int execvp(const char* name, char* const* argv) {
  return execvpe(name, argv, environ);
}

static int exec_list(Exec* exec, const char* path, const char* first, va_list* rest,
                     bool has_environment) {
  size_t count = 1;
  va_list counted;
  va_copy(counted, *rest);
  for (const char* word = first; word; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  char* argv[count];
  argv[0] = (char*)first;
  for (size_t i = 1; i < count; ++i) argv[i] = va_arg(*rest, char*);
  return exec(path, argv, has_environment ? va_arg(*rest, char**) : environ);
}

#define EXEC_LIST_HOOK(name, exec, has_environment)                          \
  HOOK int name(const char* path, const char* first, ...) {                  \
    va_list rest;                                                            \
    va_start(rest, first);                                                   \
    const int result = exec_list(exec, path, first, &rest, has_environment); \
    va_end(rest);                                                            \
    return result;                                                           \
  }
EXEC_LIST_HOOK(execl, execve, false)
EXEC_LIST_HOOK(execle, execve, true)
EXEC_LIST_HOOK(execlp, execvpe, false)

/* The spawn's own actions may have changed the folder, so that the program was not found here. */
#define SPAWN_HOOK(name, searches)                                                       \
  HOOK int name(void* id, const char* file, void* actions, void* attributes, void* argv, \
                void* environment) {                                                     \
    DECLARE_NEXT(name);                                                                  \
    char found[PATH_MAX];                                                                \
    const char* path = (searches) ? search(file, found) : file;                          \
    const bool is_known = report_run(AT_FDCWD, path, 0);                                 \
    const int error = next(id, file, actions, attributes, argv, environment);            \
    if (error) report_failed_run(AT_FDCWD, path, 0);                                     \
    if (!error && !is_known) report_unseen(#name);                                       \
    return error;                                                                        \
  }
SPAWN_HOOK(posix_spawn, false)
SPAWN_HOOK(posix_spawnp, true)
SPAWN_HOOK(pidfd_spawn, false)
SPAWN_HOOK(pidfd_spawnp, true)

/* The child opens the file by itself, and in a folder that is not known here. */
static void report_childs_open(const char* path, int flags) {
  if (is_for_writing(flags)) return;
  if (path[0] == '/') {
    report_content(AT_FDCWD, path);
  } else {
    report_unseen("posix_spawn_file_actions_addopen");
  }
}
HOOK_BEFORE(posix_spawn_file_actions_addopen, report_childs_open(c, AS_INT(d)))
HOOK_BEFORE(posix_spawn_file_actions_addchdir_np, report_entered(AT_FDCWD, b))
HOOK_BEFORE(posix_spawn_file_actions_addchdir, report_entered(AT_FDCWD, b))

HOOK_BEFORE(system, report_run(AT_FDCWD, "/bin/sh", 0))
HOOK_BEFORE(popen, report_run(AT_FDCWD, "/bin/sh", 0))
HOOK_BEFORE(_IO_popen, report_run(AT_FDCWD, "/bin/sh", 0))

/* dlopen searches by its caller's run path. This hook is not taken for the caller only because the
 * optimiser turns its last call into a jump. */
HOOK_BEFORE(dlopen, report_dlopen(a, __builtin_return_address(0)))
HOOK_BEFORE(dlclose, report_code_loaded_since_start())

/* These two run no destructor. */
HOOK void _exit(int status) {
  report_code_loaded_since_start();
  for (;;) KERNEL(exit_group, status);
}
HOOK void _Exit(int status) __attribute__((alias("_exit"), noreturn, nothrow, leaf));
