/* What hawk and the interposer agree on. It is private to one build of hawk. */
#ifndef HAWK_LAUNCHER_PROTOCOL_H
#define HAWK_LAUNCHER_PROTOCOL_H

#include <stdbool.h>
#include <string.h>

#define HAWK_INTERPOSER_FILE "hawk-interposer.so"
/* The path of the hawk command. */
#define HAWK_PROGRAM_VARIABLE "_HAWK_PROGRAM"
/* The names of the compilers that the plugins know, each followed by a colon. */
#define HAWK_COMPILERS_VARIABLE "_HAWK_COMPILERS"

/* The path of the module that stands in for NVRTC and serves Triton. */
#define HAWK_JIT_VARIABLE "_HAWK_JIT_MODULE"

/* The functions of NVRTC that the module stands in for. */
/* clang-format off */
#define HAWK_NVRTC_FUNCTIONS(X) \
  X(nvrtcCreateProgram) X(nvrtcDestroyProgram) X(nvrtcAddNameExpression) X(nvrtcCompileProgram) \
  X(nvrtcGetLoweredName) X(nvrtcGetPCHCreateStatus) X(nvrtcGetPCHHeapSizeRequired) \
  X(nvrtcGetProgramLog) X(nvrtcGetProgramLogSize) X(nvrtcGetPTX) X(nvrtcGetPTXSize) \
  X(nvrtcGetCUBIN) X(nvrtcGetCUBINSize) X(nvrtcGetLTOIR) X(nvrtcGetLTOIRSize) X(nvrtcGetNVVM) \
  X(nvrtcGetNVVMSize) X(nvrtcGetOptiXIR) X(nvrtcGetOptiXIRSize) X(nvrtcGetTileIR) \
  X(nvrtcGetTileIRSize)
/* clang-format on */

/* Whether the program is the compiler with this name of `length` bytes. It may have a prefix and a
 * version, as x86_64-linux-gnu-g++-13 does. */
static inline bool hawk_is_compiler(const char* path, const char* compiler, size_t length) {
  const char* slash = strrchr(path, '/');
  const char* name = slash ? slash + 1 : path;
  const char* end = name + strlen(name);
  while (end > name && strchr("0123456789.", end[-1])) --end;
  if (end > name && *end && end[-1] == '-') --end;
  if ((size_t)(end - name) < length) return false;
  const char* start = end - length;
  return strncmp(start, compiler, length) == 0 && (start == name || start[-1] == '-');
}

#endif
