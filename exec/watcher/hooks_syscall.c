/* Programs make the system calls that their C library has no function for through syscall. */
#include <stdint.h>

#include "hook.h"

/* Older kernel headers lack these numbers. They are the same on x86-64 and aarch64. */
enum { io_uring_setup_call = 425, open_tree_call = 428, openat2_call = 437, faccessat2_call = 439 };

static const char* text(long argument) {
  return (const char*)argument;  // NOLINT(performance-no-int-to-ptr): it was a pointer.
}

static char* const* texts(long argument) {
  return (char* const*)text(argument);
}

static long watched_openat2(const long args[6]) {
  const struct {
    uint64_t flags, mode, resolve;
  }* how = (const void*)text(args[2]);
  const uint64_t resolve_in_root = 0x10;
  const long fd = call_kernel(openat2_call, args);
  if (fd < 0 && errno != ENOENT && errno != ENOTDIR) return fd;
  if (how->resolve & resolve_in_root) report_unseen("openat2");
  report_open((int)args[0], text(args[1]), (int)how->flags, (int)fd);
  return fd;
}

static void report_before(long number, const long args[6]) {
  const int at = (int)args[0];
  switch (number) {
    case SYS_newfstatat:
    case SYS_statx:
      report_status(at, text(args[1]), AT_SYMLINK_NOFOLLOW);
      break;
    case SYS_faccessat:
    case faccessat2_call:
      report_lookup(at, text(args[1]));
      break;
    case SYS_readlinkat:
      report_link_text(at, text(args[1]));
      break;
    case SYS_chdir:
      report_entered(AT_FDCWD, text(args[0]));
      break;
    case SYS_symlinkat:
      report_new_link(text(args[0]), (int)args[1], text(args[2]));
      break;
#ifdef __x86_64__
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
      report_status(AT_FDCWD, text(args[0]), AT_SYMLINK_NOFOLLOW);
      break;
    case SYS_readlink:
      report_link_text(AT_FDCWD, text(args[0]));
      break;
    case SYS_getdents:
#endif
    case SYS_getdents64:
      report_listing(at, ".");
      break;
#ifdef __x86_64__
    case SYS_link:
    case SYS_rename:
    case SYS_symlink:
#endif
    case SYS_open_by_handle_at:
    case SYS_chroot:
    case SYS_pivot_root:
    case SYS_mount:
    case SYS_setns:
    case open_tree_call:
    case io_uring_setup_call:
      report_unseen("syscall");
      break;
    default:
      break;
  }
}

HOOK long syscall(long number, ...) {
  long args[6];
  va_list rest;
  va_start(rest, number);
  for (int i = 0; i < 6; ++i) args[i] = va_arg(rest, long);
  va_end(rest);
  switch (number) {
#ifdef __x86_64__
    case SYS_open:
      return watched_open(AT_FDCWD, text(args[0]), (int)args[1], (unsigned)args[2]);
#endif
    case SYS_openat:
      return watched_open((int)args[0], text(args[1]), (int)args[2], (unsigned)args[3]);
    case openat2_call:
      return watched_openat2(args);
    case SYS_linkat:
    case SYS_renameat:
    case SYS_renameat2:
      report_content((int)args[0], text(args[1]));
      return report_made(call_kernel(number, args), (int)args[2], text(args[3]));
    case SYS_execve:
      return watched_exec(AT_FDCWD, text(args[0]), texts(args[1]), texts(args[2]), 0);
    case SYS_execveat:
      return watched_exec((int)args[0], text(args[1]), texts(args[2]), texts(args[3]),
                          (int)args[4]);
    default:
      report_before(number, args);
      return call_kernel(number, args);
  }
}
