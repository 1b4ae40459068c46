/* Each hook stands in for one function of the C library, and reports what the program learns by it.
 *
 * A depfile lists only the headers that were found. Watching the tool also shows where it looked
 * in vain, what __has_include saw, and what the assembler and linker read.
 *
 * The hooks are declared with loose types and not taken from the system's headers, which rename and
 * inline these functions differently from one version to the next. */
#ifndef HAWK_WATCH_HOOK_H
#define HAWK_WATCH_HOOK_H

#include <linux/fcntl.h>
#include <linux/limits.h>
#include <stdarg.h>
#include <stddef.h>

#include "kernel.h"
#include "report.h"

#define HOOK __attribute__((visibility("default")))

/* The function of this name that the program would call if it were not watched. */
void* find_next(const char* name);

/* Declares `next` as the function that the enclosing hook stands in for. */
#define DECLARE_NEXT(name)       \
  static __typeof__(name)* next; \
  if (!next) *(void**)&next = find_next(#name)

/* Defines a hook that runs a statement and then the real function. It suits any function that takes
 * and returns only integers and pointers, as those are in the same registers whatever their type.
 */
#define HOOK_BEFORE(name, statement)                                     \
  HOOK long name(char* a, char* b, char* c, char* d, char* e, char* f) { \
    DECLARE_NEXT(name);                                                  \
    statement;                                                           \
    return next(a, b, c, d, e, f);                                       \
  }
#define AS_INT(argument) ((int)(long)(argument))

/* The functions whose first two arguments are those of fopen. */
#define EACH_FOPEN(HOOK_OF) \
  HOOK_OF(fopen)            \
  HOOK_OF(fopen64)          \
  HOOK_OF(_IO_fopen)        \
  HOOK_OF(freopen)          \
  HOOK_OF(freopen64)        \
  HOOK_OF(setmntent)        \
  HOOK_OF(__setmntent)

/* These make their system call and report it. The hook for syscall shares them. */
int watched_open(int at, const char* path, int flags, unsigned mode);
int watched_exec(int at, const char* path, char* const* argv, char* const* environment, int flags);

#endif
