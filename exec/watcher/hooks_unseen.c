/* The calls whose work the watcher cannot follow, and which so keep a result from being stored. */
#include "hook.h"

/* Compilers walk their temporary folders in order to remove them. */
#define WALK_HOOK(name) HOOK_BEFORE(name, if (is_watched(AT_FDCWD, a)) report_unseen(#name))
WALK_HOOK(ftw)
WALK_HOOK(ftw64)
WALK_HOOK(nftw)
WALK_HOOK(nftw64)

#define UNSEEN_HOOK(name) HOOK_BEFORE(name, report_unseen(#name))
UNSEEN_HOOK(fts_open)
UNSEEN_HOOK(fts64_open)
UNSEEN_HOOK(wordexp)
UNSEEN_HOOK(open_by_handle_at)
UNSEEN_HOOK(open_tree)
UNSEEN_HOOK(openat2)
UNSEEN_HOOK(dlmopen)
UNSEEN_HOOK(_IO_file_fopen)
UNSEEN_HOOK(_IO_file_open)
UNSEEN_HOOK(_IO_proc_open)

/* After these, a path may mean another file than it does to hawk. */
UNSEEN_HOOK(chroot)
UNSEEN_HOOK(pivot_root)
UNSEEN_HOOK(mount)
UNSEEN_HOOK(move_mount)
UNSEEN_HOOK(umount)
UNSEEN_HOOK(umount2)
UNSEEN_HOOK(setns)
