#define _GNU_SOURCE
#include "report.h"

#include <fcntl.h>
#include <string.h>

#include "kernel.h"
#include "log.h"

static void restore_errno(const int* saved) {
  errno = *saved;
}

/* Begins each report. The function returns `nothing` unless the process is watched. */
#define BEGIN_REPORT(path, nothing)                                \
  __attribute__((cleanup(restore_errno))) const int error = errno; \
  if (!(path) || !watching()) return nothing

static bool is_absence(int error) {
  return error == ENOENT || error == ENOTDIR;
}

/* Reports a path that is absent, and then returns false. */
static bool find(int at, const char* path, struct stat* status) {
  if (!path[0]) return false;
  if (KERNEL(newfstatat, at, (long)path, (long)status) == 0) return true;
  if (is_absence(errno)) append_input(HAWK_WATCH_ABSENT, at, path, NULL, -1);
  return false;
}

bool is_for_writing(int open_flags) {
  return (open_flags & O_ACCMODE) == O_WRONLY || (open_flags & (O_CREAT | O_TRUNC));
}

bool is_watched(int at, const char* path) {
  BEGIN_REPORT(path, false);
  char absolute[PATH_MAX];
  return make_absolute(at, path, absolute) && can_be_input(absolute);
}

void report_open(int at, const char* path, int flags, int fd) {
  BEGIN_REPORT(path, );
  struct stat status;
  if (!path[0]) return;
  if (is_for_writing(flags) && !(flags & O_PATH)) {
    const bool appends = (flags & O_APPEND) && !(flags & O_TRUNC);
    if (fd >= 0)
      append_input(appends ? HAWK_WATCH_APPENDED : HAWK_WATCH_WRITTEN, at, path, NULL, -1);
  } else if (fd < 0) {
    /* With O_DIRECTORY or O_NOFOLLOW, a file that is there gives an error too. */
    if (error == ENOENT) append_input(HAWK_WATCH_ABSENT, at, path, NULL, -1);
    if (error == ENOTDIR || error == ELOOP) report_status(at, path, AT_SYMLINK_NOFOLLOW);
  } else if (KERNEL(fstat, fd, (long)&status) != 0) {
    report_unseen("open");
  } else if (S_ISDIR(status.st_mode) || (flags & O_PATH)) {
    report_entered(at, path);
  } else if (S_ISREG(status.st_mode)) {
    append_input(HAWK_WATCH_READ, at, path, &status, fd);
  } else {
    append_input(HAWK_WATCH_STREAM, at, path, &status, -1);
  }
}

long report_made(long result, int at, const char* path) {
  BEGIN_REPORT(path, result);
  if (result >= 0) append_input(HAWK_WATCH_WRITTEN, at, path, NULL, -1);
  return result;
}

void report_content(int at, const char* path) {
  BEGIN_REPORT(path, );
  struct stat status;
  if (!is_watched(at, path) || !find(at, path, &status)) return;
  if (!S_ISREG(status.st_mode)) {
    append_input(HAWK_WATCH_STREAM, at, path, &status, -1);
    return;
  }
  const int fd = (int)KERNEL(openat, at, (long)path, O_RDONLY | O_CLOEXEC);
  append_input(HAWK_WATCH_READ, at, path, &status, fd);
  if (fd >= 0) KERNEL(close, fd);
}

void report_lookup(int at, const char* path) {
  BEGIN_REPORT(path, );
  struct stat status;
  if (!find(at, path, &status)) return;
  append_input(S_ISDIR(status.st_mode) ? HAWK_WATCH_FOLDER : HAWK_WATCH_FILE, at, path, NULL, -1);
}

void report_status(int at, const char* path, int flags) {
  BEGIN_REPORT(path, );
  report_lookup(at, path);
  char first = 0;
  const bool is_link = (flags & AT_SYMLINK_NOFOLLOW) && path[0] &&
                       KERNEL(readlinkat, at, (long)path, (long)&first, 1) > 0;
  if (is_link) report_link_text(at, path);
}

