/* These functions turn what a program did into events of the watch log. They preserve errno, and do
 * nothing unless hawk is watching the process. A path is relative to the folder descriptor `at`. */
#ifndef HAWK_WATCH_REPORT_H
#define HAWK_WATCH_REPORT_H

#include <stdbool.h>

bool is_for_writing(int open_flags);
/* Whether a file at this path can be an input. */
bool is_watched(int at, const char* path);

/* An open with these flags gave `fd`, or failed with errno. */
void report_open(int at, const char* path, int flags, int fd);
/* A call that makes a file at this path gave `result`, which is returned. */
long report_made(long result, int at, const char* path);
/* The file's content counts, although the program does not open it itself. */
void report_content(int at, const char* path);
/* The program asks whether the path exists. */
void report_lookup(int at, const char* path);
/* The same, by a stat with these flags. */
void report_status(int at, const char* path, int flags);
/* The program lists a folder. */
void report_listing(int at, const char* path);
/* The program enters a folder, and so reaches what is in it by its real path. */
void report_entered(int at, const char* path);

/* The program asks whether the path is a link, and to what. */
void report_link_text(int at, const char* path);
/* The program learns the real path, which depends on every link on the way. */
void report_links(int at, const char* path);
/* The program makes a link at `path` with this text. */
void report_new_link(const char* text, int at, const char* path);

/* The program is about to run another. Returns false if there is no such file. */
bool report_run(int at, const char* path, int flags);
void report_failed_run(int at, const char* path, int flags);
/* The program calls a function whose work cannot be followed. */
void report_unseen(const char* function);
/* The program asks for the local time. */
void report_clock(void);

#endif
