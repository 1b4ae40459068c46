/* The watch log. This code runs inside other people's programs, so it allocates nothing, keeps no
 * descriptor open, and makes system calls directly, which the hooks do not see. */
#ifndef HAWK_WATCH_LOG_H
#define HAWK_WATCH_LOG_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "protocol.h"

/* Whether hawk is watching this process. */
bool watching(void);
/* Returns false, and gives up the log, if the path is too long or its folder is unknown. */
bool make_absolute(int at, const char* path, char out[PATH_MAX]);
/* Whether a file at this absolute path can be an input. */
bool can_be_input(const char* path);
/* Whether this is one of the links by which the tools reach the user's folders. */
bool is_stage_link(const char* path);
bool is_in_work_dir(const char* path);

/* `status` and `text` may be null. `fd` is a file that was opened for reading, or -1. */
void append_event(enum hawk_watch_kind kind, const char* path, const char* text,
                  const struct stat* status, int fd);
/* The same for a path as the program gave it, if that can be an input. */
void append_input(enum hawk_watch_kind kind, int at, const char* path, const struct stat* status,
                  int fd);

#endif