void report_listing(int at, const char* path) {
  BEGIN_REPORT(path, );
  struct stat status;
  if (!find(at, path, &status)) return;
  append_input(S_ISDIR(status.st_mode) ? HAWK_WATCH_LISTED : HAWK_WATCH_FILE, at, path, &status,
               -1);
}

void report_entered(int at, const char* path) {
  report_lookup(at, path);
  report_links(at, path);
}

/* Returns the length of the link's text, which is 0 if the absolute path is no link of interest. */
static size_t read_link(const char* path, char text[PATH_MAX]) {
  const bool counts = can_be_input(path) && !is_stage_link(path);
  const long length =
      counts ? KERNEL(readlinkat, AT_FDCWD, (long)path, (long)text, PATH_MAX - 1) : 0;
  text[length > 0 ? length : 0] = '\0';
  return strlen(text);
}

void report_link_text(int at, const char* path) {
  BEGIN_REPORT(path, );
  char absolute[PATH_MAX], text[PATH_MAX];
  if (!path[0] || !make_absolute(at, path, absolute)) return;
  if (!can_be_input(absolute) || is_stage_link(absolute)) return;
  if (read_link(absolute, text) == 0 && is_absence(errno)) report_lookup(at, path);
  append_event(HAWK_WATCH_LINK, absolute, text, NULL, -1);
}

/* Reports each link that lies in `path` after its first `start` bytes, and those that it leads
 * through. `text` is space for all levels to share. */
static void walk_links(char* path, size_t start, char text[PATH_MAX], int* links_left) {
  for (size_t end = start; path[end] && *links_left > 0;) {
    const size_t name = end + strspn(path + end, "/");
    end = name + strcspn(path + name, "/");
    const char after = path[end];
    path[end] = '\0';
    const size_t length = end > name ? read_link(path, text) : 0;
    if (length > 0) append_event(HAWK_WATCH_LINK, path, text, NULL, -1);
    path[end] = after;
    if (length == 0) continue;
    const size_t kept = text[0] == '/' ? 0 : name;
    char target[kept + length + 1];
    memcpy(target, path, kept);
    memcpy(target + kept, text, length + 1);
    --*links_left;
    walk_links(target, kept, text, links_left);
  }
}

void report_links(int at, const char* path) {
  BEGIN_REPORT(path, );
  char absolute[PATH_MAX], text[PATH_MAX];
  /* The kernel follows no more than this many. */
  int links_left = 40;
  if (path[0] && make_absolute(at, path, absolute)) walk_links(absolute, 0, text, &links_left);
}

/* What is read through a link in the work folder would pass for the tools' own file. */
void report_new_link(const char* text, int at, const char* path) {
  BEGIN_REPORT(text && path, );
  char absolute[PATH_MAX];
  if (!make_absolute(at, path, absolute) || !is_in_work_dir(absolute)) return;
  const bool leads_out = text[0] == '/' ? can_be_input(text) : strstr(text, HAWK_STAGE) != NULL;
  if (leads_out || strstr(text, "..")) report_unseen("symlink");
}

static bool report_program_event(enum hawk_watch_kind kind, int at, const char* path, int flags) {
  BEGIN_REPORT(path, true);
  struct stat status;
  if (KERNEL(newfstatat, at, (long)path, (long)&status, flags & AT_EMPTY_PATH) != 0) return false;
  append_event(kind, "/", path, &status, -1);
  return true;
}

bool report_run(int at, const char* path, int flags) {
  report_lookup(at, path);
  return report_program_event(HAWK_WATCH_RUN, at, path, flags);
}

void report_failed_run(int at, const char* path, int flags) {
  report_program_event(HAWK_WATCH_RUN_SETTLED, at, path, flags);
}

void report_unseen(const char* function) {
  BEGIN_REPORT(function, );
  append_event(HAWK_WATCH_UNSEEN, "/", function, NULL, -1);
}

void report_clock(void) {
  BEGIN_REPORT(true, );
  append_event(HAWK_WATCH_CLOCK, "/", NULL, NULL, -1);
}
