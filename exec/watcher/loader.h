/* The dynamic loader and the kernel bypass the hooks, so what they did is worked out afterwards. */
#ifndef HAWK_WATCH_LOADER_H
#define HAWK_WATCH_LOADER_H

#include <stdbool.h>
#include <stddef.h>

/* Writes FOLDER/NAME to PATH_MAX bytes, or returns false. An empty folder is the current one. */
bool join_path(char* out, const char* folder, size_t folder_length, const char* name);
/* Whether a search of PATH would stop at this file. */
bool is_runnable(const char* path);

/* The code at `caller` is about to load a library by this name. */
void report_dlopen(const char* name, const void* caller);
/* Reports the libraries that this process has loaded by dlopen, before they go. */
void report_code_loaded_since_start(void);

#endif
