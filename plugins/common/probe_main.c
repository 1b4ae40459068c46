/* `probe nvidia` or `probe amd` prints "device ARCH" for each visible GPU. The driver interprets
 * the visibility variables. Status 0 means that the answer may be remembered. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, STUB_LIBRARY = 34, NO_DEVICE = 100, MAJOR = 75, MINOR = 76, MOST = 1024 };

static int load(void* library, void* function_pointer, const char* name) {
  void* address = dlsym(library, name);
  memcpy(function_pointer, (const void*)&address, sizeof address);
  return address != NULL;
}

/* The watcher cannot see the loader's own search. So look at the same paths here, which makes hawk
 * forget the remembered answer when a driver is installed. */
static int is_on_library_path(const char* name) {
  char path[PATH_MAX];
  const char* folders = getenv("LD_LIBRARY_PATH");
  while (folders && *folders) {
    const size_t length = strcspn(folders, ":");
    snprintf(path, sizeof path, "%.*s/%s", (int)length, folders, name);
    if (access(path, F_OK) == 0) return 1;
    folders += length + (folders[length] == ':');
  }
  return 0;
}

static void* open_under(const char* root, const char* name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/lib/%s", root ? root : "", name);
  return root && access(path, F_OK) == 0 ? dlopen(path, RTLD_NOW) : NULL;
}

/* An installation at `root`, if that is not NULL, goes before the system's own folders. */
static void* open_driver(const char* name, const char* root) {
  void* driver = is_on_library_path(name) ? NULL : open_under(root, name);
  FILE* index = fopen("/etc/ld.so.cache", "r");
  if (index) fclose(index);
  return driver ? driver : dlopen(name, RTLD_NOW);
}

static int probe_nvidia(void) {
  void* driver = open_driver("libcuda.so.1", NULL);
  if (!driver) return 0;
  int (*init)(unsigned), (*get_count)(int*), (*get_device)(int*, int);
  int (*get_attribute)(int*, int, int);
  if (!load(driver, (void*)&init, "cuInit") ||
      !load(driver, (void*)&get_count, "cuDeviceGetCount") ||
      !load(driver, (void*)&get_device, "cuDeviceGet") ||
      !load(driver, (void*)&get_attribute, "cuDeviceGetAttribute")) {
    return 1;
  }
  const int status = init(0);
  if (status == NO_DEVICE || status == STUB_LIBRARY) return 0;
  int count = 0;
  if (status != SUCCESS || get_count(&count) != SUCCESS || count > MOST) return 1;
  for (int i = 0; i < count; ++i) {
    int device = 0, major = 0, minor = 0;
    if (get_device(&device, i) != SUCCESS || get_attribute(&major, MAJOR, device) != SUCCESS ||
        get_attribute(&minor, MINOR, device) != SUCCESS || minor < 0 || minor > 9) {
      return 1;
    }
    printf("device sm_%d%d\n", major, minor);
  }
  return 0;
}

static void* open_hip_runtime(void) {
  const char* names[] = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
                         "libamdhip64.so.5"};
  for (size_t i = 0; i < sizeof names / sizeof *names; ++i) {
    void* runtime = open_driver(names[i], getenv("HAWK_PROBE_ROCM"));
    if (runtime) return runtime;
  }
  const char* rocm = getenv("ROCM_PATH");
  return open_under(rocm && *rocm ? rocm : "/opt/rocm", names[0]);
}

static int probe_amd(void) {
  void* runtime = open_hip_runtime();
  if (!runtime) return 0;
  int (*get_count)(int*), (*get_properties)(void*, int);
  if (!load(runtime, (void*)&get_count, "hipGetDeviceCount") ||
      !(load(runtime, (void*)&get_properties, "hipGetDevicePropertiesR0600") ||
        load(runtime, (void*)&get_properties, "hipGetDeviceProperties"))) {
    return 1;
  }
  int count = 0;
  const int status = get_count(&count);
  if (status == NO_DEVICE) return 0;
  if (status != SUCCESS || count > MOST) return 1;
  for (int i = 0; i < count; ++i) {
    /* The struct's layout changes between releases. In all of them it starts with a name of 256
     * bytes, and the arch is the only text after that. */
    enum { NAME_BYTES = 256, BYTES = 8192 };
    _Alignas(16) char properties[BYTES + 1] = {0};
    if (get_properties(properties, i) != SUCCESS) return 1;
    const char* arch = memmem(properties + NAME_BYTES, BYTES - NAME_BYTES, "gfx", 3);
    if (arch) printf("device %s\n", arch);
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  alarm(60); /* A faulty driver can hang. */
  return strcmp(argv[1], "amd") == 0 ? probe_amd() : probe_nvidia();
}
