/* Stands in for libcuda.so.1 and libamdhip64.so. The folder that it is loaded from holds:
 *   devices   a device a line: "8 6 GPU-uuid" or "gfx90a:xnack-"; or "error", or "crash"
 *   inits     to which each initialisation appends its process's number */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 8, LINE = 128, NO_DEVICE = 100, UNKNOWN = 999 };
static char installed[MOST][LINE];
static int visible[MOST], count;

static FILE* open_beside(const char* name, const char* mode) {
  Dl_info self;
  char path[4096];
  dladdr(&count, &self);
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(self.dli_fname, '/') - self.dli_fname),
           self.dli_fname, name);
  return fopen(path, mode);
}

/* An index, or the start of a device's name. */
static int device_named(const char* item, int total) {
  char* end = NULL;
  const long index = strtol(item, &end, 10);
  if (!*end) return index < total ? (int)index : -1;
  for (int i = 0; i < total; ++i) {
    if (strstr(installed[i], item)) return i;
  }
  return -1;
}

static int initialise(const char* variable) {
  FILE* log = open_beside("inits", "a");
  fprintf(log, "%d\n", getpid());
  fclose(log);
  FILE* list = open_beside("devices", "r");
  int total = 0;
  while (total < MOST && fscanf(list, " %127[^\n]", installed[total]) == 1) ++total;
  fclose(list);
  if (strcmp(installed[0], "crash") == 0) abort();
  if (strcmp(installed[0], "error") == 0) return UNKNOWN;

  char* chosen = getenv(variable);
  for (; !chosen && count < total; ++count) visible[count] = count;
  for (char* item = chosen ? strtok(chosen, ",") : NULL; item && count < MOST;
       item = strtok(NULL, ",")) {
    visible[count] = device_named(item, total);
    if (visible[count] < 0) break;
    ++count;
  }
  return count ? 0 : NO_DEVICE;
}

int cuInit(unsigned flags) {
  return flags ? UNKNOWN : initialise("CUDA_VISIBLE_DEVICES");
}

int cuDeviceGetCount(int* out) {
  *out = count;
  return 0;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = visible[ordinal];
  return 0;
}

int cuDeviceGetAttribute(int* out, int attribute, int device) {
  char* rest = NULL;
  const long major = strtol(installed[device], &rest, 10);
  *out = (int)(attribute == 75 ? major : strtol(rest, NULL, 10));
  return attribute == 75 || attribute == 76 ? 0 : UNKNOWN;
}

int hipGetDeviceCount(int* out) {
  const int status = initialise("HIP_VISIBLE_DEVICES");
  *out = count;
  return status;
}

/* The arch is where ROCm 5 has it. */
int hipGetDeviceProperties(char* properties, int ordinal) {
  snprintf(properties, 256, "A gfx card");
  snprintf(properties + 396, 256, "%s", installed[visible[ordinal]]);
  return 0;
}
