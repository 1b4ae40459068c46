/* This runs inside other people's programs, so it allocates nothing, keeps no descriptor open,
 * and makes system calls directly, which the hooks do not see. */
#define _GNU_SOURCE
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "protocol.h"

static char work_dir[PATH_MAX];
static char log_path[PATH_MAX + sizeof HAWK_WATCH_LOG];

/* The paths are set on first use, because another library's constructor can open a file before this
 * library's constructor has run. */
static bool watching(void) {
  const char* dir = work_dir[0] ? NULL : getenv(HAWK_WATCH_VARIABLE);
  if (dir) {
    snprintf(log_path, sizeof log_path, "%s/" HAWK_WATCH_LOG, dir);
    snprintf(work_dir, sizeof work_dir, "%s", dir);
  }
  return work_dir[0];
}

/* An incomplete log would hide some inputs, so remove the log altogether. */
static void give_up(void) {
  syscall(SYS_unlinkat, AT_FDCWD, log_path, 0);
}

static const char* below(const char* path, const char* dir) {
  const size_t length = strlen(dir);
  return strncmp(path, dir, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static bool make_absolute(int at, const char* path, char* out, size_t size) {
  char base[PATH_MAX] = "";
  if (path[0] == '/') return (size_t)snprintf(out, size, "%s", path) < size;
  char link[32] = "/proc/self/cwd";
  if (at != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", at);
  const bool known = (at == AT_FDCWD && syscall(SYS_getcwd, base, sizeof base) > 0) ||
                     syscall(SYS_readlinkat, AT_FDCWD, link, base, sizeof base - 1) > 0;
  while (path[0] == '.' && path[1] == '/') path += 1 + strspn(path + 1, "/");
  return known && (size_t)snprintf(out, size, "%s/%s", base, path) < size;
}

static bool is_watched(const char* path) {
  const char* inside = below(path, work_dir);
  if (inside) return below(inside, HAWK_STAGE);
  return !below(path, "/proc") && !below(path, "/sys") &&
         (!below(path, "/dev") || below(path, "/dev/shm"));
}

static uint64_t checksum(int fd) {
  char block[8192];
  uint64_t sum = HAWK_WATCH_CHECKSUM_START;
  off_t offset = 0;
  for (ssize_t got = 0; (got = pread(fd, block, sizeof block, offset)) > 0; offset += got) {
    sum = hawk_watch_checksum(sum, block, (size_t)got);
  }
  return sum;
}

static uint64_t nanoseconds(struct timespec time) {
  return ((uint64_t)time.tv_sec * 1000000000U) + (uint64_t)time.tv_nsec;
}

static void append(enum hawk_watch_kind kind, int at, const char* path, const struct stat* status,
                   int fd) {
  struct {
    struct hawk_watch_event event;
    char path[PATH_MAX];
  } record;
  if (!make_absolute(at, path, record.path, sizeof record.path)) {
    give_up();
    return;
  }
  if (!is_watched(record.path)) return;

  record.event = (struct hawk_watch_event){
      .kind = kind, .path_length = (uint32_t)strlen(record.path), .process = (uint64_t)getpid()};
  if (status) {
    record.event.device = status->st_dev;
    record.event.inode = status->st_ino;
    record.event.size = (uint64_t)status->st_size;
    record.event.modified_ns = nanoseconds(status->st_mtim);
    record.event.changed_ns = nanoseconds(status->st_ctim);
    if (kind == HAWK_WATCH_READ && status->st_ctime + HAWK_WATCH_YOUNG_SECONDS > time(NULL)) {
      record.event.checksum = checksum(fd);
    }
  }
  const size_t length = sizeof record.event + record.event.path_length;
  const int log = (int)syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0 || write(log, &record, length) != (ssize_t)length) give_up();
  if (log >= 0) close(log);
}

static bool is_absence(int error) {
  return error == ENOENT || error == ENOTDIR;
}

static void report_descriptor(enum hawk_watch_kind folder_kind, int at, const char* path, int fd) {
  const int error = errno;
  struct stat status;
  if (watching() && path && path[0]) {
    if (fd < 0) {
      if (is_absence(error)) append(HAWK_WATCH_ABSENT, at, path, NULL, -1);
    } else if (syscall(SYS_fstat, fd, &status) != 0) {
      give_up();
    } else if (S_ISDIR(status.st_mode)) {
      append(folder_kind, at, path, &status, fd);
    } else {
      append(S_ISREG(status.st_mode) ? HAWK_WATCH_READ : HAWK_WATCH_STREAM, at, path, &status, fd);
    }
  }
  errno = error;
}

void report_open(int at, const char* path, bool for_writing, int fd) {
  const int error = errno;
  if (!for_writing) {
    report_descriptor(HAWK_WATCH_FOLDER, at, path, fd);
  } else if (fd >= 0 && watching()) {
    append(HAWK_WATCH_WRITTEN, at, path, NULL, -1);
  }
  errno = error;
}

void report_listing(const char* path, int fd) {
  report_descriptor(HAWK_WATCH_LISTED, AT_FDCWD, path, fd);
}

void report_lookup(int at, const char* path) {
  const int error = errno;
  struct stat status;
  if (watching() && path && path[0]) {
    if (syscall(SYS_newfstatat, at, path, &status, 0) == 0) {
      append(S_ISDIR(status.st_mode) ? HAWK_WATCH_FOLDER : HAWK_WATCH_FILE, at, path, NULL, -1);
    } else if (is_absence(errno)) {
      append(HAWK_WATCH_ABSENT, at, path, NULL, -1);
    }
  }
  errno = error;
}

void report_clock(void) {
  const int error = errno;
  if (watching()) append(HAWK_WATCH_CLOCK, AT_FDCWD, "/", NULL, -1);
  errno = error;
}

static void report_program(const char* path) {
  struct stat status;
  if (path[0] == '/' && syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0) {
    append(HAWK_WATCH_PROGRAM, AT_FDCWD, path, &status, -1);
  }
}

static int report_library(struct dl_phdr_info* library, size_t size, void* unused) {
  (void)size;
  (void)unused;
  report_program(library->dlpi_name);
  return 0;
}

/* The dynamic loader bypasses the hooks, so the loaded libraries are listed here. The second call,
 * at exit, finds those that were loaded with dlopen. */
__attribute__((constructor, destructor)) static void report_loaded_code(void) {
  const int error = errno;
  char program[PATH_MAX] = "";
  if (watching()) {
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1);
    report_program(program);
    dl_iterate_phdr(report_library, NULL);
  }
  errno = error;
}
