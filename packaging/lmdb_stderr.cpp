#include <cstdio>

// Debian's liblmdb.a can reach only a `stderr` in the same file, so in a shared library the linker
// points it to this copy. With LMDB linked in, the library needs none to be installed.
extern "C" {
extern std::FILE* __real_stderr;
std::FILE* __wrap_stderr = __real_stderr;
}
