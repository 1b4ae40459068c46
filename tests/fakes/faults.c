/* Preloaded into hawk, to make the folder in FAULT_DIR misbehave:
 *   FAULT_MAGIC   statfs gives this file system type
 *   FAULT_LOCK    locking fails with this errno
 *   FAULT_WRITE   writing fails with this errno
 *   FAULT_STALL   writing never returns */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, ...);

static long fault_at(const char* variable, const char* path) {
  const char *dir = getenv("FAULT_DIR"), *value = getenv(variable);
  return dir && value && strncmp(path, dir, strlen(dir)) == 0 ? strtol(value, NULL, 0) : 0;
}

static int fails(const char* variable, int fd) {
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
  const int error = (int)fault_at(variable, path);
  if (error) errno = error;
  return error;
}

int statfs64(const char* path, long* info) {
  const int status = (int)syscall(SYS_statfs, path, info);
  if (fault_at("FAULT_MAGIC", path)) info[0] = fault_at("FAULT_MAGIC", path);
  return status;
}

int fcntl64(int fd, int command, long argument) {
  const int locks = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK;
  return locks && fails("FAULT_LOCK", fd) ? -1 : (int)syscall(SYS_fcntl, fd, command, argument);
}

long pwrite(int fd, const void* data, size_t size, long offset) {
  while (fails("FAULT_STALL", fd)) syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
  return fails("FAULT_WRITE", fd) ? -1 : syscall(SYS_pwrite64, fd, data, size, offset);
}

long writev(int fd, const void* pieces, int count) {
  return fails("FAULT_WRITE", fd) ? -1 : syscall(SYS_writev, fd, pieces, count);
}

int fcntl(int fd, int command, long argument) __attribute__((alias("fcntl64")));
long pwrite64(int fd, const void* data, size_t size, long offset) __attribute__((alias("pwrite")));
