/* The ways to look for a file, read a link, enter or list a folder, and ask the time. */
#include "hook.h"

/* The __xstat forms serve programs built for glibc before 2.33, and dlsym cannot find them. On
 * x86-64 and aarch64 the kernel's struct stat is the library's, so all forms call the kernel. */
#define STAT_HOOK(name, at, flags, ...)                                  \
  HOOK int name(__VA_ARGS__) {                                           \
    report_status(at, path, flags);                                      \
    return (int)KERNEL(newfstatat, at, (long)path, (long)status, flags); \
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
  report_status(at, path, flags);
  return (int)KERNEL(statx, at, (long)path, flags, mask, (long)status);
}

#define LOOKUP_HOOK(name) HOOK_BEFORE(name, report_lookup(AT_FDCWD, a))
LOOKUP_HOOK(access)
LOOKUP_HOOK(eaccess)
LOOKUP_HOOK(euidaccess)
LOOKUP_HOOK(statfs)
LOOKUP_HOOK(statfs64)
LOOKUP_HOOK(__statfs)
LOOKUP_HOOK(statvfs)
LOOKUP_HOOK(statvfs64)
LOOKUP_HOOK(pathconf)
LOOKUP_HOOK(ftok)
LOOKUP_HOOK(getxattr)
LOOKUP_HOOK(lgetxattr)
LOOKUP_HOOK(listxattr)
LOOKUP_HOOK(llistxattr)
HOOK_BEFORE(faccessat, report_lookup(AS_INT(a), b))
HOOK_BEFORE(name_to_handle_at, report_lookup(AS_INT(a), b))

HOOK_BEFORE(readlink, report_link_text(AT_FDCWD, a))
HOOK_BEFORE(__readlink_chk, report_link_text(AT_FDCWD, a))
HOOK_BEFORE(readlinkat, report_link_text(AS_INT(a), b))
HOOK_BEFORE(__readlinkat_chk, report_link_text(AS_INT(a), b))

HOOK_BEFORE(chdir, report_entered(AT_FDCWD, a))

HOOK_BEFORE(opendir, report_listing(AT_FDCWD, a))
HOOK_BEFORE(scandir, report_listing(AT_FDCWD, a))
HOOK_BEFORE(scandir64, report_listing(AT_FDCWD, a))
HOOK_BEFORE(scandirat, report_listing(AS_INT(a), b))
HOOK_BEFORE(scandirat64, report_listing(AS_INT(a), b))
HOOK_BEFORE(fdopendir, report_listing(AS_INT(a), "."))
HOOK_BEFORE(getdents64, report_listing(AS_INT(a), "."))
HOOK_BEFORE(getdirentries, report_listing(AS_INT(a), "."))
HOOK_BEFORE(getdirentries64, report_listing(AS_INT(a), "."))

/* The preprocessors of gcc and clang call these exactly when they expand a time macro. */
HOOK_BEFORE(localtime, report_clock())
HOOK_BEFORE(localtime_r, report_clock())
