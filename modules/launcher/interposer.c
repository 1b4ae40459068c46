/* `hawk run` preloads this into every program. In a compiler, it runs hawk in that compiler's
 * place.
 *
 * Links on PATH would miss the compilers that a build names by their paths, and would end up in
 * CMake's cache. Hooks for exec would miss whatever a static program or the current shell starts.
 *
 * The constructor runs before that of the C library, so it uses only functions that have no state.
 */
#define _GNU_SOURCE
#include <sys/auxv.h>
#include <unistd.h>

#include "protocol.h"

static char* find_variable(char** environment, const char* name) {
  const size_t length = strlen(name);
  for (; *environment; ++environment) {
    if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') {
      return *environment + length + 1;
    }
  }
  return NULL;
}

static bool is_among(const char* path, const char* compilers) {
  for (const char* colon = NULL; (colon = strchr(compilers, ':')); compilers = colon + 1) {
    if (hawk_is_compiler(path, compilers, (size_t)(colon - compilers))) return true;
  }
  return false;
}

/* For a script, the kernel has put the interpreter and up to one option before the script's path.
 */
static int first_argument(const char* started, int count, char** argv) {
  const char* slash = strrchr(started, '/');
  const char* own_slash = strrchr(argv[0], '/');
  if (strcmp(slash ? slash + 1 : started, own_slash ? own_slash + 1 : argv[0]) == 0) return 1;
  for (int i = 1; i < count && i <= 2; ++i) {
    if (strcmp(argv[i], started) == 0) return i + 1;
  }
  /* The program was started under another name, which may change what it does. */
  return -1;
}

__attribute__((constructor)) static void interpose(int count, char** argv, char** environment) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval returns every value as an integer.
  char* started = (char*)getauxval(AT_EXECFN);
  char* hawk = find_variable(environment, HAWK_PROGRAM_VARIABLE);
  const char* compilers = find_variable(environment, HAWK_COMPILERS_VARIABLE);
  if (!started || !hawk || !compilers || count < 1 || !is_among(started, compilers)) return;
  const int first = first_argument(started, count, argv);
  if (first < 0) return;

  /* With no slash, hawk would take the name for one to look up on PATH. */
  char path[strlen(started) + sizeof "./"];
  stpcpy(stpcpy(path, strchr(started, '/') ? "" : "./"), started);
  char* words[count + 2];
  words[0] = "hawk";
  words[1] = path;
  for (int i = first; i <= count; ++i) words[2 + i - first] = argv[i];
  /* If this fails, the compiler runs as it is. */
  execve(hawk, words, environment);
}

/* AddressSanitizer would refuse to start with this library loaded before its own. */
__attribute__((visibility("default"))) const char* __asan_default_options(void) {
  return "verify_asan_link_order=0";
}
