/* A worker keeps copies of the client's files in one folder, the mirror: /src/a.h is
 * MIRROR/src/a.h. Tools must see them at the client's paths, because those end up in what they
 * write. So a second library is preloaded after the watcher, and stands between it and the system.
 *
 * A path means the mirror's file if there is one, and else the worker's own. Changes always go to
 * the mirror. A mount namespace could do the same, but many clusters and containers allow none.
 *
 * Like the watcher, this code allocates nothing, and may run after vfork. */
#ifndef HAWK_WATCH_MIRROR_H
#define HAWK_WATCH_MIRROR_H

#include <linux/limits.h>
#include <stdbool.h>

/* Both return an absolute path for the kernel, which is `path` or lies in `space`. They preserve
 * errno. */
const char* path_to_read(int at, const char* path, char space[PATH_MAX]);
const char* path_to_change(int at, const char* path, char space[PATH_MAX]);
const char* path_to_open(int at, const char* path, int flags, char space[PATH_MAX]);
/* The text for a new link, which the kernel will follow by itself. */
const char* link_target(const char* text, char space[PATH_MAX]);

/* The path that a tool knows a real one by. It lies in `path`, or is "/". */
const char* without_mirror(const char* path);

#endif
