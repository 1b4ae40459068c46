#define _GNU_SOURCE
#include "log.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"

static char work_dir[PATH_MAX];
static char log_path[PATH_MAX + sizeof HAWK_WATCH_LOG];

/* The paths are set on first use, because another library's constructor can open a file before this
 * library's constructor has run. */
bool watching(void) {
  const char* dir = work_dir[0] ? NULL : getenv(HAWK_WATCH_VARIABLE);
  if (dir) {
    snprintf(log_path, sizeof log_path, "%s/" HAWK_WATCH_LOG, dir);
    snprintf(work_dir, sizeof work_dir, "%s", dir);
  }
  return work_dir[0];
}

/* An incomplete log would hide some inputs, so remove the log altogether. */
static void give_up(void) {
  KERNEL(unlinkat, AT_FDCWD, (long)log_path);
}

static const char* below(const char* path, const char* dir) {
  const size_t length = strlen(dir);
  return strncmp(path, dir, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool make_absolute(int at, const char* path, char out[PATH_MAX]) {
  long length = 0;
  if (path[0] != '/') {
    char link[32] = "/proc/self/cwd";
    if (at != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", at);
    length = at == AT_FDCWD ? KERNEL(getcwd, (long)out, PATH_MAX) - 1 : -1;
    if (length < 0) length = KERNEL(readlinkat, AT_FDCWD, (long)link, (long)out, PATH_MAX - 1);
    if (length >= 0) out[length++] = '/';
    while (path[0] == '.' && path[1] == '/') path += 1 + strspn(path + 1, "/");
  }
  const size_t size = strlen(path) + 1;
  if (length < 0 || (size_t)length + size > PATH_MAX) {
    give_up();
    return false;
  }
  memcpy(out + length, path, size);
  return true;
}

bool is_in_work_dir(const char* path) {
  return below(path, work_dir);
}

bool can_be_input(const char* path) {
  const char* inside = below(path, work_dir);
  if (inside) return below(inside, HAWK_STAGE);
  return !below(path, "/proc") && !below(path, "/sys") &&
         (!below(path, "/dev") || below(path, "/dev/shm"));
}

bool is_stage_link(const char* path) {
  const char* inside = below(path, work_dir);
  const char* name = inside ? below(inside, HAWK_STAGE) : NULL;
  return name && !strchr(name, '/');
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

void append_event(enum hawk_watch_kind kind, const char* path, const char* text,
                  const struct stat* status, int fd) {
  struct hawk_watch_event event = {.kind = kind,
                                   .path_length = (uint16_t)strlen(path),
                                   .text_length = (uint16_t)(text ? strlen(text) : 0),
                                   .process = (uint64_t)getpid()};
  if (status) {
    event.device = status->st_dev;
    event.inode = status->st_ino;
    event.size = (uint64_t)status->st_size;
    event.modified_ns = nanoseconds(status->st_mtim);
    event.changed_ns = nanoseconds(status->st_ctim);
    if (fd >= 0 && status->st_ctime + HAWK_WATCH_YOUNG_SECONDS > time(NULL)) {
      event.checksum = checksum(fd);
    }
  }
  const struct iovec parts[] = {
      {&event, sizeof event}, {(char*)path, event.path_length}, {(char*)text, event.text_length}};
  const long length = (long)sizeof event + event.path_length + event.text_length;
  const long log = KERNEL(openat, AT_FDCWD, (long)log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0 || KERNEL(writev, log, (long)parts, 3) != length) give_up();
  if (log >= 0) KERNEL(close, log);
}

void append_input(enum hawk_watch_kind kind, int at, const char* path, const struct stat* status,
                  int fd) {
  char absolute[PATH_MAX];
  if (make_absolute(at, path, absolute) && can_be_input(absolute)) {
    append_event(kind, absolute, path[0] == '/' ? NULL : ".", status, fd);
  }
}
