/* These functions append events to the watch log. They preserve errno, and do nothing unless hawk
 * is watching the process. */
#ifndef HAWK_WATCH_REPORT_H
#define HAWK_WATCH_REPORT_H

#include <stdbool.h>

/* An open of `path`, relative to the folder descriptor `at`, gave `fd` or failed with errno. */
void report_open(int at, const char* path, bool for_writing, int fd);
/* The program asked whether `path` exists. */
void report_lookup(int at, const char* path);
/* The program opened a folder to list it, and got `fd` or failed with errno. */
void report_listing(const char* path, int fd);
/* The program asked for the local time. */
void report_clock(void);

#endif
