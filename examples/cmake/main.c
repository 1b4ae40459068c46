#define _GNU_SOURCE /* for memfd_create */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A shared library, and what cuModuleLoadData takes. */
extern const unsigned char scale_host[], scale_cuda[];
extern const size_t scale_host_size, scale_cuda_size;

static void* load(const unsigned char* bytes, size_t size) {
  const int file = memfd_create("kernel", MFD_CLOEXEC);
  if (file < 0 || write(file, bytes, size) != (ssize_t)size) return NULL;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  return dlopen(path, RTLD_NOW);
}

int main(void) {
  void* library = load(scale_host, scale_host_size);
  void (*scale)(float*, int) = library ? (void (*)(float*, int))dlsym(library, "scale") : NULL;
  if (!scale) {
    fputs("cannot load the kernel\n", stderr);
    return 1;
  }
  float x[] = {1, 2, 3};
  scale(x, 3);
  printf("%g %g %g\n", x[0], x[1], x[2]);
#ifdef WITH_CUDA
  printf("a fatbin of %zu bytes, starting with %#x\n", scale_cuda_size, scale_cuda[0]);
#endif
  return 0;
}
