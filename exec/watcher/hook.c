#define _GNU_SOURCE
#include <dlfcn.h>

#include "hook.h"

/* Before glibc 2.36, dlsym gives the oldest version of a function, and nftw's ignores some flags.
 */
void* find_next(const char* name) {
  const int error = errno;
  const bool is_nftw = __builtin_strncmp(name, "nftw", 4) == 0;
  void* found = is_nftw ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.3") : NULL;
  if (!found) found = dlsym(RTLD_NEXT, name);
  errno = error;
  return found;
}
